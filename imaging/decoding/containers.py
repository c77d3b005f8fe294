"""Tells a file's container from its first bytes, and checks that all it declares is there."""

import mmap
import re
import struct
from dataclasses import dataclass
from enum import Enum
from typing import BinaryIO

from tifffile import TiffPage

from imaging.decoding import tiff
from imaging.decoding.refusals import incomplete, not_an_image


class Container(Enum):
    """Each value matches the start of a file."""

    JPEG = rb"\xff\xd8\xff"
    PNG = rb"\x89PNG\r\n\x1a\n"
    CR2 = rb"II\*\0....CR\x02"
    TIFF = rb"II[*+]\0|MM\0[*+]"  # also DNG, ARW, NEF, PEF and many more
    ORF = rb"IIR[OS]|MMOR"
    RW2 = rb"IIU\0"
    RAF = rb"FUJIFILM"
    CR3 = rb"....ftypcrx "
    CRW = rb"II....HEAPCCDR"
    OTHER = rb""  # LibRaw knows some more


_NOT_READ = {
    rb"....ftyp(hei[cx]|mif1|msf1|avif)": "a HEIF or AVIF image",
    rb"....ftyp": "a video",
    rb"RIFF....WEBP": "a WebP image",
    rb"GIF8[79]a": "a GIF image",
    rb"\xff\x0a|....JXL ": "a JPEG XL image",
    rb"8BPS": "a Photoshop document",
    rb"%PDF": "a PDF document",
    rb"PK\x03\x04": "a ZIP archive",
    rb"FOVb": "a Foveon raw, whose sensor has no red, green and blue filters",
    rb"\0\x05\x16\x07": "a macOS companion file with no image in it",
}
_RAF_SECTIONS = 84  # offset and length of the preview, the header and the sensor data


@dataclass(frozen=True)
class Source:
    file: BinaryIO
    data: mmap.mmap
    container: Container
    directories: list[TiffPage]  # for the containers that are built on TIFF

    @property
    def path(self) -> str:
        """A path that is free of the file's name, so that neither its extension nor its encoding can matter."""
        return f"/dev/fd/{self.file.fileno()}"


def identify(file: BinaryIO) -> Source:
    data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    head = data[:32]
    container = next(container for container in Container if re.match(container.value, head, re.DOTALL))
    directories = []
    match container:
        case Container.TIFF | Container.CR2 | Container.ORF:
            directories = tiff.directories(file)
            _check_end(tiff.end_of_data(directories), len(data))
        case Container.RAF:
            _check_end(_end_of_raf(data), len(data))
        case Container.CR3:
            _check_end(_end_of_boxes(data), len(data))
        case Container.OTHER:
            for signature, what in _NOT_READ.items():
                if re.match(signature, head, re.DOTALL):
                    raise not_an_image(what)
    return Source(file, data, container, directories)


def _check_end(end: int, size: int) -> None:
    if end > size:
        raise incomplete(f"it has {size:,} bytes, and its data runs to {end:,}")


def _end_of_raf(data: mmap.mmap) -> int:
    if len(data) < _RAF_SECTIONS + 24:
        return _RAF_SECTIONS + 24
    return max(map(sum, struct.iter_unpack(">2I", data[_RAF_SECTIONS : _RAF_SECTIONS + 24])))


def _end_of_boxes(data: mmap.mmap) -> int:
    """Where the `mdat` box, which holds a CR3's images, ends."""
    end = 0
    while end + 16 <= len(data):
        size, kind, long_size = struct.unpack_from(">I4sQ", data, end)
        end += max(8, {0: len(data) - end, 1: long_size}.get(size, size))
        if kind == b"mdat":
            return end
    return end + 16
