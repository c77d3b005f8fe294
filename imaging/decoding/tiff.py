"""The structure of TIFF files, which is also that of most raws."""

import struct
from itertools import islice
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from tifffile import DATATYPE, PHOTOMETRIC, TiffFile, TiffFileError, TiffPage

from imaging.decoding.refusals import incomplete

_SENSOR_DATA = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
_MAX_PAGES = 16  # raws have up to four; of a longer TIFF, only the first is used


def directories(file: BinaryIO) -> list[TiffPage]:
    """The first directory comes first. Subdirectories, where raws keep their sensor data, are included."""
    try:
        pages = [page.aspage() for page in islice(TiffFile(file).pages, _MAX_PAGES)]
        found = list(pages)
        for page in pages:
            if any(offset >= page.parent.filehandle.size for offset in page.subifds or ()):
                raise incomplete("a directory lies past its end")
            found += _subdirectories(page)
    except (TiffFileError, struct.error) as error:
        raise incomplete("its directory cannot be read") from error
    if not found or not found[0].tags:
        raise incomplete("its directory is missing")
    return found


def _subdirectories(page: TiffPage) -> list[TiffPage]:
    try:
        return [child.aspage() for child in islice(page.pages or (), _MAX_PAGES)]
    except TiffFileError:
        return []  # Sony's A100 points this tag at its pixels; LibRaw will judge


def end_of_data(pages: list[TiffPage]) -> int:
    ends = (sum(piece) for page in pages for piece in zip(page.dataoffsets, page.databytecounts, strict=False))
    return max(ends, default=0)


def is_dng(pages: list[TiffPage]) -> bool:
    return bool(pages) and "DNGVersion" in pages[0].tags


def is_picture(pages: list[TiffPage]) -> bool:
    """Whether the first directory is a full image, with nothing to suggest sensor data behind it."""
    return not (is_dng(pages) or pages[0].is_reduced or any(page.photometric in _SENSOR_DATA for page in pages))


def sensor_directory(pages: list[TiffPage]) -> TiffPage | None:
    candidates = [page for page in pages if page.photometric in _SENSOR_DATA and not page.subfiletype]
    return max(candidates, key=lambda page: page.imagewidth * page.imagelength, default=None)


def numbers(page: TiffPage, name: str | int) -> NDArray[np.float64]:
    """A numeric tag's values, or none if the tag is absent."""
    tag = page.tags.get(name)
    if tag is None:
        return np.empty(0)
    if tag.dtype not in (DATATYPE.RATIONAL, DATATYPE.SRATIONAL):
        return np.array(list(tag.value) if isinstance(tag.value, bytes) else tag.value, np.float64).ravel()
    # Read afresh, because tifffile returns only half of a list of more than 1024 rationals.
    page.parent.filehandle.seek(tag.valueoffset)
    form = page.parent.byteorder + ("u4" if tag.dtype == DATATYPE.RATIONAL else "i4")
    numerators, denominators = page.parent.filehandle.read_array(form, 2 * tag.count).reshape(-1, 2).T
    return np.divide(numerators, denominators, out=np.zeros(tag.count), where=denominators != 0)
