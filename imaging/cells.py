"""Frames in cells of 6x6 pixels.

Wherever such a cell starts, it holds whole periods of both Bayer and X-Trans, so one method serves every sensor.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.frame import Frame
from imaging.threads import in_bands, kernel

CELL = 6
Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Cells:
    """Each array is (3, rows, columns), by colour, in the frame's own values."""

    mean: Floats
    variance: Floats  # of the samples inside the cell: texture and noise together

    def luma(self) -> Floats:
        return (self.mean[0] + self.mean[2]) * np.float32(0.25) + self.mean[1] * np.float32(0.5)


def sites(frame: Frame, origin: tuple[int, int] = (0, 0)) -> NDArray[np.int64]:
    """The samples of a cell that starts at `origin`, a row each: y, x, channel of the counts, and colour."""
    if frame.info.pattern is None:
        return np.array([(y, x, colour, colour) for y in range(CELL) for x in range(CELL) for colour in range(3)])
    pattern, period = frame.info.pattern, len(frame.info.pattern)
    return np.array(
        [
            (y, x, 0, pattern[(origin[0] + y) % period][(origin[1] + x) % period])
            for y in range(CELL)
            for x in range(CELL)
        ]
    )


def with_channels(counts: NDArray[np.uint16]) -> NDArray[np.uint16]:
    return counts.reshape(*counts.shape[:2], -1)


def measure(
    frame: Frame,
    counts: NDArray[np.uint16],
    cell_sites: NDArray[np.int64],
    origin: tuple[int, int],
    grid: tuple[int, int],
) -> Cells:
    """Mean and variance of `cell_sites` in a grid of cells from `origin`. `counts` are the frame's, or its demosaic."""
    image = with_channels(counts)
    channels = image.shape[2]
    rows = image.reshape(len(image), -1)
    offsets = np.array([(y, x * channels + channel, colour) for y, x, channel, colour in cell_sites])
    cells = Cells(np.empty((3, *grid), np.float32), np.empty((3, *grid), np.float32))
    shares = (1 / np.bincount(cell_sites[:, 3])).astype(np.float32)
    black, scale = np.float32(frame.black), np.float32(1 / (frame.white - frame.black))

    def band(top: int, bottom: int) -> None:
        start = (origin[0], origin[1] * channels)
        _measure(rows, offsets, CELL * channels, start, black, scale, shares, cells.mean, cells.variance, top, bottom)

    in_bands(band, grid[0], 32)
    return cells


def measure_frame(frame: Frame) -> Cells:
    return measure(frame, frame.counts, sites(frame), (0, 0), (frame.info.height // CELL, frame.info.width // CELL))


def pool(plane: NDArray, factor: int) -> Floats:
    """Means of whole blocks of `factor` x `factor`."""
    rows, columns = plane.shape[0] // factor, plane.shape[1] // factor
    whole_blocks = plane[: rows * factor, : columns * factor]
    return np.asarray(cv2.resize(whole_blocks, (columns, rows), interpolation=cv2.INTER_AREA), np.float32)


@kernel
def _measure(
    rows: NDArray[np.uint16],
    offsets: NDArray[np.int64],
    step: int,
    start: tuple[int, int],
    black: np.float32,
    scale: np.float32,
    shares: Floats,
    mean: Floats,
    variance: Floats,
    top: int,
    bottom: int,
) -> None:
    columns = mean.shape[2]
    for row in range(top, bottom):
        for colour in range(3):
            mean[colour, row].fill(0)
            variance[colour, row].fill(0)
        for site in range(len(offsets)):
            line = rows[start[0] + CELL * row + offsets[site, 0], start[1] + offsets[site, 1] :]
            sums, squares = mean[offsets[site, 2], row], variance[offsets[site, 2], row]
            for column in range(columns):
                value = (line[np.uint64(column * step)] - black) * scale
                sums[column] += value
                squares[column] += value * value
        for colour in range(3):
            sums, squares, share = mean[colour, row], variance[colour, row], shares[colour]
            for column in range(columns):
                sums[column] *= share
                spread = squares[column] * share - sums[column] * sums[column]
                variance[colour, row, column] = max(spread, np.float32(0)) / (np.float32(1) - share)
