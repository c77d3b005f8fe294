"""What is worked out once for a clean frame, however many noisy frames it is paired with."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import cells
from imaging.cells import Cells, Floats
from imaging.demosaicing import demosaic
from imaging.development import Development
from imaging.frame import Frame
from imaging.info import Kind
from imaging.noise.sampling import flat_cells
from imaging.noise.single_frame import FEWEST_CELLS, estimate_noise
from imaging.pairs.results import Noise

NO_NOISE = Noise((0.0, 0.0, 0.0), (0.0, 0.0, 0.0))


class Reference:
    def __init__(self, clean: Frame) -> None:
        self.frame = clean
        self.rgb = demosaic(clean)
        self.development = Development.of(clean)
        self.brightest = int(clean.counts.max())
        own = cells.measure_frame(clean)
        self.luma = own.luma()
        self.black = is_black(own, 1e-3)
        self.edge_sums = _edge_sums(self.luma)
        chosen = flat_cells(own, own.mean.max(axis=0) < 0.9)
        measurable = clean.info.kind == Kind.MOSAIC and len(chosen) >= FEWEST_CELLS
        self.noise = estimate_noise(clean, (0, 0), chosen) if measurable else NO_NOISE


def is_black(frame_cells: Cells, faintest: float) -> bool:
    """Whether nothing rises above `faintest`, beyond what clipping at zero makes of the noise itself."""
    brightest = np.quantile(cells.pool(frame_cells.mean[1], 4), 0.999)
    return bool(brightest < faintest + 0.25 * np.sqrt(np.median(frame_cells.variance[1, ::4, ::4])))


def _edge_sums(luma: Floats) -> NDArray[np.float64]:
    """The summed-area table of edge strength, in units of shot noise."""
    even = np.sqrt(luma.clip(0, 0.9))
    edges = np.abs(cv2.Sobel(even, cv2.CV_32F, 1, 0)) + np.abs(cv2.Sobel(even, cv2.CV_32F, 0, 1))
    return np.asarray(cv2.integral(edges, sdepth=cv2.CV_64F), np.float64)
