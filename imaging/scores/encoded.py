"""Scores of one developed image against another, on their stored values, as PolyU reports them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.scores.ssim import Scorer, View

_PEAK = 65535


@dataclass(frozen=True)
class Scores:
    psnr: float | None  # dB, from one mean square error over all channels; None for identical images
    ssim: float
    ms_ssim: float | None


def score(reference: NDArray[np.uint8 | np.uint16], image: NDArray[np.uint8 | np.uint16]) -> Scores:
    """Both are (height, width, 3), of one size; either may have 8 or 16 bits."""
    one, other = (
        np.multiply(x, _PEAK // np.iinfo(x.dtype).max, dtype=np.uint16, order="C") for x in (reference, image)
    )
    error = cv2.norm(one, other, cv2.NORM_L2SQR) / one.size
    found = Scorer((one.shape[0], one.shape[1])).compare(View(one, 1 / _PEAK), View(other, 1 / _PEAK))
    return Scores(float(10 * np.log10(_PEAK**2 / error)) if error else None, found.ssim, found.ms_ssim)
