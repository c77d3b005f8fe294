"""The kinds of file that can be written. Free of NumPy, so that a command can check its arguments at once."""

from enum import Enum, auto


class Format(Enum):
    DNG = auto()
    TIFF = auto()
    PNG = auto()
    JPEG = auto()


BY_SUFFIX = {
    ".dng": Format.DNG,
    ".tif": Format.TIFF,
    ".tiff": Format.TIFF,
    ".png": Format.PNG,
    ".jpg": Format.JPEG,
    ".jpeg": Format.JPEG,
}
