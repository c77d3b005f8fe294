"""A decoded capture."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imaging.info import FrameInfo


@dataclass(frozen=True)
class Frame:
    """Linear camera values are `(counts - black) / (white - black)`, and are never clipped at 0.

    The decoder folds per-site black levels, and a developed file's transfer curve, into the counts, so that one
    `black` and one `white` serve every pixel. A raw with a single black level keeps the file's own counts.
    """

    info: FrameInfo
    counts: NDArray[np.uint16]  # C-contiguous; (height, width) for a mosaic, else (height, width, 3)
    black: float
    white: float
    markesteijn: NDArray[np.uint16] | None = None  # X-Trans, on request: (height, width, 3), on the counts' scale

    def values(self) -> NDArray[np.float32]:
        return (self.counts - np.float32(self.black)) / np.float32(self.white - self.black)
