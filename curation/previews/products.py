"""What a worker can be asked to make. A product holds all that its result depends on, and its key hashes that."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from math import prod
from pathlib import Path

from pydantic import TypeAdapter

from curation.models import Coding, Display
from curation.previews import cache
from curation.previews.grid import Grid, Tile, at_level, name_of
from imaging.pairs.results import Noise
from inference.tiling import Box

FORMAT_VERSION = 1  # raised whenever the same product can give other bytes
SCORES_BYTES = 1_000_000  # a few hundred regions, at a disk block each


class Cached(ABC):
    @cached_property
    def key(self) -> str:
        return hashlib.sha256(f"{FORMAT_VERSION} {self!r}".encode()).hexdigest()[:32]

    @cached_property
    def folder(self) -> Path:
        return cache.folder_of(self.key, self.size)

    @property
    @abstractmethod
    def size(self) -> int:
        """The bytes that it takes when all of it is made."""

    @abstractmethod
    def lacks(self, box: Box) -> bool:
        """Whether any of that part is still to be made."""


@dataclass(frozen=True)
class Source:
    """A capture. Its row is part of the key, so that a file that two people sent tells neither of the other."""

    capture: int
    name: str
    sha256: str
    decoder: str
    coding: Coding


@dataclass(frozen=True)
class Denoised:
    source: Source
    model: str
    version: str
    noise: Noise | None
    slow: bool  # it is made only where it is asked for


@dataclass(frozen=True)
class Mask:
    revision: int
    sha256: str


@dataclass(frozen=True)
class Layer(Cached):
    """A pyramid. Tiles of level 0 are written after those above them, so they are the record of what is made."""

    grid: Grid
    content: Source | Denoised | Mask

    @property
    def slow(self) -> bool:
        return isinstance(self.content, Denoised) and self.content.slow

    @property
    def size(self) -> int:
        levels = range(self.grid.levels)
        return self._pixel_bytes * sum(at_level(self.grid.whole, level).area for level in levels)

    def tile_bytes(self, tile: Tile) -> int:
        return self._pixel_bytes * prod(self.grid.shape_of(tile))

    def lacks(self, box: Box) -> bool:
        return bool(self.missing(box))

    def missing(self, box: Box) -> list[Tile]:
        present = cache.names_in(self.folder)
        return [tile for tile in self.grid.tiles(box) if tile.name not in present]

    def made(self, tiles: list[Tile]) -> list[float]:
        """The share of each that is made. A denoised tile fills in as those under it come; others come whole."""
        present = cache.names_in(self.folder)
        under = (self.grid.tiles(self.grid.box_of(tile)) for tile in tiles)
        shares = [sum(part.name in present for part in parts) / len(parts) for parts in under]
        if isinstance(self.content, Denoised):
            return shares
        return [float(share == 1 or tile.name in present) for tile, share in zip(tiles, shares, strict=True)]

    @property
    def _pixel_bytes(self) -> int:
        return 1 if isinstance(self.content, Mask) else 6


@dataclass(frozen=True)
class Scoring(Cached):
    """A layer's scores against the clean frame, with a file for each box of the noisy frame."""

    scored: Layer
    clean: Layer
    mask: Layer | None
    shift: tuple[int, int]
    gain: float
    display: Display

    @property
    def size(self) -> int:
        return SCORES_BYTES

    @property
    def overlap(self) -> Box:
        whole, (dy, dx) = self.scored.grid.whole, self.shift
        return whole & Box(-dy, -dx, whole.bottom - dy, whole.right - dx)

    def in_clean(self, box: Box) -> Box:
        dy, dx = self.shift
        return Box(box.top + dy, box.left + dx, box.bottom + dy, box.right + dx)

    def inputs(self, box: Box) -> list[tuple[Layer, Box]]:
        return [(self.scored, box), (self.clean, self.in_clean(box)), *([(self.mask, box)] if self.mask else [])]

    def path_of(self, box: Box) -> Path:
        return self.folder / name_of(box)

    def lacks(self, box: Box) -> bool:
        return not self.path_of(box).exists()


Product = Layer | Scoring
PRODUCT: TypeAdapter[Product] = TypeAdapter(Product)
