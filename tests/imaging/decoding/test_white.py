"""Where a frame clips, and that finding it out never passes for gain."""

import numpy as np
import pytest

from imaging.frame import share_white
from imaging.simulation import BAYER, X_TRANS, Scene, Shot, capture, true_signal
from tests.imaging.decoding.raw_files import BLACK, WHITE, rationals, short, write_raw

CLIP = 14600  # a Canon 7D's share of the stated range
SCENE = Scene.drawn(300, 400)


@pytest.fixture
def decode(decoder, tmp_path):
    def write_and_decode(counts, sensor=BAYER, **tags):
        return decoder.decode(write_raw(tmp_path / "a.dng", counts.astype(np.uint16), sensor.pattern, **tags))

    return write_and_decode


def exposed(light, iso=100, sensor=BAYER, scene=SCENE):
    return capture(scene, Shot(iso, light=light), sensor).counts


@pytest.mark.parametrize("sensor", [BAYER, X_TRANS], ids=["Bayer", "X-Trans"])
@pytest.mark.parametrize("iso", [100, 6400, 102400])
@pytest.mark.parametrize("clip", [10000, CLIP, 15400, WHITE])
def test_white_is_where_the_histogram_piles_up(decode, sensor, iso, clip):
    assert decode(exposed(2.5, iso, sensor).clip(max=clip), sensor).info.white == clip


def test_scattered_clipping_and_hot_pixels(decode):
    rng = np.random.default_rng(0)
    counts = np.minimum(exposed(2.5), np.rint(rng.normal(CLIP, 2, SCENE.shape)))
    counts[10:60:10, 11] = WHITE
    assert decode(counts).info.white == pytest.approx(CLIP, abs=2)


@pytest.mark.parametrize("iso", [100, 800, 25600])
@pytest.mark.parametrize("side", [12, 40, 300])
@pytest.mark.parametrize("peak", [0.55, 0.8, 0.95])
def test_a_flat_bright_patch_is_not_clipping(decode, iso, side, peak):
    photo = np.random.default_rng(0).integers(0, 150, (300, 400), np.uint8)
    photo[:side, :side] = 255
    assert decode(exposed(1, iso, scene=Scene.from_photo(photo, 300, 400, peak))).info.white == WHITE


def test_a_flat_bright_patch_without_noise_is_not_clipping(decode):
    photo = np.random.default_rng(0).integers(0, 200, (300, 400), np.uint8)
    photo[:100] = 255
    signal = true_signal(Scene.from_photo(photo, 300, 400, 0.8), Shot())
    assert decode(np.rint(BLACK + (WHITE - BLACK) * signal)).info.white == WHITE


@pytest.mark.parametrize("black", [short(BLACK), rationals([510, 512, 512, 514])], ids=["one black", "by site"])
@pytest.mark.parametrize("clipped_is_clean", [True, False])
@pytest.mark.parametrize("clip", [CLIP, 12000])
def test_a_pile_up_in_one_frame_alone_does_not_bend_gain(decode, black, clipped_is_clean, clip):
    tags = {"BlackLevel": black, "BlackLevelRepeatDim": short(*[1 if black[1] == 1 else 2] * 2)}
    bright, dim = (decode(exposed(light).clip(max=clip), **tags) for light in (2.0, 1.0))
    assert (bright.info.white, dim.info.white) == (clip, WHITE)

    if clipped_is_clean:
        kept, dim = share_white(bright, dim)
    else:
        dim, kept = share_white(dim, bright)

    assert kept is bright
    unclipped = true_signal(SCENE, Shot()) < 0.3
    assert bright.values()[unclipped].mean() / dim.values()[unclipped].mean() == pytest.approx(2, rel=1e-3)


def test_an_extended_low_iso_keeps_its_own_lower_white(decode):
    clean, noisy = decode(exposed(2.5).clip(max=11000)), decode(exposed(2.5, 6400))
    assert [frame.white for frame in share_white(clean, noisy)] == [11000, WHITE]


def test_a_dark_frame_does_not_take_the_white_of_another_bit_depth(decode):
    twelve_bit = decode(exposed(0.2) // 4, BlackLevel=short(BLACK // 4), WhiteLevel=short(4095))
    assert [frame.white for frame in share_white(twelve_bit, decode(exposed(0.2)))] == [4095, WHITE]
