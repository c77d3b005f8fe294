"""The noisy frame's noise: what the clean frame cannot predict of it."""

import numpy as np
from numpy.typing import NDArray

from imaging.cells import CELL, Floats, sites
from imaging.frame import Frame
from imaging.info import Kind
from imaging.noise.censoring import fit_clipped
from imaging.noise.sampling import by_brightness, read_cells
from imaging.pairs.overlap import Overlap
from imaging.pairs.results import Noise

_REACH = 2  # a 5x5 neighbourhood holds at least four samples of each colour, in any phase
_SIDE = 2 * _REACH + 1
_OUTLIER_SIGMAS = 6


def fit_noise(clean: Frame, clean_noise: Noise, noisy: Frame, overlap: Overlap, chosen: NDArray[np.int64]) -> Noise:
    """Fit `a` and `b` per colour on the chosen flat, unchanged cells.

    Each filter site gets its own least-squares predictor from the clean frame's samples around it. That absorbs the
    gain, a fraction of a pixel's shift, and the demosaicing that an odd shift needs, so texture stays out of the fit.
    """
    around = read_cells(clean, overlap.clean_origin, chosen, _REACH)
    observed = read_cells(noisy, overlap.noisy_origin, chosen)
    brightness = np.abs(around.mean(axis=(1, 2, 3)))
    weights = (brightness + 0.1 * brightness.mean() + 1e-9) ** -0.5
    windows = np.lib.stride_tricks.sliding_window_view(around, (_SIDE, _SIDE), axis=(2, 3))
    period = len(noisy.info.pattern or [0])
    by_colour: list[list[Floats]] = [[], [], []]
    for y, x, channel, colour in sites(noisy, overlap.noisy_origin):
        if y < period and x < period:
            inputs = windows[:, channel, y::period, x::period].reshape(len(chosen), -1, _SIDE**2)
            targets = observed[:, channel, y::period, x::period].reshape(len(chosen), -1)
            by_colour[colour].append(_predict(inputs, targets, weights, clean_noise.a[colour], clean_noise.b[colour]))
    floor = -noisy.black / (noisy.white - noisy.black)
    fits = [_fit_colour(np.concatenate(parts, axis=2), floor, noisy.info.kind == Kind.MOSAIC) for parts in by_colour]
    (a_red, b_red), (a_green, b_green), (a_blue, b_blue) = fits
    return Noise((a_red, a_green, a_blue), (b_red, b_green, b_blue))


def _predict(inputs: Floats, targets: Floats, weights: Floats, clean_a: float, clean_b: float) -> Floats:
    """(3, cells, samples): the prediction, its residual, and the variance that the clean frame's noise adds to that."""
    terms = inputs.shape[2] + 1
    rows = np.empty((*targets.shape, terms + 1), np.float32)
    rows[..., : terms - 1], rows[..., terms - 1], rows[..., terms] = inputs, 1, targets
    weighted = (rows * weights[:, None, None]).reshape(-1, terms + 1).astype(np.float64)
    gram = weighted.T @ weighted
    ridge = np.diag(1e-10 * gram.diagonal()[:terms] + 1e-20)
    taps = np.linalg.solve(gram[:terms, :terms] + ridge, gram[:terms, terms]).astype(np.float32)
    flat = inputs.reshape(-1, terms - 1)
    predicted = (flat @ taps[:-1] + taps[-1]).reshape(targets.shape)
    inherited = clean_a * (flat @ taps[:-1] ** 2).reshape(targets.shape) + clean_b * (taps[:-1] ** 2).sum()
    unfitted = np.float32(np.sqrt(targets.size / (targets.size - terms)))
    return np.stack([predicted, (targets - predicted) * unfitted, inherited])


def _fit_colour(samples: Floats, floor: float, white_noise: bool) -> tuple[float, float]:
    predicted, residual, inherited = samples
    observed = predicted + residual
    if white_noise:
        # A cell's own mean holds any drift of the light, and a known share of the noise.
        count = residual.shape[1]
        residual = (residual - residual.mean(axis=1, keepdims=True)) * np.sqrt(count / (count - 1), dtype=np.float32)
    points = []
    for group in by_brightness(predicted.mean(axis=1)):
        squares = (residual[group] - residual[group].mean()) ** 2
        variance = np.minimum(squares, _OUTLIER_SIGMAS**2 * np.median(squares.mean(axis=1))).mean()
        own = max(variance - inherited[group].mean(), 0.1 * variance)
        points.append((observed[group].mean(), own, min(squares.size, CELL**2 * 200)))
    means, variances, counts = np.array(points, np.float64).T.copy()
    return fit_clipped(means, variances, counts, floor)
