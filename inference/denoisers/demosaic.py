"""A sharp, linear demosaic for the denoisers that take full RGB. Being linear, its noise can be predicted."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.frame import Frame
from inference.tiling import Window

Floats = NDArray[np.float32]

_NEAR = np.array([0.01, 0.5, 1, 0.5, 0.01], np.float32)
_SMOOTH = np.array([1, 4, 6, 4, 1], np.float32)


def camera_rgb(window: Window, frame: Frame) -> Floats:
    """The window demosaiced, on the frame's own scale."""
    neutral = np.array(frame.info.neutral, np.float32)
    return demosaic(window.values(frame) / neutral, window.sensed) * neutral


def demosaic(image: Floats, sensed: NDArray[np.bool_]) -> Floats:
    """Keeps what is `sensed` of a white-balanced image. Colour comes from around, and detail from every sample."""
    if sensed.all():
        return image
    mosaic = np.choose(sensed.argmax(axis=0), image.transpose(2, 0, 1))
    red, _, blue = masks = sensed.astype(np.float32)
    smooth = [_mean_of(mosaic, mask, _SMOOTH) for mask in masks]
    greens = np.where(sensed[1], mosaic, mosaic + smooth[1] - red * smooth[0] - blue * smooth[2])
    reds, blues = (np.where(mask, mosaic, greens + _mean_of(mosaic - greens, mask, _NEAR)) for mask in (red, blue))
    return np.dstack([reds, greens, blues])


def _mean_of(plane: Floats, mask: Floats, weights: Floats) -> Floats:
    total, weight = (cv2.sepFilter2D(image, -1, weights, weights) for image in (plane * mask, mask))
    return np.asarray(total / np.maximum(weight, 1e-9), np.float32)
