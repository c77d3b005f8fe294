"""The noise that a denoiser is told, from the one frame, allowing for texture and for clipping at both ends.

White noise fills every direction of a cell's samples alike, while a scene leaves a few nearly empty. The noise is read
in those, on the cells that have least in the others, and what texture still leaks in is extrapolated away.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.cells import CELL, sites
from imaging.frame import Frame
from imaging.info import Kind
from imaging.noise.censoring import Doubles, clipped_moments, fit_line
from imaging.noise.sampling import by_brightness, read_cells
from imaging.pairs.results import Noise

_MOST_CELLS, _FEWEST_CELLS = 30_000, 12
_BRIGHTEST = 0.9  # of white: above it, too much of the noise is clipped
_QUIET_SHARE = 1 / 12  # of a cell's directions
_FLAT_SHARE, _FEWEST_FLAT = 0.15, 300  # of the cells
_LEAK_BOOST = 1.25  # noise in the measure of texture flattens the slope that is fitted to it
_MOST_LEAK = 0.5
_TINY = 1e-20

Indices = NDArray[np.int64]


@dataclass(frozen=True)
class _Readings:
    """A row for each cell."""

    means: Doubles  # (cells, 3)
    shares: Doubles  # (cells, 3): each colour's part in `quiet`
    quiet: Doubles  # variance in the quiet directions
    loud: Doubles  # and in the others

    @property
    def level(self) -> Doubles:
        return (self.means * self.shares).sum(axis=1)


def measure_noise(frame: Frame) -> Noise:
    """One `a` and `b` for all colours of a raw. For full RGB, the white noise that is as strong in 2x2 blocks."""
    span = frame.white - frame.black
    floor = -frame.black / span
    a = b = 0.0
    if min(frame.counts.shape[:2]) >= 2 * CELL:
        white_frame, pooled = _whitened(frame)
        cell_sites = sites(white_frame)
        samples = _unclipped_cells(white_frame, cell_sites, floor)
        if len(samples) >= _FEWEST_CELLS:
            a, b = _fit(_read(samples, cell_sites), pooled, floor)
    b = max(b, 1 / 12 / span**2)  # rounding to whole counts
    return Noise((a, a, a), (b, b, b))


def _whitened(frame: Frame) -> tuple[Frame, int]:
    """A frame whose samples have independent noise, and what to multiply their variance by."""
    if frame.info.kind is Kind.MOSAIC:
        return frame, 1
    if not np.ptp(frame.counts[::7, ::7], axis=2).any():  # a monochrome sensor: three copies of the same noise
        return replace(frame, info=replace(frame.info, pattern=((0, 1), (1, 2))), counts=frame.counts[..., 0]), 3
    # Demosaicing has smoothed the noise of single pixels, but left most of that of blocks.
    height, width = frame.info.height // 2, frame.info.width // 2
    halved = cv2.resize(frame.counts[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
    return replace(frame, counts=np.asarray(halved, np.uint16)), 4


def _unclipped_cells(frame: Frame, cell_sites: Indices, floor: float) -> Doubles:
    """(cells, sites), spread evenly over the frame."""
    rows, columns = frame.counts.shape[0] // CELL, frame.counts.shape[1] // CELL
    spread = np.linspace(0, rows * columns - 1, min(rows * columns, _MOST_CELLS)).astype(np.int64)
    cells = read_cells(frame, (0, 0), np.stack(np.divmod(spread, columns), axis=1))
    samples = cells[:, cell_sites[:, 2], cell_sites[:, 0], cell_sites[:, 1]].astype(np.float64)
    is_border = (np.ptp(samples, axis=1) == 0) & (samples[:, 0] <= max(floor, 0))
    return samples[(_colour_means(samples, cell_sites).max(axis=1) < _BRIGHTEST) & ~is_border]


def _colour_means(samples: Doubles, cell_sites: Indices) -> Doubles:
    return np.stack([samples[:, cell_sites[:, 3] == colour].mean(axis=1) for colour in range(3)], axis=1)


def _read(samples: Doubles, cell_sites: Indices) -> _Readings:
    """The quiet directions are learnt on one half of the cells and read on the other, or they would be too quiet."""
    colours = (cell_sites[:, 3, None] == np.arange(3)).astype(np.float64)
    means = _colour_means(samples, cell_sites)
    deviations = samples - means @ colours.T
    # Made grey, cells of every colour show their texture in the same directions.
    steadying = 0.3 * means.clip(0).max(axis=1) + 0.5 * deviations.std(axis=1) + 1e-9
    gains = 1 / (means.clip(0) + steadying[:, None])
    basis = np.linalg.svd(colours)[0][:, 3:]  # every direction but the colours' means
    details = (deviations * (gains @ colours.T)) @ basis
    shapes = details / np.sqrt((details**2).mean(axis=1, keepdims=True) + _TINY)
    # Where cells are too few to learn from, this says that scenes are smooth.
    distances = ((cell_sites[:, None, :2] - cell_sites[:, :2]) ** 2).sum(axis=2)
    prior = 2 * basis.T @ (np.exp(-distances / 8) * (colours @ colours.T)) @ basis

    count = round(_QUIET_SHARE * len(cell_sites))
    squares, shares = np.empty_like(details), gains**2
    for half in (0, 1):
        learnt = shapes[1 - half :: 2]
        directions = np.linalg.eigh(learnt.T @ learnt + prior)[1]
        squares[half::2] = (details[half::2] @ directions) ** 2
        shares[half::2] *= ((basis @ directions[:, :count]) ** 2).mean(axis=1) @ colours
    scale = shares.sum(axis=1, keepdims=True)
    squares /= scale
    return _Readings(means, shares / scale, squares[:, :count].mean(axis=1), squares[:, count:].mean(axis=1))


def _flat_groups(cells: _Readings) -> list[Indices]:
    """From dark to bright. White noise is independent between directions, so the choice leaves `quiet` unbiased."""
    level, share = np.abs(cells.level), max(_FLAT_SHARE, _FEWEST_FLAT / len(cells.quiet))
    groups = []
    for group in by_brightness(cells.level):
        roughness = cells.loud[group] / (level[group] + 0.5 * level[group].mean() + _TINY)
        groups.append(group[np.argsort(roughness)[: int(share * len(group)) + 1]])
    return groups


def _variances(cells: _Readings, groups: list[Indices]) -> Doubles:
    """Each group's noise: where its line of `quiet` against `loud` has the two equal, as they are with no texture."""
    level, quiet, loud = cells.level, [], []
    shared = spread = 0.0
    for group in groups:
        steady = np.minimum(cells.quiet[group], 8 * np.median(cells.quiet[group]))  # hot pixels
        known = np.stack([np.ones(len(group)), level[group]], axis=1)
        texture = cells.loud[group] - known @ np.linalg.lstsq(known, cells.loud[group])[0]
        weight = 1 / (steady.mean() + 0.1 * cells.loud[group].mean() + _TINY) ** 2
        shared, spread = shared + weight * texture @ steady, spread + weight * texture @ texture
        quiet.append(steady.mean())
        loud.append(cells.loud[group].mean())
    leak = np.clip(_LEAK_BOOST * shared / (spread + _TINY), 0, _MOST_LEAK)
    return np.clip((np.array(quiet) - leak * np.array(loud)) / (1 - leak), 0.2 * np.array(quiet), quiet)


def _fit(cells: _Readings, pooled: int, floor: float) -> tuple[float, float]:
    """The `a` and `b` whose clipped noise, mixed from the three colours, shows these variances."""
    groups = _flat_groups(cells)
    variances, counts = pooled * _variances(cells, groups), np.array([len(group) for group in groups], float)
    shares = np.array([cells.shares[group].mean(axis=0) for group in groups]) + _TINY
    seen = np.array([(cells.means[group] * cells.shares[group]).mean(axis=0) for group in groups]) / shares
    signal, left = seen.clip(0), np.ones(len(groups))
    for _ in range(20):
        a, b = fit_line((signal * shares).sum(axis=1), variances / left, counts * left**2)
        # Clipping at black hides the read noise, and hardly any sensor has less than an electron of it.
        b = max(b, min(a * a, variances.max()))
        means, clipped = (moment.reshape(-1, 3) for moment in clipped_moments(signal.ravel(), a, b, floor))
        left = ((clipped * shares).sum(axis=1) / ((a * signal + b + _TINY) * shares).sum(axis=1)).clip(0.1, 1)
        signal = (signal + seen - means).clip(0)
    return a, b
