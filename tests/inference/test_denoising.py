"""The wrapper, around a denoiser that hands its window back."""

import numpy as np
import pytest
import torch

from imaging.errors import RefusedFile
from imaging.info import Kind
from imaging.pairs.results import Noise
from imaging.simulation import BAYER, X_TRANS, Scene, Shot, capture
from inference.catalogue import find
from inference.denoisers.base import Denoiser, Filter
from inference.denoising import Denoising, denoise
from inference.tiling import Box
from tests.inference.subjects import full_rgb, psnr, truth_of

FRAME = full_rgb(Scene.drawn(301, 555), 100, Kind.LINEAR)


class Echo(Denoiser):
    def __init__(self, most_pixels=np.inf):
        super().__init__(find("nlm"))
        self.most_pixels, self.windows = most_pixels, []

    def prepare(self, frame, noise):
        def echo(window):
            self.windows.append(window.box)
            if window.box.area > self.most_pixels:
                raise torch.OutOfMemoryError
            return window.values(frame)

        return Filter(echo)


def test_progress_rises_to_one():
    shares = []

    assert np.array_equal(Denoising(Echo(), FRAME).whole(shares.append), FRAME.values())
    assert shares == [512 / 555, 1]


def test_a_region_costs_only_its_own_tiles_and_is_cut_to_the_frame():
    echo = Echo()

    assert np.array_equal(Denoising(echo, FRAME).region(Box(-9, 520, 40, 999)), FRAME.values()[:40, 520:])
    assert Denoising(echo, FRAME).region(Box(400, 0, 500, 9)).size == 0
    assert echo.windows == [Box(0, 480, 320, 576)]


def test_running_out_of_memory_means_smaller_tiles_from_then_on():
    echo, shares = Echo(most_pixels=200 * 200), []

    assert np.array_equal(Denoising(echo, FRAME).whole(shares.append), FRAME.values())
    assert (echo.tile, shares[-1]) == (128, 1)
    echo.windows.clear()
    Denoising(echo, FRAME).whole()
    assert max(box.area for box in echo.windows) <= echo.most_pixels


def test_memory_too_small_for_any_tile_is_an_error():
    with pytest.raises(torch.OutOfMemoryError):
        Denoising(Echo(most_pixels=10), FRAME).whole()


def test_a_model_refuses_a_frame_that_it_is_not_for():
    with pytest.raises(RefusedFile, match=r"x.raf: the bayer model takes only Bayer raws; the linear model suits it"):
        denoise(capture(Scene.drawn(36, 36), Shot(), X_TRANS, name="x.raf"), "bayer")


def test_an_absent_device_is_refused():
    with pytest.raises(RefusedFile, match="cuda:99: no such device"):
        denoise(FRAME, device="cuda:99")


def test_the_noise_of_an_analysis_is_used_and_the_estimate_does_as_well():
    scene, (a, b) = Scene.drawn(128, 128), BAYER.noise(12800)
    frame = capture(scene, Shot(12800))

    told, misled, estimated = (
        psnr(denoise(frame, noise=noise), truth_of(scene))
        for noise in (Noise((a,) * 3, (b,) * 3), Noise((a / 100,) * 3, (b / 100,) * 3), None)
    )

    assert told > misled + 3
    assert estimated > told - 0.3
