from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageOps

from imaging.development import Development, orient, render
from imaging.simulation import BAYER, X_TRANS, Scene, Shot, capture

PAINTS = np.array([[(255, 255, 255), (200, 90, 40)], [(40, 120, 200), (118, 118, 118)]], np.uint8)
SCENE = Scene.from_photo(PAINTS.repeat(60, 0).repeat(60, 1), 120, 120, peak=0.25)


def paints_of(picture):
    return picture.reshape(2, 60, 2, 60, 3)[:, 10:-10, :, 10:-10].mean(axis=(1, 3))


@pytest.mark.parametrize("sensor", [BAYER, X_TRANS], ids=["Bayer", "X-Trans"])
def test_a_photographed_picture_develops_to_its_own_colours(sensor):
    frame = capture(SCENE, Shot(), sensor)
    development = Development.of(frame)
    assert development.exposure == pytest.approx(0.9 / 0.25, rel=0.15)
    np.testing.assert_allclose(paints_of(render(frame, replace(development, exposure=4))), PAINTS, atol=1.5)


def test_gain_matches_a_dimmer_frame_to_the_clean_one():
    clean, dim = capture(SCENE, Shot()), capture(SCENE, Shot(light=0.5))
    development = Development.of(clean)
    np.testing.assert_allclose(paints_of(render(dim, development, 2)), paints_of(render(clean, development)), atol=1.5)


@pytest.mark.parametrize("gain", [0.7, 1, 1.5])
def test_clipped_highlights_have_no_cast(gain):
    blown = capture(SCENE, Shot(light=30))
    highlight = render(blown, Development.of(blown), gain)[10:50, 10:50]
    assert np.ptp(highlight) == 0
    assert gain < 1 or highlight.min() == 255


def test_a_black_frame_stays_dark():
    frame = capture(SCENE, Shot(light=0))
    assert render(frame, Development.of(frame)).mean() < 10


def test_a_picture_is_shrunk_but_never_enlarged():
    frame = capture(Scene.drawn(60, 120), Shot())
    shapes = [render(frame, Development.of(frame), longest_side=side).shape for side in (40, 500)]
    assert shapes == [(20, 40, 3), (60, 120, 3)]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation_against_pillow(orientation):
    pixels = np.arange(12, dtype=np.uint8).reshape(3, 4)
    image = Image.fromarray(pixels)
    image.getexif()[274] = orientation
    np.testing.assert_array_equal(orient(pixels, orientation), ImageOps.exif_transpose(image))
