"""Keeping clipped highlights clipped. Raw developers know them by their level, and tint any that fall just short."""

import cv2
import numpy as np

from imaging.frame import Frame
from inference.denoisers.base import Pixels
from inference.tiling import Window

_CLIPPED = 0.998  # of white: a sensor's clipped samples scatter a little
_AROUND = np.ones((3, 3), np.uint8)  # holds every colour, of Bayer and of X-Trans


def restore_white(pixels: Pixels, window: Window, frame: Frame) -> Pixels:
    """In place. A colour is white wherever all of its samples nearby are, and nothing is above white."""
    level = int(frame.black + _CLIPPED * (frame.white - frame.black))
    if window.counts.max() >= level:
        for channel, below in enumerate((window.counts < level).transpose(2, 0, 1) & window.sensed):
            near_sample = cv2.dilate(window.sensed[channel].astype(np.uint8), _AROUND)
            pixels[..., channel][near_sample > cv2.dilate(below.astype(np.uint8), _AROUND)] = 1
    return np.minimum(pixels, 1, out=pixels)
