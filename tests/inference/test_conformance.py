"""What every denoiser must do, on each kind of frame that it takes. The frames are simulated."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import skimage.data
import torch

from imaging.demosaicing import demosaic
from imaging.info import Kind
from imaging.pairs.results import Noise
from imaging.saving.linear import as_frame
from imaging.simulation import X_TRANS, Scene, Sensor, Shot, capture
from inference.catalogue import catalogue
from inference.denoising import Denoising
from inference.loading import load
from inference.tiling import Box
from tests.inference.subjects import NEUTRAL, full_rgb, grey_scene, paper_stand_in, psnr, shown, truth_of

KINDS = {
    "bayer": ["GBRG"],
    "linear": ["X-Trans", "GRBG", "linear"],
    "developed": ["developed"],
    "paper-bayer": ["BGGR"],
    "paper-linear": ["X-Trans", "linear"],
    "nlm": ["X-Trans", "developed"],
    "bm3d": ["GRBG", "developed"],
}
CASES = [(name, kind) for name, kinds in KINDS.items() for kind in kinds]
MOSAICS = [(name, kind) for name, kind in CASES if kind not in ("linear", "developed")]
every_case = pytest.mark.parametrize(("name", "kind"), CASES)
every_mosaic = pytest.mark.parametrize(("name", "kind"), MOSAICS)
SCENE = Scene.drawn(61, 63, seed=3)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("weights")
    for kind in ("bayer", "linear"):
        torch.save(paper_stand_in(kind == "bayer"), folder / f"paper-{kind}.pt")
    return catalogue(folder.iterdir())


@pytest.fixture
def run(models, name):
    if not models[name].available:
        pytest.skip(models[name].missing)

    def denoising(frame, tile=512, noise=None):
        denoiser = copy.copy(load(models[name]))
        denoiser.tile = tile
        return Denoising(denoiser, frame, noise)

    return denoising


def shot(scene, kind, iso, **sensor):
    if kind in ("linear", "developed"):
        return full_rgb(scene, iso, Kind(kind))
    return capture(scene, Shot(iso), Sensor(kind, **sensor))


def test_the_suite_covers_the_catalogue(models):
    assert set(models) == set(KINDS)


@every_case
def test_noise_is_reduced_up_to_the_edges_and_colour_is_kept(run, kind):
    frame, truth = shot(SCENE, kind, 25600), truth_of(SCENE)
    a, b = X_TRANS.noise(25600)

    pixels = run(frame).whole()

    assert (pixels.shape, pixels.dtype) == (truth.shape, np.float32)
    errors = (pixels - truth) ** 2 / (a * truth + b)
    assert errors.mean() < 0.85
    assert max(errors[0].mean(), errors[-1].mean(), errors[:, 0].mean(), errors[:, -1].mean()) < 4
    drift = 0.1 if kind == "developed" else 0.04  # a mean of code values is darker than one of light
    assert pixels.mean(axis=(0, 1)) == pytest.approx(truth.mean(axis=(0, 1)), rel=drift)


@every_case
def test_tiny_and_thin_frames_keep_their_size_and_level(run, kind):
    for shape in ((6, 7), (33, 9)):
        pixels = run(shot(grey_scene(np.full(shape, 0.3)), kind, 100)).whole()

        assert pixels.shape == (*shape, 3)
        assert pixels.mean(axis=(0, 1)) == pytest.approx(0.3 * NEUTRAL, rel=0.08)


@pytest.mark.parametrize("name", ["bayer", "linear", "paper-bayer", "paper-linear", "nlm"])  # BM3D shares nlm's input
def test_every_bayer_order_and_x_trans_phase_gives_the_same_colours(run, name):
    sensors = [Sensor(order) for order in ("RGGB", "BGGR", "GRBG", "GBRG")]
    if "bayer" not in name:
        # Moving three rows and three columns gives the same pattern, so these are all its phases.
        sensors += [Sensor("X-Trans", phase) for phase in np.ndindex(3, 6)]
    scene = grey_scene(np.full((37, 35), 0.4))
    scene = replace(scene, camera_rgb=(scene.camera_rgb * (1, 0.5, 0.2)).astype(np.uint16))

    for sensor in sensors:
        pixels = run(capture(scene, Shot(400), sensor), tile=32).whole()

        assert np.abs(shown(pixels) - shown(truth_of(scene)))[2:-2, 2:-2].mean() < 3, sensor


@pytest.mark.parametrize(("name", "kind"), CASES[:-1])
def test_tiles_leave_no_seam_and_a_region_equals_the_whole(run, kind, name):
    height, tile = (30, 64) if name == "bm3d" else (96, 128)
    frame = shot(grey_scene(np.linspace(0.05, 0.2, 2 * tile - 5) * np.ones((height, 1))), kind, 12800)
    tiled, box = run(frame, tile), Box(7, tile + 3, 25, tile + 40)

    pixels = tiled.whole()

    untiled = shown(run(frame).whole())
    step = np.diff(shown(pixels) - untiled, axis=1)[:, tile - 1]
    assert np.sqrt(np.mean(step**2)) < max(0.5, 0.5 * np.diff(untiled, axis=1).std())
    assert np.array_equal(tiled.region(box), pixels[7:25, tile + 3 : tile + 40])


@pytest.mark.parametrize(("name", "kind"), [case for case in MOSAICS if case[0] != "bm3d"])
def test_no_part_of_an_underexposed_frame_is_darker(run, kind):
    """A lamp in one tile and a border of black in another must not change their neighbours' level."""
    levels = np.full((96, 256), 0.004)
    levels[30:60, 10:40], levels[:12, 128:] = 0.9, 0

    pixels = run(shot(grey_scene(levels), kind, 400), tile=64).whole()

    for part in (np.s_[70:90, 4:60], np.s_[16:40, 132:188], np.s_[60:90, 196:250]):
        assert pixels[part].mean(axis=(0, 1)) == pytest.approx(0.004 * NEUTRAL, rel=0.1)


@every_mosaic
def test_shadows_are_neither_lifted_nor_crushed_nor_tinted(run, kind):
    levels = np.full((64, 64), 0.2)
    levels[:, :40] = 0.002  # a half of the noise's sigma, and in red a fifth
    frame = shot(grey_scene(levels), kind, 12800)

    noise = Noise(*((term,) * 3 for term in X_TRANS.noise(12800)))

    saved = as_frame(run(frame, noise=noise).whole(), frame.info).values()

    assert saved[:, :30].mean(axis=(0, 1)) == pytest.approx(0.002 * NEUTRAL, abs=0.0006)


@pytest.mark.parametrize(("name", "kind"), [case for case in MOSAICS if case[0] in ("bayer", "linear", "nlm")])
def test_a_camera_that_clips_at_black_keeps_its_shadows(run, kind):
    levels = np.linspace(-0.1, 0.1, 256).clip(0) * np.ones((192, 1))
    frame = shot(grey_scene(levels), kind, 12800, black=0)
    lift = frame.values()[:, :112].mean()

    pixels = run(frame).whole()

    assert np.abs(pixels[:, :112].mean(axis=(0, 1))).max() < 0.5 * lift


@every_case
def test_clipped_highlights_stay_white(run, kind):
    levels = np.full((60, 60), 0.1)
    levels[15:45, 15:45] = 5
    frame = shot(grey_scene(levels), kind, 100 if kind in ("linear", "developed") else 12800)
    frame.counts[15:45, 15:45] = frame.white

    pixels = run(frame).whole()

    assert (pixels[17:43, 17:43] == 1).all()
    assert pixels.max() == 1


@pytest.mark.parametrize(("name", "kind"), [case for case in MOSAICS if case[0] != "bm3d"])
def test_hot_pixels_leave_no_dots(run, kind):
    sound = shot(replace(SCENE, peak=0.15), kind, 3200)
    frame = replace(sound, counts=sound.counts.copy())
    frame.counts[1::9, ::7] = frame.white  # in every colour, at the frame's edges and at a seam
    tiled = run(frame, tile=32)

    pixels = tiled.whole()

    assert np.abs(pixels - run(sound, tile=32).whole()).max() < 0.06
    assert np.array_equal(tiled.region(Box(20, 25, 50, 40)), pixels[20:50, 25:40])


@pytest.mark.parametrize(("name", "kind"), [case for case in CASES if case[0] != "bm3d"])
@pytest.mark.parametrize("level", [0, 1])
def test_a_blank_frame_stays_blank(run, kind, level):
    frame = shot(SCENE, kind, 100)
    frame.counts[:] = frame.white if level else frame.black

    assert np.abs(run(frame).whole() - level).max() < 0.002


@pytest.mark.parametrize(("name", "kind"), [("bayer", "RGGB"), ("linear", "X-Trans")])
def test_a_dark_frame_with_no_shot_noise_comes_out_black(run, kind):
    frame = shot(grey_scene(np.zeros((96, 96))), kind, 6400)

    assert np.abs(run(frame).whole()).mean() < 0.3 * frame.values().std()


@pytest.mark.parametrize(("name", "kind"), [("bayer", "RGGB"), ("linear", "X-Trans")])
@pytest.mark.parametrize("photo", ["astronaut", "grass"])
def test_a_clean_frame_is_no_worse_than_demosaiced(run, kind, photo):
    scene = Scene.from_photo(getattr(skimage.data, photo)()[100:260, 150:310], 160, 160)
    frame = shot(scene, kind, 100)
    plain = replace(frame, counts=demosaic(frame)).values()

    assert psnr(run(frame).whole(), truth_of(scene)) > psnr(plain, truth_of(scene))


@pytest.mark.parametrize("photo", ["astronaut", "coffee", "grass"])
@pytest.mark.parametrize("name", ["linear"])
def test_a_clean_linear_frame_is_unharmed(run, photo):
    scene = Scene.from_photo(getattr(skimage.data, photo)()[100:260, 150:310], 160, 160)
    frame, truth = shot(scene, "linear", 100), truth_of(scene)
    flawless = replace(frame, counts=np.rint(65535 * truth).astype(np.uint16), black=0)

    assert psnr(run(frame).whole(), truth) > psnr(frame.values(), truth) - 0.3
    assert psnr(run(flawless).whole(), truth) > 52
