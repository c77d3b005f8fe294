"""The one wrapper that pads, tiles and crops for every denoiser."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from imaging.errors import RefusedFile
from imaging.frame import Frame
from imaging.pairs.results import Noise
from inference.catalogue import Model, default_for
from inference.denoisers.base import Denoiser, Pixels
from inference.highlights import restore_white
from inference.loading import load
from inference.tiling import Box, Window, padded

Progress = Callable[[float], object]  # told the share that is done

_SMALLEST_TILE = 64


class Denoising:
    """One frame under one denoiser. Keep it between regions, since making it measures the whole frame.

    `noise` is the frame's, where a pair's analysis has found it. Otherwise it is estimated, if the denoiser needs it.
    """

    def __init__(self, denoiser: Denoiser, frame: Frame, noise: Noise | None = None) -> None:
        model = denoiser.model
        if not model.accepts(frame.info):
            advice = f"the {default_for(frame.info).name} model suits it"
            raise RefusedFile(frame.info.name, f"the {model.name} model takes only {model.takes}; {advice}")
        self.denoiser, self.frame = denoiser, frame
        self._filter = denoiser.prepare(frame, noise)

    def whole(self, progress: Progress | None = None) -> Pixels:
        return self.region(Box.around(self.frame), progress)

    def region(self, box: Box, progress: Progress | None = None) -> Pixels:
        """The part of `box` inside the frame. The tiles' grid is fixed, so its pixels are those of `whole`."""
        box &= Box.around(self.frame)
        pixels = np.empty((*box.shape, 3), np.float32)
        waiting, done = box.tiles(self.denoiser.tile) if box.area else [], 0
        while waiting:
            tile = waiting.pop(0)
            wanted, side = tile & box, tile.shape[0]
            if side > self.denoiser.tile:
                waiting[:0] = wanted.tiles(self.denoiser.tile)
                continue
            try:
                pixels[wanted.within(box)] = self._denoised(tile, wanted)
            except torch.OutOfMemoryError:
                if side <= _SMALLEST_TILE:
                    raise
                self.denoiser.tile = side // 2
                waiting.insert(0, tile)
                continue
            done += wanted.area
            if progress:
                progress(done / box.area)
        return pixels

    def _denoised(self, tile: Box, wanted: Box) -> Pixels:
        denoiser, frame = self.denoiser, self.frame
        box = padded(tile & Box.around(frame), frame, denoiser.halo, denoiser.multiple, denoiser.needs_rggb)
        window = Window.cut(frame, box)
        pixels = self._filter(window)
        if not np.isfinite(pixels).all():
            raise RefusedFile(frame.info.name, f"the {denoiser.model.name} model gives values that are not numbers")
        return restore_white(pixels, window, frame)[wanted.within(box)]


def denoise(
    frame: Frame,
    model: Model | str | Path | None = None,
    *,
    noise: Noise | None = None,
    device: str | None = None,
    progress: Progress | None = None,
) -> Pixels:
    """The whole frame, with the model that suits it unless one is named."""
    return Denoising(load(model or default_for(frame.info), device), frame, noise).whole(progress)
