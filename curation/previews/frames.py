"""The layers that need no denoiser, each made in one step. Workers only."""

from dataclasses import replace

import cv2
import numpy as np

from curation import storage
from curation.analysis.workbench import workbench
from curation.previews import pyramids
from curation.previews.products import Layer, Mask, Source
from imaging.demosaicing import demosaic
from imaging.frame import Frame


def frame_of(source: Source) -> Frame:
    """On the scale that the analysis measured it in."""
    return replace(workbench.decode_ahead(source.sha256, source.name), white=source.coding.white)


def make_frame(layer: Layer, source: Source) -> None:
    frame, coding = frame_of(source), source.coding
    factor = coding.scale / (frame.white - frame.black)
    counts = demosaic(frame)
    spare = None if counts is frame.counts else counts  # fresh pages are slow
    codes = cv2.addWeighted(counts, factor, counts, 0, round(coding.offset - factor * frame.black), spare)
    pyramids.write(layer, layer.grid.whole, codes)


def make_mask(layer: Layer, mask: Mask) -> None:
    png = np.fromfile(storage.path_of(mask.sha256), np.uint8)
    pyramids.write(layer, layer.grid.whole, np.asarray(cv2.imdecode(png, cv2.IMREAD_GRAYSCALE)))
