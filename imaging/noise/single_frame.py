"""A frame's noise from that frame alone."""

import numpy as np
from numpy.typing import NDArray

from imaging.cells import sites
from imaging.frame import Frame
from imaging.noise.censoring import fit_line
from imaging.noise.sampling import by_brightness, read_cells
from imaging.pairs.results import Noise

_QUIET_DIRECTIONS = 8
FEWEST_CELLS = 80


def estimate_noise(frame: Frame, origin: tuple[int, int], chosen: NDArray[np.int64]) -> Noise:
    """One `a` and `b` for all colours of a mosaic, from at least FEWEST_CELLS flat cells.

    White noise fills every direction of a cell's 36 samples alike, while a scene leaves some nearly empty. Those are
    found on one half of the cells and measured on the other, since on the same half they would come out too quiet.
    Demosaiced and developed frames have no white noise, so this finds almost none in them.
    """
    cell_sites = sites(frame, origin)
    samples = read_cells(frame, origin, chosen)[:, cell_sites[:, 2], cell_sites[:, 0], cell_sites[:, 1]]
    brightness = np.abs(samples.mean(axis=1, keepdims=True))
    balanced = samples.astype(np.float64) / np.sqrt(brightness + 0.05 * brightness.mean() + 1e-9)
    colour_means = (cell_sites[:, 3, None] == cell_sites[:, 3]) / np.bincount(cell_sites[:, 3])[cell_sites[:, 3]]
    signal, energy = np.empty(len(samples)), np.empty(len(samples))
    for half in (0, 1):
        learnt, measured = balanced[1 - half :: 2], samples[half::2]
        quiet = np.linalg.eigh(learnt.T @ learnt)[1][:, :_QUIET_DIRECTIONS]
        energy[half::2] = ((measured @ quiet) ** 2).mean(axis=1)
        signal[half::2] = measured @ (colour_means @ (quiet**2).mean(axis=1))
    groups = by_brightness(signal)
    a, b = fit_line(
        np.array([signal[group].mean() for group in groups]),
        np.array([np.minimum(energy[group], 5 * np.median(energy[group])).mean() for group in groups]),
        np.array([len(group) for group in groups], float),
    )
    return Noise((a, a, a), (b, b, b))
