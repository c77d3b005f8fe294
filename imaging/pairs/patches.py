"""How one patch of the noisy frame has moved and softened against the clean frame.

To second order, `noisy = clean + shift . gradient + (blur + shift shift') : curvature / 2`, so one linear regression
on the clean patch's derivatives measures both, and neither frame is resampled.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.cells import Floats
from imaging.frame import Frame
from imaging.pairs.precision import level_tolerance
from imaging.pairs.results import Noise

Doubles = NDArray[np.float64]

# The box removes X-Trans's period of three exactly, and the Gaussian the rest of either mosaic.
_SMOOTH = np.convolve(cv2.getGaussianKernel(11, 1.6).ravel(), np.ones(3) / 3).astype(np.float32)
MARGIN = len(_SMOOTH) // 2 + 1
_STRIDE = 2  # smoothed samples closer than this add nothing
_SAMPLES_PER_NOISE_GRAIN = 1 / float((_SMOOTH**2).sum() * _STRIDE) ** 2
_MOST_STEPS = 10
_ROUNDING_SHARE = 0.3  # of the level tolerance: what rounding leaves in a smoothed patch


@dataclass(frozen=True)
class PatchFit:
    centre: Doubles  # y, x in the clean frame
    shift: Doubles  # dy, dx
    shift_covariance: Doubles
    blur: Doubles  # yy, xx and xy of the extra blur's covariance, in square pixels
    blur_covariance: Doubles


def fit_patch(
    clean: Frame, clean_noise: Noise, noisy: Frame, corner: tuple[int, int], side: int, start: tuple[int, int]
) -> PatchFit | None:
    """Step by whole pixels from `start` until the rest is a fraction. None for a patch that is black or clipped."""
    luma = _smooth_luma(clean, corner, side)
    if luma is None:
        return None
    terms = _derivatives(luma, _STRIDE)
    level = float(terms[5].mean())
    if level <= 0:
        return None
    weights = (terms[5] < 0.9) * _unclipped(noisy, (corner[0] - start[0], corner[1] - start[1]), side)
    weights = weights / (terms[5].clip(0) + np.float32(0.2 * level))
    if np.count_nonzero(weights) < weights.size // 4:
        return None
    noise_gram = float(weights @ (clean_noise.a[1] * terms[5].clip(0) + clean_noise.b[1])) * _WHITE_NOISE_GRAM
    tolerance = float((weights * level_tolerance(clean.info.kind, clean_noise, terms[5]) ** 2).sum())
    terms[5] -= level
    weighted = terms * weights
    solver, unit_covariance = _solver((weighted @ terms.T).astype(np.float64), noise_gram)

    whole, fit = np.array(start), None
    for _ in range(_MOST_STEPS):
        seen = _smooth_luma(noisy, (corner[0] - whole[0], corner[1] - whole[1]), side)
        if seen is None or (target := seen[1:-1:_STRIDE, 1:-1:_STRIDE].ravel()).mean() <= 0:
            break
        target = target * (level / target.mean()) - (terms[5] + level)
        solution = solver @ (weighted @ target + noise_gram[5])  # the clean frame's noise is in the target too
        residual = target - solution.astype(np.float32) @ terms
        covariance = unit_covariance * float(weights @ residual**2 / len(target) + 1e-14) * _SAMPLES_PER_NOISE_GRAIN
        dy, dx = fraction = solution[:2]
        centre = np.array(corner) + (side - 1) / 2
        blur = solution[2:5] - (dy * dy, dx * dx, dy * dx)
        # In a soft patch, rounding is all the curvature there is, and the noisy frame's lack of it would pass for blur.
        blur_covariance = (covariance + unit_covariance * tolerance * _ROUNDING_SHARE**2)[2:5, 2:5]
        fit = PatchFit(centre, whole + fraction, covariance[:2, :2], blur, blur_covariance)
        certain = np.abs(fraction) > np.maximum(0.7, 3 * np.sqrt(covariance.diagonal()[:2]))
        if not certain.any():
            break
        whole = whole + np.rint(fraction.clip(-4, 4) * certain).astype(int)
    return fit


def _smooth_luma(frame: Frame, corner: tuple[int, int], side: int) -> Floats | None:
    """A patch and one pixel around it, or None where that leaves the frame."""
    top, left, reach = corner[0] - MARGIN, corner[1] - MARGIN, side + 2 * MARGIN
    if top < 0 or left < 0 or top + reach > frame.info.height or left + reach > frame.info.width:
        return None
    counts = frame.counts[top : top + reach, left : left + reach].astype(np.float32)
    if counts.ndim == 3:
        counts = counts @ np.array([0.25, 0.5, 0.25], np.float32)
    smooth = cv2.sepFilter2D(counts, cv2.CV_32F, _SMOOTH, _SMOOTH, delta=-frame.black)
    return smooth[MARGIN - 1 : 1 - MARGIN, MARGIN - 1 : 1 - MARGIN] * np.float32(1 / (frame.white - frame.black))


def _unclipped(frame: Frame, corner: tuple[int, int], side: int) -> NDArray[np.bool_]:
    """By sample, whether few counts nearby are at white. Clipping in one frame alone would pass for blur."""
    at_white = frame.counts[corner[0] : corner[0] + side, corner[1] : corner[1] + side] >= int(0.99 * frame.white)
    share = cv2.blur(np.asarray(np.atleast_3d(at_white).any(axis=2), np.float32), (2 * MARGIN + 1,) * 2)
    return (share[::_STRIDE, ::_STRIDE] < 0.02).ravel()


def _derivatives(luma: Floats, stride: int) -> Floats:
    """(7, samples): the terms whose factors are dy, dx, blur's yy, xx and xy, a change of contrast, and an offset."""

    def at(dy: int, dx: int) -> Floats:
        return luma[1 + dy : len(luma) - 1 + dy : stride, 1 + dx : len(luma) - 1 + dx : stride]

    centre, up, down, left, right = at(0, 0), at(-1, 0), at(1, 0), at(0, -1), at(0, 1)
    twist = (at(1, 1) + at(-1, -1) - at(1, -1) - at(-1, 1)) / 4
    slopes = [(down - up) / 2, (right - left) / 2]
    curvatures = [(down + up) / 2 - centre, (right + left) / 2 - centre, twist]
    return np.array([*slopes, *curvatures, centre, np.ones_like(centre)]).reshape(7, -1)


def _solver(gram: Doubles, noise_gram: Doubles) -> tuple[Doubles, Doubles]:
    """The inverse of `gram` less the clean frame's own noise, and the covariance of a solution for unit residuals.

    Left in, that noise would pull every shift toward a whole pixel and read as blur in the other frame.
    """
    whiten = np.linalg.inv(np.linalg.cholesky(gram + np.diag(1e-5 * gram.diagonal() + 1e-15 * gram[-1, -1])))
    noise_shares, directions = np.linalg.eigh(whiten @ noise_gram @ whiten.T)
    basis, real = whiten.T @ directions, (1 - noise_shares).clip(0.05, 1)
    # A direction that is mostly noise is also mostly the error of that noise's estimate.
    doubt = np.where(real < 0.5, 100, 1)
    return basis / real @ basis.T, basis * doubt / real**2 @ basis.T


def _white_noise_gram() -> Doubles:
    terms = _derivatives(np.pad(np.outer(_SMOOTH, _SMOOTH), 2), 1).astype(np.float64)
    terms[6] = 0
    return terms @ terms.T


_WHITE_NOISE_GRAM = _white_noise_gram()
