"""What a capture says about itself. Free of NumPy, so that the web process and `inspect` load it cheaply."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

Triple = tuple[float, float, float]
Matrix = tuple[Triple, Triple, Triple]


class Kind(StrEnum):
    MOSAIC = "mosaic"  # sensor data, one colour a pixel
    LINEAR = "linear"  # linear DNG or sRAW: linear camera RGB, but not sensor data
    DEVELOPED = "developed"  # JPEG, PNG or TIFF


@dataclass(frozen=True)
class FrameInfo:
    """Sizes and patterns describe the visible area, unrotated."""

    name: str  # the file's name as its owner knows it, for messages
    kind: Kind
    width: int
    height: int
    camera: str | None  # make and model under one spelling
    iso: int | None
    exposure_s: float | None
    f_number: float | None
    taken_at: datetime | None  # the camera's clock, with no zone
    orientation: int  # EXIF's 1 to 8; only display applies it
    cfa: str | None  # RGGB, BGGR, GRBG, GBRG or X-Trans
    pattern: tuple[tuple[int, ...], ...] | None  # 2x2 or 6x6 colours from the top left: 0 red, 1 green, 2 blue
    black: tuple[float, ...]  # in counts: row by row over the repeating black pattern, or per channel
    white: float  # in the file's own counts: where this frame really clips
    xyz_to_camera: Matrix  # for a developed file, XYZ to its linear RGB
    neutral: Triple  # the camera RGB of a grey under the shot's light, green being 1
    decoder: str  # names and versions of what read the file
