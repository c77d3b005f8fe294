"""Denoised layers, made a short step at a time. This loads torch, so only an inference worker imports it."""

from functools import lru_cache
from io import BytesIO
from math import dist

import numpy as np
from numpy.typing import NDArray

from curation.models import Coding
from curation.previews import cache, offered, pyramids
from curation.previews.frames import frame_of
from curation.previews.grid import TILE, Tile
from curation.previews.products import Denoised, Layer
from imaging.errors import RefusedFile
from inference.denoisers.base import Pixels
from inference.denoising import Denoising
from inference.loading import load
from inference.tiling import Box

SLOW_STEP = 128  # pixels a side
NOT_YET = 0  # the code that no denoised pixel has
MOST_PREPARED = 6


def denoise_next(layer: Layer, content: Denoised, box: Box) -> None:
    """Makes the missing tile that is nearest the box's centre. A GPU makes those around it too, as cheaply."""
    tile = min(layer.missing(box), key=lambda tile: dist(_centre(layer.grid.box_of(tile)), _centre(box)))
    denoising = _prepared(content)
    if content.slow:
        _continue_slowly(layer, content, denoising, tile)
        return
    [step] = layer.grid.box_of(tile).tiles(max(denoising.denoiser.tile, TILE))
    step &= layer.grid.whole
    pyramids.write(layer, step, _coded(denoising.region(step), content.source.coding))


@lru_cache(MOST_PREPARED)
def _prepared(content: Denoised) -> Denoising:
    model = offered.models().get(content.model)
    if model is None or model.version != content.version:
        raise RefusedFile(content.model, "the worker does not have this version of the model")
    denoiser = load(model)
    if content.slow:
        denoiser.tile = SLOW_STEP
    return Denoising(denoiser, frame_of(content.source), content.noise)


def _continue_slowly(layer: Layer, content: Denoised, denoising: Denoising, tile: Tile) -> None:
    """A whole tile would hold the worker for too long, so it is gathered in a file of its own, piece by piece."""
    box, unfinished = layer.grid.box_of(tile), layer.folder / f"{tile.name}-unfinished"
    saved = cache.read(unfinished, layer.tile_bytes(tile))
    codes = np.load(BytesIO(saved)) if saved else np.full((*box.shape, 3), NOT_YET, np.uint16)
    pieces = [piece & box for piece in box.tiles(SLOW_STEP)]
    piece, *others = (piece for piece in pieces if (codes[piece.within(box)] == NOT_YET).any())
    codes[piece.within(box)] = _coded(denoising.region(piece), content.source.coding)
    if others:
        np.save(gathered := BytesIO(), codes)
        cache.write(unfinished, gathered.getvalue())
    else:
        pyramids.write(layer, box, codes)
        unfinished.unlink(missing_ok=True)


def _coded(pixels: Pixels, coding: Coding) -> NDArray[np.uint16]:
    return np.rint(pixels * coding.scale + coding.offset).clip(NOT_YET + 1, 65535).astype(np.uint16)


def _centre(box: Box) -> tuple[float, float]:
    return (box.top + box.bottom) / 2, (box.left + box.right) / 2
