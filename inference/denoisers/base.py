"""What a denoiser declares, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from imaging.frame import Frame
from imaging.pairs.results import Noise
from inference.catalogue import Model, Takes
from inference.tiling import Window

Pixels = NDArray[np.float32]  # (height, width, 3): linear camera RGB, black at 0 and white at 1, not white-balanced

TILE = 512


@dataclass(frozen=True)
class Filter:
    """A denoiser, made ready for one frame."""

    apply: Callable[[Window], Pixels]
    halo: int = 32  # pixels of context around a tile


class Denoiser(ABC):
    multiple = 32  # of a window's sides, and of its origin

    def __init__(self, model: Model) -> None:
        self.model = model
        self.tile = TILE  # halved for good whenever a tile does not fit in memory
        self.threads = ThreadPoolExecutor(1, thread_name_prefix="tile")  # each works on one tile

    @property
    def needs_rggb(self) -> bool:
        return self.model.takes is Takes.BAYER

    @abstractmethod
    def prepare(self, frame: Frame, noise: Noise | None) -> Filter:
        """Measures whatever must be the same for every tile of this frame."""
