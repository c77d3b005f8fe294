"""The shift to within a pixel or two, from the cells' brightness."""

import cv2
import numpy as np

from imaging.cells import CELL, Floats

MAX_SHIFT = 128
_SIGNIFICANT = 14  # two unrelated noise fields peak near 8 on this scale


def coarse_shift(clean: Floats, noisy: Floats) -> tuple[float, float] | None:
    """The correlation peak of two maps of cell brightness, in pixels; None where there is no texture to follow."""
    reach = [min(MAX_SHIFT // CELL + 3, 2 * side // 3) for side in clean.shape]
    padded = [cv2.getOptimalDFTSize(side + extra) for side, extra in zip(clean.shape, reach, strict=True)]
    spectra = [cv2.dft(_detail(luma, padded), nonzeroRows=len(luma)) for luma in (clean, noisy)]
    surface = cv2.idft(cv2.mulSpectrums(spectra[0], spectra[1], 0, conjB=True), flags=cv2.DFT_SCALE)
    ys, xs = (np.arange(-extra, extra + 1) for extra in reach)
    overlap = np.outer(clean.shape[0] - np.abs(ys), clean.shape[1] - np.abs(xs))
    # The root, not the count: of equally good shifts, as along a stripe or over a weave, the smallest then wins.
    score = surface[np.ix_(ys, xs)] / np.sqrt(overlap)
    y, x = (int(index) + 1 for index in np.unravel_index(score[1:-1, 1:-1].argmax(), (len(ys) - 2, len(xs) - 2)))
    if score[y, x] < _SIGNIFICANT:
        return None
    return CELL * (ys[y] + _vertex(*score[y - 1 : y + 2, x])), CELL * (xs[x] + _vertex(*score[y, x - 1 : x + 2]))


def _detail(luma: Floats, padded: list[int]) -> Floats:
    """Edges at unit strength, padded with zeros. No one bright thing, which may have moved, outweighs the rest."""
    even = cv2.sqrt(cv2.max(luma + np.float32(0.1 * abs(cv2.mean(luma)[0])), 0.0))  # the same noise at all levels
    detail = cv2.GaussianBlur(even, (3, 3), 0.6) - cv2.blur(even, (7, 7))
    limit = 4 * cv2.norm(detail, cv2.NORM_L1) / detail.size
    np.clip(detail, -limit, limit, out=detail)
    out = np.zeros(padded, np.float32)
    out[: luma.shape[0], : luma.shape[1]] = detail * (np.sqrt(detail.size) / (cv2.norm(detail) + 1e-20))
    return out


def _vertex(before: float, peak: float, after: float) -> float:
    curvature = 2 * peak - before - after
    return float(np.clip((after - before) / (2 * curvature), -0.5, 0.5)) if curvature > 0 else 0.0
