"""Turns frames into sRGB pictures for people. A scene is developed once, and all its frames share the result."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging import colour
from imaging.demosaicing import demosaic
from imaging.frame import Frame
from imaging.info import Kind, Matrix, Triple

_MAX_EXPOSURE = 16.0  # four stops: beyond that, a dark frame should look dark
_BRIGHT_QUANTILE, _BRIGHT_TARGET = 0.99, 0.9
_METERING_SIDE = 200
_STRIP_ROWS = 64
_SRGB_CURVE = colour.srgb_curve(np.linspace(0, 1, 65536))


@dataclass(frozen=True)
class Development:
    """`srgb_curve(clip(exposure * camera_to_srgb @ minimum(white_balance * camera, 1), 0, 1))`.

    The smallest white balance is 1, the matrix's rows sum to 1 and exposure is at least 1, so a clipped pixel is white.
    """

    white_balance: Triple
    camera_to_srgb: Matrix
    exposure: float

    @classmethod
    def of(cls, clean: Frame) -> "Development":
        """The as-shot white balance, and an exposure that brings a raw's highlights near white."""
        neutral = np.array(clean.info.neutral)
        balance = neutral.max() / neutral
        matrix = colour.camera_to_srgb(clean.info.xyz_to_camera)
        exposure = 1.0
        if clean.info.kind is not Kind.DEVELOPED:
            brightest = (np.minimum(_metering_samples(clean) * balance, 1) @ matrix.T).max(axis=-1)
            bright = max(float(np.quantile(brightest, _BRIGHT_QUANTILE)), _BRIGHT_TARGET / _MAX_EXPOSURE)
            exposure = max(1.0, _BRIGHT_TARGET / bright)
        return cls(colour.as_triple(balance), colour.as_matrix(matrix), exposure)


def render(
    frame: Frame,
    development: Development,
    gain: float = 1.0,
    longest_side: int | None = None,
    dtype: type[np.uint8 | np.uint16] = np.uint8,
) -> NDArray:
    """(height, width, 3) sRGB in the sensor's orientation, shrunk in linear light if it exceeds `longest_side`."""
    camera: NDArray = demosaic(frame)
    height, width = camera.shape[:2]
    if longest_side is not None and (scale := longest_side / max(height, width)) < 1:
        size = max(1, round(width * scale)), max(1, round(height * scale))
        camera = cv2.resize(camera, size, interpolation=cv2.INTER_AREA)

    balance = np.array(development.white_balance) * gain / (frame.white - frame.black)
    to_balanced = np.column_stack([np.diag(balance), -frame.black * balance])
    to_srgb = 65535 * development.exposure * np.array(development.camera_to_srgb)
    ceiling = min(gain, 1.0)  # a dimmed frame clips below 1, and its highlights would turn pink
    codes = np.rint(np.iinfo(dtype).max * _SRGB_CURVE).astype(dtype)
    picture = np.empty(camera.shape, dtype)
    for top in range(0, len(camera), _STRIP_ROWS):
        rows = slice(top, top + _STRIP_ROWS)
        balanced = np.minimum(cv2.transform(camera[rows].astype(np.float32), to_balanced), ceiling)
        linear = cv2.transform(balanced, to_srgb).clip(0, 65535)
        picture[rows] = codes.take(linear.astype(np.uint16))
    return picture


def orient(image: NDArray, orientation: int) -> NDArray:
    """Turns an image from the sensor's orientation to the one that EXIF's 1 to 8 asks for."""
    if orientation >= 5:
        image = image.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        image = image[::-1]
    if orientation in (2, 3, 6, 7):
        image = image[:, ::-1]
    return np.ascontiguousarray(image)


def _metering_samples(frame: Frame) -> NDArray[np.float64]:
    """Camera RGB on a sparse grid; for a mosaic, the colour means of whole cells."""
    pattern = frame.info.pattern
    period = len(pattern) if pattern else 1
    height, width = frame.counts.shape[:2]
    step = period * max(1, max(height, width) // (period * _METERING_SIDE))
    if pattern is None:
        counts = frame.counts[::step, ::step].astype(np.float64)
    else:
        whole = frame.counts[: height - height % period, : width - width % period]
        sites = [np.argwhere(np.array(pattern) == channel) for channel in range(3)]
        counts = np.dstack([np.mean([whole[y::step, x::step] for y, x in places], axis=0) for places in sites])
    return (counts - frame.black) / (frame.white - frame.black)
