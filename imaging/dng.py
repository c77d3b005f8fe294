"""Writes frames as uncompressed 16-bit DNG, the form that raw developers agree on."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import numpy as np
import tifffile
from numpy.typing import NDArray

from imaging.frame import Frame
from imaging.info import FrameInfo

Tag = tuple[int, str, int, object]  # tifffile's code, format, count and value

_D65 = 21  # in EXIF's list of light sources
_RECOMMENDED_EXPOSURE_INDEX = 2  # in EXIF's list of sensitivity types


def write_dng(target: Path | BinaryIO, frame: Frame) -> None:
    """A mosaic keeps its counts and levels; any other frame becomes LinearRaw. No white balance is applied."""
    if frame.info.pattern is None:
        pixels, photometric = _from_zero(frame), tifffile.PHOTOMETRIC.LINEAR_RAW
        sensor = [_tag("BlackLevel", "H", 0, 0, 0), _tag("WhiteLevel", "H", 65535, 65535, 65535)]
    else:
        pixels, photometric = frame.counts, tifffile.PHOTOMETRIC.CFA
        pattern = np.array(frame.info.pattern)
        sensor = [
            _tag("CFARepeatPatternDim", "H", *pattern.shape),
            _tag("CFAPattern", "B", *pattern.ravel().tolist()),
            _rationals("BlackLevel", "2I", [frame.black]),
            _tag("WhiteLevel", "H", round(frame.white)),
        ]
    tags = [_tag("DNGVersion", "B", 1, 4, 0, 0), *sensor, *_colour_tags(frame.info), *_shot_tags(frame.info)]
    tifffile.imwrite(
        target,
        pixels,
        photometric=photometric,
        planarconfig="contig" if pixels.ndim == 3 else None,
        extrasamples=(),
        subfiletype=0,
        software="RawNIND Web",
        metadata=None,
        extratags=[(*tag, True) for tag in tags],
    )


def _from_zero(frame: Frame) -> NDArray[np.uint16]:
    """Raw developers give LinearRaw a colour cast unless its black is 0."""
    values = (np.arange(65536) - frame.black) / (frame.white - frame.black)
    return np.rint(65535 * values.clip(0, 1)).astype(np.uint16)[frame.counts]


def _colour_tags(info: FrameInfo) -> list[Tag]:
    return [
        _rationals("ColorMatrix1", "2i", np.ravel(info.xyz_to_camera).tolist()),
        _tag("CalibrationIlluminant1", "H", _D65),
        _rationals("AsShotNeutral", "2I", info.neutral),
    ]


def _shot_tags(info: FrameInfo) -> list[Tag]:
    """DNG takes these in the first directory, as TIFF/EP does."""
    make, _, model = (info.camera or "").partition(" ")
    tags = [_text("UniqueCameraModel", info.camera or "Unknown"), _tag("Orientation", "H", info.orientation)]
    if model:
        tags += [_text("Make", make), _text("Model", model)]
    if info.iso:
        tags += [
            _tag("ISOSpeedRatings", "H", min(info.iso, 65535)),
            _tag("SensitivityType", "H", _RECOMMENDED_EXPOSURE_INDEX),
            _tag("RecommendedExposureIndex", "I", info.iso),
        ]
    if info.exposure_s:
        tags.append(_rationals("ExposureTime", "2I", [info.exposure_s]))
    if info.f_number:
        tags.append(_rationals("FNumber", "2I", [info.f_number]))
    if info.taken_at:
        tags.append(_text("DateTimeOriginal", f"{info.taken_at:%Y:%m:%d %H:%M:%S}"))
    return tags


def _tag(name: str, form: str, *values: int) -> Tag:
    return _code(name), form, len(values), values


def _text(name: str, text: str) -> Tag:
    return _code(name), "s", 0, text.encode()


def _rationals(name: str, form: str, values: Iterable[float]) -> Tag:
    # The bound on the denominator keeps the numerator within 31 bits.
    fractions = [Fraction(value).limit_denominator(int(1e9 / max(abs(value), 1))) for value in values]
    return _code(name), form, len(fractions), [part for value in fractions for part in value.as_integer_ratio()]


def _code(name: str) -> int:
    return int(tifffile.TIFF.TAGS[name])
