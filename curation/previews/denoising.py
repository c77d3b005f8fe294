"""Denoised layers, made a short step at a time. This loads torch, so only an inference worker imports it."""

from collections import OrderedDict
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import lru_cache
from math import dist

import numpy as np

from curation.previews import offered, pyramids
from curation.previews.frames import frame_of
from curation.previews.grid import TILE
from curation.previews.products import Denoised, Layer
from imaging.errors import RefusedFile
from imaging.threads import CORES
from inference.denoisers.base import Pixels
from inference.denoising import Denoising
from inference.loading import load
from inference.tiling import Box

TILES_A_STEP = min(CORES, 4)  # a core takes a tile each
MOST_PREPARED = 4  # each holds its frame
SLOW_STEP_S = 0.1
MOST_SLOW_KEPT = 8
LOWEST_CODE = 1  # zeros mark what a coarse tile still lacks

_slow_thread = ThreadPoolExecutor(1, "slow")
_slow_tiles: OrderedDict[tuple[Layer, Box], Future[Pixels]] = OrderedDict()


def denoise_next(layer: Layer, content: Denoised, box: Box) -> None:
    """Makes the missing tiles that are nearest the box's centre. A GPU makes those around them too, as cheaply."""
    tiles = sorted(map(layer.grid.box_of, layer.missing(box)), key=lambda tile: dist(_centre(tile), _centre(box)))
    if content.slow:
        _tend_slow_tile(layer, content, tiles[0])
        return
    denoising = _prepared(content)
    side = max(denoising.denoiser.tile, TILE)
    squares = list({square & layer.grid.whole: None for tile in tiles[:TILES_A_STEP] for square in tile.tiles(side)})
    with ThreadPoolExecutor(len(squares)) as beside:
        for square, pixels in zip(squares, beside.map(denoising.region, squares), strict=True):
            _write(layer, content, square, pixels)
    if not layer.lacks(layer.grid.whole):
        _prepared.cache_clear()  # an idle worker gives its memory back


def _tend_slow_tile(layer: Layer, content: Denoised, tile: Box) -> None:
    """Even a small piece of BM3D takes seconds. So one tile at a time runs on a thread, and a step only looks in."""
    unfinished = wait(_slow_tiles.values(), SLOW_STEP_S).not_done
    if finished := [key for key, future in _slow_tiles.items() if key[0] == layer and future not in unfinished]:
        _write(layer, content, finished[0][1], _slow_tiles.pop(finished[0]).result())
    elif not unfinished:
        _slow_tiles[layer, tile] = _slow_thread.submit(_prepared(content).region, tile)
        if len(_slow_tiles) > MOST_SLOW_KEPT:  # nobody came back for it
            _slow_tiles.popitem(last=False)


@lru_cache(MOST_PREPARED)
def _prepared(content: Denoised) -> Denoising:
    model = offered.models().get(content.model)
    if model is None or model.version != content.version:
        raise RefusedFile(content.model, "the worker does not have this version of the model")
    return Denoising(load(model), frame_of(content.source), content.noise)


def _write(layer: Layer, content: Denoised, box: Box, pixels: Pixels) -> None:
    coding = content.source.coding
    pyramids.write(layer, box, np.rint(pixels * coding.scale + coding.offset).clip(LOWEST_CODE, 65535).astype("u2"))


def _centre(box: Box) -> tuple[float, float]:
    return (box.top + box.bottom) / 2, (box.left + box.right) / 2
