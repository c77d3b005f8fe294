"""The single-frame estimate against the simulator's truth, on photographs that it was not tuned on."""

from dataclasses import replace

import numpy as np
import pytest
import skimage.data

from imaging.decoding.decoder import Decoder
from imaging.info import Kind
from imaging.noise.estimation import measure_noise
from imaging.simulation import BAYER, X_TRANS, Scene, Sensor, Shot, capture, true_signal
from tests.inference.subjects import full_rgb, truth_of
from tests.shared_data import shared


def sigma_ratio(noise, sensor, iso, level):
    a, b = sensor.noise(iso)
    return np.sqrt((noise.a[1] * level + noise.b[1]) / (a * level + b))


@pytest.fixture(scope="module", params=["astronaut", "chelsea", "grass", "gravel"])
def scene(request):
    photo = getattr(skimage.data, request.param)()
    return Scene.from_photo(photo, *photo.shape[:2])


@pytest.mark.parametrize(
    ("sensor", "shot"),
    [
        (BAYER, Shot(1600)),
        (X_TRANS, Shot(1600)),
        (Sensor("GBRG"), Shot(102400)),
        (Sensor("X-Trans", (2, 1)), Shot(25600, light=0.05)),
        (BAYER, Shot(25600, light=4)),
        (Sensor(black=0), Shot(51200, light=0.2)),
    ],
    ids=["Bayer", "X-Trans", "very noisy", "dark", "clipped at white", "clipped at black"],
)
def test_sigma_is_within_15_percent(scene, sensor, shot):
    level = true_signal(scene, shot, sensor).clip(0, 1).mean()

    noise = measure_noise(capture(scene, shot, sensor))

    assert sigma_ratio(noise, sensor, shot.iso, level) == pytest.approx(1, abs=0.15)


def test_full_rgb_is_measured_too(scene):
    frame = capture(scene, Shot(12800))
    planes = [capture(replace(scene, camera_rgb=scene.camera_rgb[..., [c] * 3]), Shot(12800), seed=c) for c in range(3)]
    info = replace(frame.info, kind=Kind.LINEAR, cfa=None, pattern=None)

    noise = measure_noise(replace(frame, info=info, counts=np.dstack([plane.counts for plane in planes])))

    assert sigma_ratio(noise, BAYER, 12800, planes[1].values().mean()) == pytest.approx(1.1, abs=0.2)


def test_a_real_frame_agrees_with_its_burst():
    with Decoder() as decoder:
        frames = [decoder.decode(path) for path in sorted(shared("data/bursts/imx296").iterdir())[:4]]
    burst = np.array([frame.values() for frame in frames])

    noise = measure_noise(frames[0])

    assert np.sqrt(noise.a[1] * burst.mean() + noise.b[1]) == pytest.approx(burst.var(0, ddof=1).mean() ** 0.5, rel=0.1)


def test_grain_that_the_colours_share_is_not_taken_for_noise():
    grass = Scene.from_photo(skimage.data.grass()[:256, :256], 256, 256)

    noise = measure_noise(full_rgb(grass, 100, Kind.LINEAR))

    assert sigma_ratio(noise, BAYER, 100, truth_of(grass)[..., 1].mean()) == pytest.approx(1, abs=0.3)
