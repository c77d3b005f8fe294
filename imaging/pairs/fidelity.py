"""The paper's figures for a pair: its gain, its alignment loss and MS-SSIM."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.colour import camera_to_rec2020
from imaging.development import Development
from imaging.frame import Frame
from imaging.pairs.overlap import Overlap
from imaging.scores.ssim import Scorer, View
from imaging.threads import in_bands, kernel


@dataclass(frozen=True)
class Demosaiced:
    frame: Frame
    rgb: NDArray[np.uint16]  # (height, width, 3) counts

    @property
    def scale(self) -> float:
        return 1 / (self.frame.white - self.frame.black)

    def mean(self) -> float:
        rows = self.rgb.reshape(len(self.rgb), -1)
        total = sum(in_bands(lambda top, bottom: cv2.sumElems(rows[top:bottom])[0], len(rows), 256))
        return (total / self.rgb.size - self.frame.black) * self.scale


def ratio_of_means(clean: Demosaiced, noisy: Demosaiced) -> float:
    """The paper's gain; 1 where a black frame leaves it undefined."""
    clean_mean, noisy_mean = clean.mean(), noisy.mean()
    return clean_mean / noisy_mean if clean_mean > 0 and noisy_mean > 0 else 1.0


def alignment_loss(clean: Demosaiced, noisy: Demosaiced, gain: float, shift: tuple[int, int]) -> float:
    """The mean absolute difference over the overlap."""
    overlap = Overlap.of(clean.rgb.shape, shift)
    ratio = gain * noisy.scale / clean.scale
    terms = np.float32(ratio), np.float32(ratio * noisy.frame.black - clean.frame.black)
    rows = clean.rgb.reshape(len(clean.rgb), -1), noisy.rgb.reshape(len(noisy.rgb), -1)

    def band(top: int, bottom: int) -> float:
        return _sum_differences(*rows, overlap.clean_origin, overlap.noisy_origin, overlap.size[1], *terms, top, bottom)

    return sum(in_bands(band, overlap.size[0], 256)) * clean.scale / (3 * overlap.pixels)


def ms_ssims(
    clean: Demosaiced, noisy: Demosaiced, gain: float, overlap: Overlap, development: Development
) -> tuple[float | None, float | None]:
    """MS-SSIM on linear Rec. 2020, and on the development. Aligned and gain-matched, but not masked."""
    sides = (clean, clean.scale, overlap.clean_origin), (noisy, noisy.scale * gain, overlap.noisy_origin)
    balance, to_srgb = np.array(development.white_balance), development.exposure * np.array(development.camera_to_srgb)
    linear, developed = [], []
    for side, scale, origin in sides:
        to_rec2020 = camera_to_rec2020(side.frame.info.xyz_to_camera)
        linear.append(View(side.rgb, scale, side.frame.black, matrix=to_rec2020, origin=origin))
        developed.append(View(side.rgb, scale * balance, side.frame.black, 1, to_srgb, origin))
    scorer = Scorer(overlap.size)
    return scorer.compare(linear[0], linear[1]).ms_ssim, scorer.compare(developed[0], developed[1], srgb=True).ms_ssim


@kernel
def _sum_differences(
    clean: NDArray[np.uint16],
    noisy: NDArray[np.uint16],
    clean_origin: tuple[int, int],
    noisy_origin: tuple[int, int],
    width: int,
    ratio: np.float32,
    offset: np.float32,
    top: int,
    bottom: int,
) -> float:
    total = 0.0
    for y in range(top, bottom):
        one, other = (
            clean[clean_origin[0] + y, 3 * clean_origin[1] :],
            noisy[noisy_origin[0] + y, 3 * noisy_origin[1] :],
        )
        row = np.float32(0)
        for x in range(3 * width):
            row += abs(one[x] - ratio * other[x] + offset)
        total += float(row)
    return total
