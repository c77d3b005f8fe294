"""What a file's EXIF says about the shot, read with exiv2."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import exiv2
from tifffile import TIFF

from imaging.decoding.cameras import camera_name
from imaging.decoding.containers import Source

VERSION = f"exiv2 {exiv2.version()}"
ISO_OVERFLOW = 65535  # what the 16-bit ISO tag holds for that value and every higher one

_ISO_TAGS = ("ISOSpeedRatings", "RecommendedExposureIndex", "ISOSpeed", "StandardOutputSensitivity")
_ADOBE_RGB = 2  # as some cameras write ColorSpace; the others write the interoperability index R03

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
    except exiv2.Exiv2Error:
        return Exif()
    with suppress(exiv2.Exiv2Error):  # the tags before a broken preview or XMP packet still count
        image.readMetadata()
    tags = _Tags(image.exifData())
    orientation = tags.number("Orientation")
    return Exif(
        camera=camera_name(tags.text("Make"), tags.text("Model"), tags.text("UniqueCameraModel")),
        exposure_s=tags.number("ExposureTime"),
        f_number=tags.number("FNumber"),
        taken_at=_moment(tags),
        orientation=None if orientation is None else int(orientation) if 1 <= orientation <= 8 else 1,
        adobe_rgb=tags.text("Exif.Iop.InteroperabilityIndex") == "R03" or tags.number("ColorSpace") == _ADOBE_RGB,
        fujifilm_black=tuple(map(int, tags.text("Exif.Fujifilm.BlackLevel").split())),
        iso=_standard_iso(tags) or _maker_note_iso(image.exifData()),
    )


class _Tags:
    """Finds a tag by exiv2's full key, or a standard one by its name in either of the directories that may hold it."""

    def __init__(self, data: exiv2.ExifData) -> None:
        self._found: dict[str, exiv2.Exifdatum] = {}
        for datum in data:
            if not datum.count():
                continue
            self._found.setdefault(datum.key(), datum)
            group, name = datum.groupName(), TIFF.TAGS.get(datum.tag(), "")
            if group == "Photo" or (group == "Image" and name not in self._found):
                self._found[name] = datum

    def text(self, name: str) -> str:
        return self._found[name].toString() if name in self._found else ""

    def number(self, name: str) -> float | None:
        if name not in self._found:
            return None
        numerator, denominator = self._found[name].toRational()
        return max(0.0, numerator / denominator) if denominator else 0.0


def _moment(tags: _Tags) -> datetime | None:
    for name in ("DateTimeOriginal", "DateTimeDigitized", "DateTime"):
        with suppress(ValueError):
            return datetime.strptime(tags.text(name)[:19], "%Y:%m:%d %H:%M:%S")
    return None


def _standard_iso(tags: _Tags) -> int | None:
    return next((round(iso) for iso in map(tags.number, _ISO_TAGS) if iso and iso != ISO_OVERFLOW), None)


def _maker_note_iso(data: exiv2.ExifData) -> int | None:
    """Removes the standard tags first, because exiv2's search would stop at one that has overflowed."""
    for key in ("Exif.Photo.ISOSpeedRatings", "Exif.Image.ISOSpeedRatings"):
        if key in data:
            del data[key]
    datum = exiv2.isoSpeed(data)
    printed = "" if datum is None else datum.print(data)
    return int(printed) if printed.isdecimal() and int(printed) not in (0, ISO_OVERFLOW) else None
