"""What a file's EXIF says about the shot, read with exiv2."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import exiv2

from imaging.decoding.cameras import camera_name
from imaging.decoding.containers import Source

VERSION = f"exiv2 {exiv2.version()}"
ISO_OVERFLOW = 65535  # what the 16-bit ISO tag holds for that value and every higher one

_ISO_TAGS = ("ISOSpeedRatings", "RecommendedExposureIndex", "ISOSpeed", "StandardOutputSensitivity")
# exiv2 knows these by name only in the Exif directory, and by number in the first one.
_TAG_NUMBERS = {"StandardOutputSensitivity": "0x8831", "RecommendedExposureIndex": "0x8832", "ISOSpeed": "0x8833"}

exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)


@dataclass(frozen=True)
class Exif:
    """None stands for a tag that is absent, and 0 for a number that the file marks as unknown."""

    camera: str | None = None
    iso: int | None = None
    exposure_s: float | None = None
    f_number: float | None = None
    taken_at: datetime | None = None
    orientation: int | None = None
    adobe_rgb: bool = False  # cameras flag it, and embed no profile
    fujifilm_black: tuple[int, ...] = ()  # a RAF's repeating black pattern


def read_exif(source: Source) -> Exif:
    """Broken or absent EXIF is no reason to refuse good pixels."""
    try:
        image = exiv2.ImageFactory.open(source.data)
        image.readMetadata()
    except exiv2.Exiv2Error:
        return Exif()
    tags = image.exifData()
    orientation = _number(tags, "Orientation")
    return Exif(
        camera=camera_name(_text(tags, "Make"), _text(tags, "Model"), _text(tags, "UniqueCameraModel")),
        exposure_s=_number(tags, "ExposureTime"),
        f_number=_number(tags, "FNumber"),
        taken_at=_moment(tags),
        orientation=int(orientation) if orientation and 1 <= orientation <= 8 else None,
        adobe_rgb=_text(tags, "InteroperabilityIndex", ("Iop",)) == "R03" or _number(tags, "ColorSpace") == 2,
        fujifilm_black=tuple(map(int, _text(tags, "BlackLevel", ("Fujifilm",)).split())),
        iso=_iso(tags),
    )


def _find(tags: exiv2.ExifData, name: str, groups: tuple[str, ...] = ("Photo", "Image")) -> exiv2.Exifdatum | None:
    """TIFF/EP and DNG files may keep in their first directory what others keep in the Exif one."""
    for group in groups:
        with suppress(exiv2.Exiv2Error):  # this group has no such tag
            key = f"Exif.{group}.{_TAG_NUMBERS.get(name, name)}"
            if key in tags and tags[key].count():
                return tags[key]
    return None


def _text(tags: exiv2.ExifData, name: str, groups: tuple[str, ...] = ("Photo", "Image")) -> str:
    datum = _find(tags, name, groups)
    return "" if datum is None else datum.toString()


def _number(tags: exiv2.ExifData, name: str) -> float | None:
    datum = _find(tags, name)
    if datum is None:
        return None
    numerator, denominator = datum.toRational()
    return max(0.0, numerator / denominator) if denominator else 0.0


def _moment(tags: exiv2.ExifData) -> datetime | None:
    for name in ("DateTimeOriginal", "DateTimeDigitized", "DateTime"):
        with suppress(ValueError):
            return datetime.strptime(_text(tags, name)[:19], "%Y:%m:%d %H:%M:%S")
    return None


def _iso(tags: exiv2.ExifData) -> int | None:
    for name in _ISO_TAGS:
        if (iso := _number(tags, name)) and iso != ISO_OVERFLOW:
            return round(iso)
    # exiv2's search of the maker notes would stop at a standard tag that has overflowed.
    for key in ("Exif.Photo.ISOSpeedRatings", "Exif.Image.ISOSpeedRatings"):
        if key in tags:
            del tags[key]
    datum = exiv2.isoSpeed(tags)
    printed = "" if datum is None else datum.print(tags)
    return int(printed) if printed.isdecimal() and int(printed) not in (0, ISO_OVERFLOW) else None
