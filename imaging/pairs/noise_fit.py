"""The noisy frame's noise: what the clean frame cannot predict of it."""

import numpy as np
from numpy.typing import NDArray

from imaging.cells import CELL, Floats, sites
from imaging.frame import Frame
from imaging.info import Kind
from imaging.noise.censoring import Doubles, fit_clipped
from imaging.noise.sampling import by_brightness, read_cells
from imaging.pairs.overlap import Overlap
from imaging.pairs.results import Noise

_REACH = 2  # a 5x5 neighbourhood holds at least four samples of each colour, in any phase
_SIDE = 2 * _REACH + 1
_OUTLIER_SIGMAS = 6
_LOWEST_TRUE_ISO = 100  # below it, cameras only expose for longer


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
            by_colour[colour].append(_predict(inputs, targets, weights))
    fits = [
        _fit_colour(np.concatenate(parts, axis=2), clean_a, clean_b, _most_clean_share(clean, noisy), noisy)
        for parts, clean_a, clean_b in zip(by_colour, clean_noise.a, clean_noise.b, strict=True)
    ]
    (a_red, b_red), (a_green, b_green), (a_blue, b_blue) = fits
    return Noise((a_red, a_green, a_blue), (b_red, b_green, b_blue))


def _most_clean_share(clean: Frame, noisy: Frame) -> float:
    """The most that the clean frame's `a` can be of the noisy one's. With no flat part, it reads too high."""
    if not (clean.info.iso and noisy.info.iso):
        return np.inf
    return 1.2 * max(clean.info.iso, _LOWEST_TRUE_ISO) / noisy.info.iso


def _predict(inputs: Floats, targets: Floats, weights: Floats) -> Floats:
    """(4, cells, samples): the prediction, its residual, and what the clean frame's `a` and `b` add, per unit."""
    terms = inputs.shape[2] + 1
    rows = np.empty((*targets.shape, terms + 1), np.float32)
    rows[..., : terms - 1], rows[..., terms - 1], rows[..., terms] = inputs, 1, targets
    weighted = (rows * weights[:, None, None]).reshape(-1, terms + 1).astype(np.float64)
    gram = weighted.T @ weighted
    ridge = np.diag(1e-10 * gram.diagonal()[:terms] + 1e-20)
    taps = np.linalg.solve(gram[:terms, :terms] + ridge, gram[:terms, terms]).astype(np.float32)
    flat = inputs.reshape(-1, terms - 1)
    predicted = (flat @ taps[:-1] + taps[-1]).reshape(targets.shape)
    per_a, per_b = (flat @ taps[:-1] ** 2).reshape(targets.shape), np.full_like(targets, (taps[:-1] ** 2).sum())
    unfitted = np.float32(np.sqrt(targets.size / (targets.size - terms)))
    return np.stack([predicted, (targets - predicted) * unfitted, per_a, per_b])


def _fit_colour(
    samples: Floats, clean_a: float, clean_b: float, most_clean_share: float, noisy: Frame
) -> tuple[float, float]:
    predicted, residual, per_a, per_b = samples
    observed = predicted + residual
    if noisy.info.kind == Kind.MOSAIC:
        # A cell's own mean holds any drift of the light, and a known share of the noise.
        count = residual.shape[1]
        residual = (residual - residual.mean(axis=1, keepdims=True)) * np.sqrt(count / (count - 1), dtype=np.float32)
    brightness, roughness = predicted.mean(axis=1), predicted.var(axis=1)
    groups, energy = by_brightness(brightness), np.empty(len(predicted))
    for group in groups:
        squares = (residual[group] - residual[group].mean()) ** 2
        energy[group] = np.minimum(squares, _OUTLIER_SIGMAS**2 * np.median(squares.mean(axis=1))).mean(axis=1)
    clean_a = min(clean_a, most_clean_share * (energy.mean() + 1e-20) / (np.abs(brightness).mean() + 1e-9))
    inherited = clean_a * per_a.mean(axis=1) + clean_b * per_b.mean(axis=1)
    foreign = inherited + _leak(energy, brightness, roughness, groups) * roughness
    points = []
    for group in groups:
        variance = energy[group].mean()
        own = max(variance - foreign[group].mean(), 0.1 * variance)
        points.append((observed[group].mean(), own, min(residual[group].size, CELL**2 * 200)))
    means, variances, counts = np.array(points, np.float64).T.copy()
    return fit_clipped(means, variances, counts, noisy.floor)


def _leak(energy: Doubles, brightness: Floats, roughness: Floats, groups: list[NDArray[np.int64]]) -> float:
    """The share of a cell's texture that the predictor misses. It shows as more residual in the rougher cells."""
    shared = spread = 0.0
    for group in groups:
        known = np.stack([np.ones(len(group)), brightness[group]], axis=1)
        rough = roughness[group] - known @ np.linalg.lstsq(known, roughness[group])[0]
        weight = 1 / (energy[group].mean() ** 2 + 1e-28)
        shared, spread = shared + weight * rough @ energy[group], spread + weight * rough @ rough
    return float(np.clip(shared / spread, 0, 1)) if spread else 0.0
