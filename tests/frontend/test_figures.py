from dataclasses import replace

import pytest

from frontend.figures import explain, kept_percent
from frontend.templatetags.photography import shutter
from imaging.pairs.results import Noise
from tests.conftest import FIGURES


def values(**changes):
    return {figure.name: figure.value for figure in explain(replace(FIGURES, **changes))}


def test_noise_is_the_relative_spread_of_a_count_of_photons():
    # Mid-grey holds 400 electrons here, and Poisson's law spreads them by 20.
    assert values(noise=Noise((1, 0.18 / 400, 1), (0, 0, 0)))["Noise"] == "5.0%"


def test_what_was_not_measured_gets_no_number():
    shown = values(noise=None, ms_ssim=None, ms_ssim_developed=None, shift_measured=False)

    assert shown == {"Kept": "99.8%", "Shift": "Unknown", "Gain": "1.010"}


@pytest.mark.parametrize(("share", "text"), [(1, "100%"), (0.99996, "99.9%"), (0.57, "57%"), (0, "0%")])
def test_only_a_mask_that_keeps_everything_reads_100_percent(share, text):
    assert kept_percent(share) == text


@pytest.mark.parametrize(("seconds", "text"), [(1 / 8000, "1/8000 s"), (0.25, "1/4 s"), (0.4, "0.4 s"), (30, "30 s")])
def test_shutter_speeds_read_as_on_a_camera(seconds, text):
    assert shutter(seconds) == text


@pytest.mark.parametrize(("loss", "words"), [(0.034, "within its limit of 0.035"), (0.036, "above its limit of 0.035")])
def test_the_papers_loss_stands_beside_its_limit(client, make_pair, contributor, loss, words):
    pair = make_pair(contributor, "accepted", figures=replace(FIGURES, alignment_loss=loss))

    assert words in client.get(f"/pairs/{pair.pk}/").text
