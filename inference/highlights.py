"""Keeping clipped highlights clipped. Raw developers know them by their level, and tint any that fall just short."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.frame import Frame
from inference.denoisers.base import Pixels
from inference.tiling import Window

_CLIPPED = 0.998  # of white: a sensor's clipped samples scatter a little
_AROUND = np.ones((3, 3), np.uint8)  # holds every colour, of Bayer and of X-Trans


def clipping_level(frame: Frame) -> int:
    return int(frame.black + _CLIPPED * (frame.white - frame.black))


def restore_white(pixels: Pixels, window: Window, frame: Frame) -> Pixels:
    """In place. A colour is white wherever all of its samples nearby are, and nothing is above white."""
    level = clipping_level(frame)
    if window.counts.max() >= level:
        below = (window.counts < level).transpose(2, 0, 1) & window.sensed
        all_clipped = ~_nearby(below.max(axis=0))  # a corner of X-Trans may have no sample of some colour
        for channel, sensed in enumerate(window.sensed):
            pixels[..., channel][all_clipped | (_nearby(sensed) & ~_nearby(below[channel]))] = 1
    return np.minimum(pixels, 1, out=pixels)


def _nearby(mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
    return cv2.dilate(mask.astype(np.uint8), _AROUND) > 0
