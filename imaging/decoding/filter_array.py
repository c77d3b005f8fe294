"""The colour filters over a raw's visible area."""

from dataclasses import dataclass

import numpy as np
import rawpy
from numpy.typing import NDArray
from tifffile import TiffPage

from imaging.decoding import tiff
from imaging.decoding.protocol import Unreadable

_BAYER_ORDERS = ("RGGB", "BGGR", "GRBG", "GBRG")
_ONLY = "only Bayer and X-Trans mosaics can be used"


@dataclass(frozen=True)
class FilterArray:
    name: str
    channels: NDArray[np.intp]  # LibRaw's, from the visible top left: 0 red, 1 green, 2 blue, 3 Bayer's other green

    @property
    def colours(self) -> NDArray[np.intp]:
        return np.where(self.channels == 3, 1, self.channels)


def filter_array(raw: rawpy.RawPy, dng: TiffPage | None) -> FilterArray | None:
    """None for a file with all its colours at every pixel, or with no colour."""
    if (filters := raw.color_desc.decode()) not in ("RGBG", "RGB") and raw.num_colors > 1:
        known_as = "CMYG" if sorted(filters) == sorted("CMYG") else filters
        raise Unreadable(f"its sensor has {known_as} filters, not red, green and blue; {_ONLY}")
    sizes = raw.sizes
    # LibRaw gives a SuperCCD the size of the square that it fills once turned by 45 degrees.
    turned = raw.raw_image_visible.shape[:2] != (sizes.height, sizes.width) and sizes.width == sizes.height + 1
    if turned or (dng is not None and (tiff.numbers(dng, "CFALayout") > 1).any()):
        raise Unreadable(f"its SuperCCD sensor has diagonal rows; {_ONLY}")
    if raw.raw_pattern is None or raw.num_colors == 1:
        return None

    if dng is not None and len(raw.raw_pattern) == 6 and len(stated := tiff.numbers(dng, "CFAPattern")) == 36:
        # LibRaw loses a Fujifilm DNG's pattern when it moves the corner of the active area.
        channels = np.roll(stated.astype(np.intp).reshape(6, 6), np.negative(skipped_margins(raw, dng)), (0, 1))
    else:
        # `raw_pattern` starts at the corner of the margins, and for X-Trans reads out of bounds there.
        top, left, period = sizes.top_margin, sizes.left_margin, range(len(raw.raw_pattern))
        channels = np.array([[raw.raw_color(top + y, left + x) for x in period] for y in period])
    letters = "".join("RGBG"[channel] for channel in channels.flat)
    if letters in _BAYER_ORDERS:
        return FilterArray(letters, channels)
    if [letters.count(letter) for letter in "RGB"] == [8, 20, 8]:
        return FilterArray("X-Trans", channels)
    raise Unreadable(f"its {len(channels)}x{len(channels)} filter pattern is of another kind; {_ONLY}")


def skipped_margins(raw: rawpy.RawPy, dng: TiffPage) -> tuple[int, int]:
    """A DNG's patterns start at the corner of its active area, which LibRaw moves inwards by these rows and columns."""
    top, left = tiff.numbers(dng, "ActiveArea")[:2].astype(int).tolist() or (0, 0)
    return raw.sizes.top_margin - top, raw.sizes.left_margin - left
