"""A sharp, linear demosaic for the denoisers that take full RGB. Being linear, it leaves noise that can be predicted."""

import cv2
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

_NEAR = np.array([0.01, 0.5, 1, 0.5, 0.01], np.float32)
_SMOOTH = np.array([1, 4, 6, 4, 1], np.float32)


def demosaic(samples: Floats, sensed: NDArray[np.bool_]) -> Floats:
    """(height, width, 3) from any filter array: colour comes from the neighbourhood, and detail from every sample."""
    if samples.shape[2] == 3:
        return samples
    mosaic = samples[..., 0]
    red, green, blue = masks = sensed.astype(np.float32)
    smooth = [_mean_of(mosaic, mask, _SMOOTH) for mask in masks]
    greens = np.where(sensed[1], mosaic, mosaic + smooth[1] - red * smooth[0] - blue * smooth[2])
    reds, blues = (np.where(mask, mosaic, greens + _mean_of(mosaic - greens, mask, _NEAR)) for mask in (red, blue))
    return np.dstack([reds, greens, blues])


def _mean_of(plane: Floats, mask: Floats, weights: Floats) -> Floats:
    total, weight = (cv2.sepFilter2D(image, -1, weights, weights) for image in (plane * mask, mask))
    return np.asarray(total / np.maximum(weight, 1e-9), np.float32)
