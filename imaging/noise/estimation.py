"""The noise that a denoiser is told, from the one frame."""

import numpy as np

from imaging.cells import measure_frame
from imaging.frame import Frame
from imaging.noise.sampling import flat_cells
from imaging.noise.single_frame import estimate_noise
from imaging.pairs.results import Noise


def measure_noise(frame: Frame) -> Noise:
    cells = measure_frame(frame)
    return estimate_noise(frame, (0, 0), flat_cells(cells, np.ones(cells.mean.shape[1:], bool)))
