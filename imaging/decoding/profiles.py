"""The colour space of a developed file."""

from dataclasses import dataclass

import imagecodecs
import numpy as np
from numpy.typing import NDArray

from imaging import colour
from imaging.decoding.protocol import Unreadable

_ADOBE_RGB_GAMMA = 563 / 256
_ICC_WHITE = (0.9642, 1.0, 0.8249)  # D50, to which every profile adapts its colours


@dataclass(frozen=True)
class Profile:
    curves: NDArray[np.float64]  # (code values, 3): linear light from 0 to 1
    rgb_to_xyz: NDArray[np.float64]


def read_profile(levels: int, icc: bytes | None, gamma: float | None, adobe_rgb: bool) -> Profile:
    """An embedded profile comes first, then a camera's Adobe RGB flag, then a PNG's gamma. The rest is sRGB."""
    codes = np.repeat(np.linspace(0, 1, levels)[:, None], 3, axis=1)
    if icc:
        try:
            return _measured(icc, codes)
        except (imagecodecs.CmsError, ValueError) as error:
            raise Unreadable("its colour profile is damaged or is not for RGB; export it again as sRGB") from error
    if adobe_rgb:
        return Profile(codes**_ADOBE_RGB_GAMMA, colour.ADOBE_RGB_TO_XYZ)
    if gamma and abs(gamma - 2.2) > 0.05:  # writers use 2.2 to mean sRGB
        return Profile(codes**gamma, colour.SRGB_TO_XYZ)
    return Profile(colour.srgb_to_linear(codes), colour.SRGB_TO_XYZ)


def _measured(icc: bytes, greys: NDArray[np.float64]) -> Profile:
    """Puts the primaries and a grey ramp through Little CMS, so that pixels stay in their own space, unmixed."""
    if icc[16:20] == b"GRAY":
        luminance = _to_xyz(icc, greys[:, 0], "gray")[:, 1:2]
        return Profile(np.repeat(luminance, 3, axis=1), colour.SRGB_TO_XYZ)
    primaries = _to_xyz(icc, np.eye(3), "rgb").T
    curves = np.linalg.solve(primaries, _to_xyz(icc, greys, "rgb").T).T.astype(np.float64)
    return Profile(curves, colour.adaptation_to_d65(_ICC_WHITE) @ primaries)


def _to_xyz(icc: bytes, codes: NDArray[np.float64], space: str) -> NDArray[np.float64]:
    xyz = imagecodecs.cms_transform(
        np.ascontiguousarray(codes[None], np.float32),
        icc,
        imagecodecs.cms_profile("xyz"),
        colorspace=space,
        outcolorspace="xyz",
        intent=imagecodecs.CMS.INTENT.RELATIVE_COLORIMETRIC,
    )
    return xyz[0].astype(np.float64)
