"""Carries an original's metadata over to a file made from it."""

from contextlib import suppress
from mmap import mmap
from pathlib import Path

import exiv2

import imaging.decoding.exif  # noqa: F401  # mutes exiv2's log

_HISTORY = "Exif.Image.ImageHistory"
_WHOLE_GROUPS = ("Photo", "GPSInfo", "Iop")
# Maker notes hold offsets into their own file, and the others describe pixels that are gone.
_LEFT_BEHIND = """MakerNote InteroperabilityTag CFAPattern PixelXDimension PixelYDimension ComponentsConfiguration
    CompressedBitsPerPixel""".split()
_ABOUT_THE_SHOT = (
    """Make Model Artist Copyright ImageDescription Rating XResolution YResolution ResolutionUnit""".split()
)
# A DNG may keep these in its first directory, where other formats' readers do not look.
_EXPOSURE = "ExposureTime FNumber ISOSpeedRatings DateTimeOriginal FocalLength".split()
_DNG_COLOUR = """UniqueCameraModel BaselineExposure LensInfo CameraSerialNumber AnalogBalance CameraCalibrationSignature
    ColorMatrix1 ColorMatrix2 CalibrationIlluminant1 CalibrationIlluminant2 CameraCalibration1 CameraCalibration2
    ForwardMatrix1 ForwardMatrix2 ProfileName ProfileCopyright ProfileEmbedPolicy ProfileCalibrationSignature
    ProfileHueSatMapDims ProfileHueSatMapData1 ProfileHueSatMapData2 ProfileHueSatMapEncoding ProfileToneCurve
    ProfileLookTableDims ProfileLookTableData ProfileLookTableEncoding""".split()
_DNG_GEOMETRY = "DefaultCropOrigin DefaultCropSize DefaultScale OpcodeList3".split()
_XMP_GROUPS = ("dc", "xmp", "xmpRights", "lr", "photoshop", "iptc", "iptcExt", "aux", "exifEX")


class Tags:
    """What a file made from `original` should say."""

    def __init__(self, original: mmap, history: str) -> None:
        self.exif, self.xmp, self.iptc = exiv2.ExifData(), exiv2.XmpData(), exiv2.IptcData()
        self._own = exiv2.ExifData()
        with suppress(exiv2.Exiv2Error):  # broken metadata is no reason to withhold good pixels
            image = exiv2.ImageFactory.open(original)
            with suppress(exiv2.Exiv2Error):
                image.readMetadata()
            self._read(image)
        self.exif[_HISTORY] = history

    def _read(self, image: exiv2.Image) -> None:
        for datum in image.exifData():
            self._own.add(datum)
            if datum.groupName() in _WHOLE_GROUPS and datum.tagName() not in _LEFT_BEHIND:
                self.exif.add(datum)
        self._copy("Image", _ABOUT_THE_SHOT, "Image")
        self._copy("Image", [name for name in _EXPOSURE if f"Exif.Photo.{name}" not in self.exif], "Photo")
        self._name_lens(image.exifData())
        for datum in image.xmpData():
            if datum.groupName() in _XMP_GROUPS and "Thumbnails" not in datum.key():
                self.xmp.add(datum)
        for datum in image.iptcData():
            self.iptc.add(datum)

    def _name_lens(self, data: exiv2.ExifData) -> None:
        """Many cameras name the lens only in their maker note. Lens corrections are looked up by that name."""
        if (lens := exiv2.lensName(data)) is not None and "Exif.Photo.LensModel" not in self.exif:
            name = lens.print(data).strip()
            if any(letter.isalpha() for letter in name) and not name.lower().startswith(("n/a", "unknown")):
                self.exif["Exif.Photo.LensModel"] = name

    def add_dng_tags(self) -> None:
        """An original DNG's own colour profile, crop and lens corrections, so that both develop alike."""
        if "Exif.Image.ColorMatrix1" in self._own:
            self._copy("Image", _DNG_COLOUR, "Image")
        for datum in self._own:
            if datum.tagName() == "NewSubfileType" and datum.toString() == "0":
                self._copy(datum.groupName(), _DNG_GEOMETRY, "Image")

    def _copy(self, group: str, names: list[str], new_group: str) -> None:
        for datum in self._own:
            if datum.groupName() == group and datum.tagName() in names and datum.count():
                self.exif[f"Exif.{new_group}.{datum.tagName()}"] = datum.value()

    def write(self, content: bytes | memoryview, icc: bytes | None = None) -> bytes:
        """The file's content with these tags added to its own."""
        image = exiv2.ImageFactory.open(content)
        image.readMetadata()
        for datum in self.exif:
            image.exifData()[datum.key()] = datum.value()
        image.setXmpData(self.xmp)
        image.setIptcData(self.iptc)
        if icc:
            image.setIccProfile(exiv2.DataBuf(icc), False)
        image.writeMetadata()
        return bytes(image.data())


def read_history(path: Path) -> str:
    """What `Tags` was told when this file was made, or nothing."""
    with suppress(exiv2.Exiv2Error, OSError):
        image = exiv2.ImageFactory.open(path.read_bytes())
        image.readMetadata()
        return str(image.exifData()[_HISTORY].toString())
    return ""
