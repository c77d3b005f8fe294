"""Checks a file, and hands it to the reader that its content calls for."""

import os
import stat
from pathlib import Path

from imaging import limits
from imaging.decoding import libraw, raw
from imaging.decoding.containers import Container, Source, identify
from imaging.decoding.protocol import Request, Unreadable, Want
from imaging.decoding.result import Result
from imaging.decoding.tiff import is_picture


def read(request: Request) -> Result:
    path = Path(request.path)
    try:
        _check_file(path.stat())
        file = path.open("rb")
    except OSError as error:
        raise Unreadable(f"cannot be read: {(error.strerror or str(error)).lower()}") from error
    with file:
        source = identify(file)
        if _is_developed(source):
            from imaging.decoding import developed  # raws need not wait for Pillow and the codecs to load

            return developed.read(source, request)
        result = raw.read(source, request)
    if request.want is Want.ENCODED:
        raise Unreadable("this is a raw file, and a developed JPEG, PNG or TIFF is needed here")
    return result


def _check_file(status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise Unreadable("this is a folder, not a file" if stat.S_ISDIR(status.st_mode) else "not a regular file")
    if status.st_size == 0:
        raise Unreadable("the file is empty")
    if status.st_size > limits.MAX_BYTES:
        raise Unreadable(f"{status.st_size:,} bytes is over the limit of {limits.MAX_BYTES / 1e9:g} GB")


def _is_developed(source: Source) -> bool:
    if source.container is Container.TIFF and is_picture(source.directories):
        # Some raws open with an unmarked preview. LibRaw then finds a larger image than that one.
        first = source.directories[0]
        return libraw.pixels_found(source) <= first.imagewidth * first.imagelength
    return source.container in (Container.JPEG, Container.PNG)
