"""Both frames' cells side by side over the overlap, which is what gain, mask and lighting are judged on."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import cells
from imaging.cells import CELL, Cells, Floats
from imaging.frame import Frame
from imaging.pairs.overlap import Overlap
from imaging.pairs.reference import Reference

_NEAR_WHITE = 0.95
_THREE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Comparison:
    clean: Cells  # read at the noisy frame's filter sites, so that an even shift compares like with like
    clean_light: Floats  # means of the clean frame's own samples: edge-aware demosaicing dims fine highlights by 0.5%
    noisy: Cells
    samples: NDArray[np.int64]  # in a cell, by colour
    texture: Floats  # (rows, columns): the clean frame's contrast in and around each cell
    unclipped: NDArray[np.bool_]  # (rows, columns): well below white in both frames
    rough_gain: float

    @classmethod
    def of(cls, reference: Reference, noisy: Frame, overlap: Overlap) -> "Comparison":
        grid = overlap.size[0] // CELL, overlap.size[1] // CELL
        sites = cells.sites(noisy, overlap.noisy_origin)
        clean_cells = cells.measure(reference.frame, reference.rgb, sites[:, [0, 1, 3, 3]], overlap.clean_origin, grid)
        noisy_cells = cells.measure(noisy, noisy.counts, sites, overlap.noisy_origin, grid)
        spread, brightest = np.sqrt(clean_cells.variance.max(axis=0)), clean_cells.mean.max(axis=0)
        # An edge that runs between two cells shows in neither's variance.
        steps = cv2.morphologyEx(brightest, cv2.MORPH_GRADIENT, _THREE)
        texture = np.maximum(cv2.dilate(spread, _THREE), np.float32(0.25) * steps)
        peak = brightest + 2 * spread
        unclipped = np.maximum(peak, noisy_cells.mean.max(axis=0)) < _NEAR_WHITE
        own_sites = cells.sites(reference.frame, overlap.clean_origin)
        own = clean_cells
        if not np.array_equal(own_sites, sites):
            own = cells.measure(reference.frame, reference.frame.counts, own_sites, overlap.clean_origin, grid)
        gain = _rough_gain(clean_cells, noisy_cells, unclipped)
        unclipped &= peak < _NEAR_WHITE * gain  # a noisy frame that is the brighter one clips first
        return cls(clean_cells, own.mean, noisy_cells, np.bincount(sites[:, 3]), texture, unclipped, gain)

    def plainly_unchanged(self, chosen: NDArray[np.int64]) -> NDArray[np.int64]:
        """Those of the chosen cells whose brightness differs no more than the others' does."""
        clean, noisy = (side.mean[:, chosen[:, 0], chosen[:, 1]].sum(axis=0) for side in (self.clean, self.noisy))
        miss = np.abs(noisy * self.rough_gain - clean) / np.sqrt(np.abs(clean) + 0.3 * np.abs(clean).mean() + 1e-9)
        return chosen[miss <= 8 * np.median(miss)]


def _rough_gain(clean_cells: Cells, noisy_cells: Cells, unclipped: NDArray[np.bool_]) -> float:
    """The median ratio over large blocks, weighed by their light, which no changed object can drag far."""
    factor = max(min(unclipped.shape) // 24, 1)
    clean, noisy = (cells.pool(side.mean[1] * unclipped, factor).ravel() for side in (clean_cells, noisy_cells))
    lit = (clean > 0) & (noisy > 0)
    if not lit.any():
        return 1.0
    return float(np.quantile(clean[lit] / noisy[lit], 0.5, weights=clean[lit], method="inverted_cdf"))
