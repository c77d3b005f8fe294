"""The simulator is the truth for the other tests, so its own claims are checked here."""

import numpy as np
import pytest

from imaging.simulation import BAYER, X_TRANS, Insect, Scene, Shot, capture, true_signal

SCENE = Scene.drawn(300, 360)
GREY = Scene.from_photo(np.full((8, 8), 255, np.uint8), 300, 360, peak=0.3)


@pytest.mark.parametrize("sensor", [BAYER, X_TRANS], ids=["Bayer", "X-Trans"])
@pytest.mark.parametrize("iso", [100, 1600, 12800])
def test_noise_follows_the_stated_model(sensor, iso):
    signal, (a, b) = true_signal(SCENE, Shot(iso), sensor), sensor.noise(iso)
    standardised = (capture(SCENE, Shot(iso), sensor).values() - signal) / np.sqrt(a * signal + b)
    assert standardised.mean() == pytest.approx(0, abs=0.01)
    assert standardised.std() == pytest.approx(1, abs=0.01)


def test_a_shift_follows_the_project_s_convention():
    clean, moved = true_signal(SCENE, Shot()), true_signal(SCENE, Shot(shift=(4, -10)))
    np.testing.assert_array_equal(moved[:-4, 10:], clean[4:, :-10])


def test_light_and_its_gradient():
    ratio = true_signal(GREY, Shot(light=0.5, gradient=0.2)) / true_signal(GREY, Shot())
    np.testing.assert_allclose(ratio[:, [0, -1]], np.tile([0.45, 0.55], (300, 1)), rtol=1e-5)


def test_an_insect_lies_where_it_was_put_across_two_strips():
    changed = np.argwhere(true_signal(GREY, Shot(insect=Insect(250, 100))) != true_signal(GREY, Shot()))
    np.testing.assert_allclose(changed.mean(axis=0), (250, 100))
    assert len(changed) == pytest.approx(np.pi * 20**2, rel=0.02)


def test_the_seed_decides_the_noise():
    first, again, other = (capture(SCENE, Shot(6400), seed=seed).counts for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first == other).mean() < 0.02
