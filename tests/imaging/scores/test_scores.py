"""Scores against scikit-image and pytorch-msssim."""

import numpy as np
import pytest
import skimage.data
import torch
from pytorch_msssim import ms_ssim
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from imaging.colour import srgb_curve
from imaging.scores.encoded import score
from imaging.scores.ssim import Scorer, View


def noisy_copy(picture, sigma):
    return (picture + np.random.default_rng(0).normal(0, sigma, picture.shape)).clip(0, 255).astype(np.uint8)


def oracle_ms_ssim(*images):
    return ms_ssim(*(torch.tensor(image).permute(2, 0, 1)[None] for image in images), data_range=1).item()


# Sizes around the tiles' edges, and odd at different levels of the pyramid.
@pytest.mark.parametrize("size", [(161, 161), (192, 256), (193, 267), (202, 511), (397, 266), (512, 512)])
def test_scores_match_the_libraries(size):
    truth = skimage.data.astronaut()[: size[0], : size[1]]
    noisy = noisy_copy(truth, 12)

    scores = score(truth, noisy)

    assert scores.psnr == pytest.approx(peak_signal_noise_ratio(truth, noisy), abs=1e-6)
    ssim = structural_similarity(truth, noisy, channel_axis=2, gaussian_weights=True, use_sample_covariance=False)
    assert scores.ssim == pytest.approx(ssim, abs=1e-5)
    assert scores.ms_ssim == pytest.approx(oracle_ms_ssim(truth / 255, noisy / 255), abs=1e-5)


def test_a_view_is_cropped_converted_and_encoded_before_it_is_scored():
    truth = skimage.data.coffee()
    counts = [image.astype(np.uint16) * 40 for image in (truth, noisy_copy(np.roll(truth, (3, 5), (0, 1)), 9))]
    matrix, scale = np.array([[1.5, -0.4, -0.1], [-0.2, 1.4, -0.2], [0, -0.5, 1.5]]), np.array([2, 1, 1.5]) / 1e4
    views = [View(image, scale, 300, 1, matrix, origin) for image, origin in zip(counts, [(0, 0), (3, 5)], strict=True)]
    crops = counts[0][:-3, :-5], counts[1][3:, 5:]
    developed = [srgb_curve(np.minimum((crop - 300.0) * scale, 1) @ matrix.T) for crop in crops]

    found = Scorer(crops[0].shape[:2]).compare(*views, srgb=True)

    assert found.ms_ssim == pytest.approx(oracle_ms_ssim(*developed), abs=1e-4)


def test_sixteen_bits_score_as_their_eight_bit_twin():
    truth = skimage.data.coffee()
    noisy = noisy_copy(truth, 5)

    assert score(truth.astype(np.uint16) * 257, noisy) == score(truth, noisy)
