"""Writing a layer's tiles, and reading them back. Workers only."""

import errno

import cv2
import numpy as np
from numpy.typing import NDArray

from curation.previews import cache
from curation.previews.grid import Tile, at_level
from curation.previews.products import Layer, Mask
from inference.tiling import Box


def write(layer: Layer, box: Box, codes: NDArray) -> None:
    """Puts whole tiles of level 0 into every level. The coarsest goes first, which is what most views begin with."""
    levels = [codes]
    while len(levels) < layer.grid.levels:
        levels.append(_halved(levels[-1]))
    present = cache.names_in(layer.folder)
    for level, image in reversed(list(enumerate(levels))):
        source = at_level(box, level)
        for tile in layer.grid.tiles(box, level):
            target = at_level(layer.grid.box_of(tile), level)
            shared = source & target
            pixels = image[shared.within(source)]
            if shared != target:
                around = _read(layer, tile).copy() if tile.name in present else _blank(layer, target)
                around[shared.within(target)] = pixels
                pixels = around
            cache.write(layer.folder / tile.name, np.ascontiguousarray(pixels, _type_of(layer)).data)


def read(layer: Layer, box: Box) -> NDArray:
    codes = _blank(layer, box)
    for tile in layer.grid.tiles(box):
        source = layer.grid.box_of(tile)
        codes[(source & box).within(box)] = _read(layer, tile)[(source & box).within(source)]
    return codes


def _read(layer: Layer, tile: Tile) -> NDArray:
    content = cache.read(layer.folder / tile.name, layer.tile_bytes(tile))
    if content is None:
        raise FileNotFoundError(errno.ENOENT, "a tile was evicted while it was in use")
    return np.frombuffer(content, _type_of(layer)).reshape(_shape_of(layer, layer.grid.shape_of(tile)))


def _blank(layer: Layer, box: Box) -> NDArray:
    return np.zeros(_shape_of(layer, box.shape), _type_of(layer))


def _type_of(layer: Layer) -> np.dtype:
    return np.dtype("u1" if isinstance(layer.content, Mask) else "<u2")


def _shape_of(layer: Layer, size: tuple[int, int]) -> tuple[int, ...]:
    return size if isinstance(layer.content, Mask) else (*size, 3)


def _halved(image: NDArray) -> NDArray:
    """Means of 2 x 2. An odd side's last line stands for itself."""
    height, width = image.shape[:2]
    if height % 2 or width % 2:
        image = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
