"""How far two faultless frames can differ in level, however many pixels are averaged."""

import numpy as np

from imaging.cells import Floats
from imaging.info import Kind
from imaging.pairs.results import Noise


def level_tolerance(kind: Kind, noise: Noise, level: Floats) -> Floats | np.float32:
    """In linear values. A raw's black wanders over the frame. A developed file is true only to about one 8-bit code,
    since its curve, its noise reduction and JPEG's rounding all treat a noisy area differently from a clean one.
    """
    if kind == Kind.DEVELOPED:
        return np.maximum(np.abs(level), np.float32(0.003)) ** np.float32(1 - 1 / 2.4) * np.float32(2.4 / 1.055 / 255)
    return np.float32(1e-4 + 0.04 * noise.b[1] ** 0.5)
