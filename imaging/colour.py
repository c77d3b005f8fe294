"""Colour spaces and transfer curves. Matrices act on column vectors, and XYZ has a D65 white."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from imaging.frame import Frame
from imaging.info import Matrix, Triple

Chromaticity = tuple[float, float]

# Eq. 1a of the RawNIND paper, to its four digits, so that scores can be compared with the authors'.
XYZ_TO_REC2020 = np.array([[1.7167, -0.3557, -0.2534], [-0.6667, 1.6165, 0.0158], [0.0176, -0.0428, 0.9422]])

D65 = np.array([0.3127, 0.3290, 0.3583]) / 0.3290
_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def rgb_to_xyz(red: Chromaticity, green: Chromaticity, blue: Chromaticity) -> NDArray[np.float64]:
    """The matrix of the RGB space that has these primaries and a D65 white."""
    primaries = np.array([(x, y, 1 - x - y) for x, y in (red, green, blue)]).T
    return primaries * np.linalg.solve(primaries, D65)


SRGB_TO_XYZ = rgb_to_xyz((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
ADOBE_RGB_TO_XYZ = rgb_to_xyz((0.64, 0.33), (0.21, 0.71), (0.15, 0.06))
XYZ_TO_SRGB = np.linalg.inv(SRGB_TO_XYZ).astype(np.float64)


def adaptation_to_d65(white: ArrayLike) -> NDArray[np.float64]:
    """Bradford's transform of XYZ seen under `white`."""
    return np.linalg.inv(_BRADFORD) @ np.diag((_BRADFORD @ D65) / (_BRADFORD @ np.asarray(white))) @ _BRADFORD


def srgb_curve(linear: ArrayLike) -> NDArray[np.float64]:
    """Linear light to sRGB code values, both from 0 to 1."""
    light = np.clip(np.asarray(linear, np.float64), 0, 1)
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def srgb_to_linear(encoded: ArrayLike) -> NDArray[np.float64]:
    code = np.asarray(encoded, np.float64)
    return np.where(code <= 0.04045, code / 12.92, ((code + 0.055) / 1.055) ** 2.4)


def camera_to_rec2020(xyz_to_camera: ArrayLike) -> NDArray[np.float64]:
    """No white balance comes first: a grey is grey in Rec. 2020 only if it was lit by D65."""
    return XYZ_TO_REC2020 @ np.linalg.inv(np.asarray(xyz_to_camera, np.float64))


def camera_to_srgb(xyz_to_camera: ArrayLike) -> NDArray[np.float64]:
    """For white-balanced camera RGB: each row sums to 1, so that grey stays grey."""
    srgb_to_camera = np.asarray(xyz_to_camera, np.float64) @ SRGB_TO_XYZ
    return np.linalg.inv(srgb_to_camera / srgb_to_camera.sum(axis=1, keepdims=True))


def linear_rec2020(frame: Frame) -> NDArray[np.float32]:
    """The frame, demosaiced, as (height, width, 3) linear Rec. 2020. Nothing is clipped."""
    from imaging.demosaicing import demosaic  # brings in OpenCV, which the decoder's subprocess does without

    matrix = (camera_to_rec2020(frame.info.xyz_to_camera) / (frame.white - frame.black)).astype(np.float32)
    camera = demosaic(frame)
    image = np.empty(camera.shape, np.float32)
    for source, target in zip(camera, image, strict=True):
        np.matmul(source - np.float32(frame.black), matrix.T, out=target)
    return image


def as_triple(values: ArrayLike) -> Triple:
    first, second, third = np.asarray(values, np.float64).tolist()
    return first, second, third


def as_matrix(values: ArrayLike) -> Matrix:
    first, second, third = map(as_triple, np.asarray(values))
    return first, second, third
