"""A developed frame's pixels as sRGB code values, in which its noise is about even, and back."""

import numpy as np
from numpy.typing import NDArray

from imaging import colour

_STEPS = np.linspace(0, 1, 65536)
_CODES = colour.srgb_curve(_STEPS).astype(np.float32)
_LIGHT = colour.srgb_to_linear(_STEPS).astype(np.float32)


def to_codes(counts: NDArray[np.uint16]) -> NDArray[np.float32]:
    return _CODES.take(counts)


def to_light(codes: NDArray[np.float32]) -> NDArray[np.float32]:
    return _LIGHT.take((65535 * codes + 0.5).astype(np.int32), mode="clip")
