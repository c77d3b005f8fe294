"""The paper's recipe against a plain restatement of it in NumPy, SciPy and pytorch-msssim."""

import itertools

import cv2
import numpy as np
import pytest
import scipy.ndimage
import torch
from pytorch_msssim import ms_ssim

from imaging.pairs.analysis import analyze
from imaging.pairs.results import Recipe
from imaging.simulation import XYZ_TO_CAMERA, Insect, Shot, capture
from tests.imaging.pairs.studio import SIZE, codes, pair, reference, scene

EQUATION_1A = [[1.7167, -0.3557, -0.2534], [-0.6667, 1.6165, 0.0158], [0.0176, -0.0428, 0.9422]]


def part(image, dy, dx):
    return image[max(dy, 0) : SIZE[0] + min(dy, 0), max(dx, 0) : SIZE[1] + min(dx, 0)]


def plainly(clean, noisy, near):
    truth, seen = (
        (cv2.demosaicing(frame.counts, cv2.COLOR_BayerRGGB2RGB_EA) - frame.black) / (frame.white - frame.black)
        for frame in (clean, noisy)
    )
    gain = truth.mean() / seen.mean()
    losses = {
        (dy, dx): np.abs(part(truth, dy, dx) - gain * part(seen, -dy, -dx)).mean()
        for dy, dx in itertools.product(*(range(at - 2, at + 3) for at in near))
    }
    dy, dx = min(losses, key=losses.get)
    truth, seen = part(truth, dy, dx), gain * part(seen, -dy, -dx)
    curved = [np.where(image > 0, np.abs(image) ** (1 / 2.2), image) for image in (truth, seen)]
    error = np.abs(curved[0] - curved[1]).sum(axis=2)
    kept = scipy.ndimage.binary_opening(error < min(0.4, np.quantile(error, 0.9999)))
    kept &= part(clean.values(), dy, dx) < 0.99
    matrix = EQUATION_1A @ np.linalg.inv(XYZ_TO_CAMERA)
    score = ms_ssim(*(torch.tensor(image @ matrix.T).permute(2, 0, 1)[None] for image in (truth, seen)), data_range=1)
    return (dy, dx), gain, losses[dy, dx], kept, score.item()


@pytest.mark.parametrize(
    ("shot", "peak"),
    [
        (Shot(400, (0, 0)), 0.6),
        (Shot(6400, (-1, 2), light=0.85, insect=Insect(200, 200)), 1.5),
        (Shot(102400, (37, -58)), 0.6),
    ],
)
def test_figures_and_mask_match_the_plain_recipe(shot, peak):
    clean, noisy = reference("coffee", peak=peak), capture(scene("coffee", peak), shot, seed=2)
    shift, gain, loss, kept, score = plainly(clean.frame, noisy, shot.shift)

    found = analyze(clean, noisy, Recipe.PAPER)

    figures = found.figures
    assert figures.shift == shift == shot.shift
    assert (figures.gain, figures.alignment_loss, figures.kept, figures.ms_ssim) == pytest.approx(
        (gain, loss, kept.mean(), score), rel=1e-4
    )
    assert (part(found.mask > 0, -shift[0], -shift[1]) != kept).mean() < 1e-4


def test_the_paper_discards_a_faultless_high_iso_pair_that_ours_accepts():
    papers = pair("drawn", Shot(102400), recipe=Recipe.PAPER, peak=0.9).figures
    ours = pair("drawn", Shot(102400), peak=0.9).figures

    assert (papers.verdict, codes(papers)[0]) == ("reject", "alignment-loss")
    assert (ours.verdict, ours.passes_paper_limit) == ("accept", False)
    assert ours.alignment_loss == pytest.approx(papers.alignment_loss)
