"""LibRaw's Markesteijn demosaic of an X-Trans frame."""

import io

import numpy as np
import rawpy
from numpy.typing import NDArray

from imaging.dng import write_dng
from imaging.frame import Frame

_MIN_SIDE = 512  # LibRaw refuses a frame smaller than its tiles


def markesteijn(frame: Frame) -> NDArray[np.uint16]:
    """(height, width, 3) on the counts' scale.

    LibRaw gets the counts as a DNG whose black is 0, so that it subtracts nothing and noise below black survives.
    """
    height, width = frame.counts.shape
    counts = frame.counts
    if min(height, width) < _MIN_SIDE:
        counts = counts[np.ix_(_extended(height), _extended(width))]
    with io.BytesIO() as dng:
        write_dng(dng, Frame(frame.info, counts, black=0, white=65535))
        dng.seek(0)
        raw = rawpy.imread(dng)
    with raw:
        rgb = raw.postprocess(
            demosaic_algorithm=rawpy.DemosaicAlgorithm.AHD,  # for X-Trans, this selects three passes of Markesteijn
            output_color=rawpy.ColorSpace.raw,
            output_bps=16,
            gamma=(1, 1),
            no_auto_scale=True,
            no_auto_bright=True,
            user_flip=0,
        )
    return np.asarray(rgb[:height, :width], np.uint16)


def _extended(length: int) -> NDArray[np.intp]:
    """Indices that reach `_MIN_SIDE` by repeating the last six, which keeps the pattern's phase."""
    indices = np.arange(max(length, _MIN_SIDE))
    return np.where(indices < length, indices, length - 6 + (indices - length) % 6)
