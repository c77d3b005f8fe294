import numpy as np
import pytest
from skimage.color import rgb2xyz

from imaging import colour
from imaging.simulation import BAYER, X_TRANS, XYZ_TO_CAMERA, Scene, Sensor, Shot, capture


def test_the_camera_s_d65_white_is_one_in_rec2020():
    matrix = [[0.7374, -0.2389, -0.0551], [-0.5435, 1.3162, 0.2519], [-0.1006, 0.1795, 0.6552]]
    np.testing.assert_allclose(colour.camera_to_rec2020(matrix) @ (0.4020, 1.0739, 0.7973), 1, atol=5e-4)


def test_the_paper_s_matrix_has_rec2020_s_primaries():
    from_primaries = colour.rgb_to_xyz((0.708, 0.292), (0.170, 0.797), (0.131, 0.046))
    np.testing.assert_allclose(colour.XYZ_TO_REC2020 @ from_primaries, np.eye(3), atol=2e-4)


def test_srgb_against_scikit_image():
    codes = np.random.default_rng(0).random((500, 3))
    linear = colour.srgb_to_linear(codes)
    np.testing.assert_allclose(linear @ colour.SRGB_TO_XYZ.T, rgb2xyz(codes), atol=5e-4)
    np.testing.assert_allclose(colour.srgb_curve(linear), codes, atol=1e-6)


@pytest.mark.parametrize(
    "sensor", [BAYER, Sensor("BGGR"), Sensor("GRBG"), Sensor("GBRG"), X_TRANS], ids=lambda s: s.cfa
)
def test_a_photographed_colour_comes_out_in_rec2020(sensor):
    paint = np.full((60, 60, 3), (200, 90, 40), np.uint8)
    frame = capture(Scene.from_photo(paint, 60, 60, peak=0.5), Shot(), sensor)
    white_in_green = (XYZ_TO_CAMERA @ colour.D65)[1]
    truth = 0.5 / white_in_green * colour.XYZ_TO_REC2020 @ rgb2xyz(paint)[0, 0]
    np.testing.assert_allclose(colour.linear_rec2020(frame).mean(axis=(0, 1)), truth, atol=5e-4)
