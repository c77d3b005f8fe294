"""Telling hot pixels from real light, on simulated raws."""

from dataclasses import replace

import numpy as np
import pytest
import skimage.data

from imaging.simulation import BAYER, X_TRANS, Scene, Shot, capture
from inference.hot_pixels import hot_pixels
from inference.tiling import Box

pytestmark = pytest.mark.parametrize("sensor", [BAYER, X_TRANS], ids=["Bayer", "X-Trans"])


def found_in(frame):
    return {(row, column) for row, column, _ in hot_pixels(frame, Box.around(frame))}


@pytest.mark.parametrize(("iso", "peak", "level"), [(100, 0.6, 1), (3200, 0.3, 1), (25600, 0.2, 1), (3200, 0.02, 0.1)])
def test_hot_and_warm_pixels_are_found_in_a_photograph(sensor, iso, peak, level):
    frame = capture(Scene.from_photo(skimage.data.astronaut(), 512, 512, peak), Shot(iso), sensor)
    frame.counts[::13, ::11] = frame.black + level * (frame.white - frame.black)
    planted = {(row, column) for row in range(0, 512, 13) for column in range(0, 512, 11)}

    assert len(found_in(frame) & planted) > 0.9 * len(planted)


@pytest.mark.parametrize("colour", [(255, 255, 255), (255, 0, 0), (0, 255, 0), (0, 0, 255)])
@pytest.mark.parametrize(("iso", "peak"), [(100, 0.5), (3200, 3)])
def test_points_of_light_and_hairlines_are_left(sensor, colour, iso, peak):
    night = np.full((120, 120, 3), 8, np.uint8)
    night[5:90:7, 5::7] = night[100, 4:-4] = night[111, 4:-4] = colour

    assert not found_in(capture(Scene.from_photo(night, 120, 120, peak), Shot(iso), sensor))


@pytest.mark.parametrize("photo", ["astronaut", "grass", "hubble_deep_field"])
def test_a_clean_photograph_has_none(sensor, photo):
    scene = Scene.from_photo(getattr(skimage.data, photo)()[:400, :400], 400, 400)

    assert not found_in(capture(replace(scene, peak=1), Shot(100), sensor))
