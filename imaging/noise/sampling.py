"""Choosing and reading the flat cells on which noise is measured."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.cells import CELL, Cells, Floats, with_channels
from imaging.frame import Frame

_FLAT_SHARE = 0.2
_MOST_CANDIDATES = 120_000
_MOST_CELLS = 8_000
# Finer among the darks, which alone show the read noise.
_STRATA = np.array([0, 0.01, 0.03, 0.07, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 1])


def by_brightness(brightness: NDArray[np.floating]) -> list[NDArray[np.int64]]:
    """Indices in groups from dark to bright."""
    cuts = (_STRATA[1:-1] * len(brightness)).astype(int)
    return [group for group in np.split(np.argsort(brightness), cuts) if len(group)]


def flat_cells(cells: Cells, usable: NDArray[np.bool_]) -> NDArray[np.int64]:
    """(n, 2) row and column of the flattest usable cells at each brightness, none on the grid's edge."""
    # Judged with the neighbours, or the choice would favour cells whose own noise happens to be low.
    roughness = cv2.blur(cells.variance.sum(axis=0), (3, 3))
    step = int(np.ceil(np.sqrt(usable.size / _MOST_CANDIDATES)))
    rows, columns = (step * index + 1 for index in np.nonzero(usable[1:-1:step, 1:-1:step]))
    share = min(_FLAT_SHARE, _MOST_CELLS / max(len(rows), 1))
    chosen = [np.empty(0, np.int64)]
    for group in by_brightness(cells.mean[1, rows, columns]):
        count = min(len(group), max(int(share * len(group)), 12))
        chosen.append(group[np.argpartition(roughness[rows[group], columns[group]], count - 1)[:count]])
    order = np.sort(np.concatenate(chosen))
    return np.stack([rows[order], columns[order]], axis=1)


def read_cells(frame: Frame, origin: tuple[int, int], chosen: NDArray[np.int64], margin: int = 0) -> Floats:
    """The values in and around each chosen cell: (n, channels, side, side)."""
    side = CELL + 2 * margin
    windows = np.lib.stride_tricks.sliding_window_view(with_channels(frame.counts), (side, side), axis=(0, 1))
    counts = windows[origin[0] + CELL * chosen[:, 0] - margin, origin[1] + CELL * chosen[:, 1] - margin]
    return (counts - np.float32(frame.black)) / np.float32(frame.white - frame.black)
