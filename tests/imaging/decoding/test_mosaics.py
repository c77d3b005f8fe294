"""Pixels, filter patterns and black levels."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import rawpy
import tifffile

from imaging import colour
from imaging.dng import write_dng
from imaging.info import Kind
from imaging.simulation import X_TRANS as X_TRANS_SENSOR
from imaging.simulation import Scene, Sensor, Shot, capture
from tests.imaging.decoding.raw_files import (
    BLACK,
    MATRIX,
    RGGB,
    WHITE,
    X_TRANS,
    long,
    octets,
    rationals,
    short,
    speckle,
    text,
    tiled,
    write_arw,
    write_raf,
    write_raw,
)
from tests.shared_data import shared

SCENE = Scene.drawn(100, 130)
SENSORS = [Sensor(order) for order in ("RGGB", "BGGR", "GRBG", "GBRG")]
SENSORS += [Sensor("X-Trans", phase) for phase in np.ndindex(6, 6)]


def painted(pattern, shape):
    """A mosaic whose counts tell each site's colour."""
    return (1000 * (1 + tiled(pattern, shape))).astype(np.uint16)


def assert_pattern_fits_pixels(frame):
    np.testing.assert_array_equal(frame.counts // 1000, 1 + tiled(frame.info.pattern, frame.counts.shape))


@pytest.mark.parametrize("sensor", SENSORS, ids=lambda sensor: f"{sensor.cfa}{sensor.phase}")
def test_a_written_frame_comes_back_as_it_was(decoder, tmp_path, sensor):
    written = capture(SCENE, Shot(iso=102400), sensor, name="frame.dng")
    write_dng(tmp_path / "frame.dng", written)

    frame = decoder.decode(tmp_path / "frame.dng")

    np.testing.assert_array_equal(frame.counts, written.counts)
    assert frame.counts.flags.c_contiguous
    assert (frame.black, frame.white) == (sensor.black, sensor.white)
    assert frame.values().min() < 0
    np.testing.assert_allclose(frame.info.xyz_to_camera, written.info.xyz_to_camera, atol=1e-6)
    np.testing.assert_allclose(frame.info.neutral, written.info.neutral, atol=1e-5)
    inexact = {name: getattr(written.info, name) for name in ("xyz_to_camera", "neutral", "decoder")}
    assert replace(frame.info, **inexact) == written.info
    assert decoder.inspect(tmp_path / "frame.dng") == frame.info


@pytest.mark.parametrize("cfa", ["GBRG", "XTRANS"])
def test_the_outside_simulator_s_files(decoder, tmp_path, cfa):
    tool = [sys.executable, shared("tools/simulate.py"), "bracket", tmp_path, "--size", "120x180", "--cfa", cfa]
    subprocess.run(tool, check=True)
    for shot in json.loads((tmp_path / "truth.json").read_text()):
        info = decoder.inspect(tmp_path / shot["name"])
        assert (info.iso, info.exposure_s) == (shot["iso"], pytest.approx(50 / shot["iso"]))
        assert (info.camera, info.cfa) == (f"Simulated Sensor {cfa}", cfa.replace("XTRANS", "X-Trans"))
        assert (info.width, info.height, set(info.black), info.white) == (180, 120, {512}, 16383)


@pytest.mark.parametrize("make", ["Test", "FUJIFILM"])
@pytest.mark.parametrize("pattern", [RGGB, X_TRANS], ids=["Bayer", "X-Trans"])
@pytest.mark.parametrize(("top", "left"), [(0, 0), (1, 0), (2, 5), (3, 3), (6, 12), (7, 4)])
def test_pixels_and_pattern_come_from_the_same_visible_area(decoder, tmp_path, pattern, top, left, make):
    pixels = np.pad(painted(pattern, (96, 120)), ((top, 4), (left, 8)))
    area = long(top, left, top + 96, left + 120)

    frame = decoder.decode(write_raw(tmp_path / "a.dng", pixels, pattern, ActiveArea=area, Make=text(make)))

    assert_pattern_fits_pixels(frame)
    assert 90 < frame.info.height <= 96
    assert 114 < frame.info.width <= 120


@pytest.mark.parametrize(
    ("pattern", "levels"),
    [
        (RGGB, [[500, 520], [540, 560]]),
        (RGGB, [[511.5]]),
        (RGGB, 500 + 5 * np.arange(16).reshape(4, 4)),
        (X_TRANS, 1000 + np.arange(36).reshape(6, 6)),
    ],
    ids=["by channel", "fractional", "4x4", "6x6"],
)
@pytest.mark.parametrize("corner", [0, 1])
def test_black_is_applied_per_site(decoder, tmp_path, pattern, levels, corner):
    pixels = speckle() - 300
    tags = {"BlackLevel": rationals(levels), "BlackLevelRepeatDim": short(*np.shape(levels))}
    area = long(corner, corner, 96 + corner, 120 + corner)

    frame = decoder.decode(write_raw(tmp_path / "a.dng", np.pad(pixels, (corner, 0)), pattern, ActiveArea=area, **tags))

    black = tiled(levels, pixels.shape)
    truth = ((pixels - black) / (WHITE - black))[-frame.info.height :, -frame.info.width :]
    np.testing.assert_allclose(frame.values(), truth, atol=0.2 / WHITE)
    assert set(frame.info.black) == set(np.ravel(levels))


def test_black_may_vary_by_row_and_column(decoder, tmp_path):
    pixels, by_row, by_column = speckle(), np.linspace(-8, 8, 96), np.linspace(0, 20, 120)
    tags = {"BlackLevelDeltaV": rationals(by_row, "2i"), "BlackLevelDeltaH": rationals(by_column, "2i")}

    frame = decoder.decode(write_raw(tmp_path / "a.dng", pixels, **tags))

    black = BLACK + by_row[:, None] + by_column
    np.testing.assert_allclose(frame.values(), (pixels - black) / (WHITE - black), atol=0.2 / WHITE)


@pytest.mark.parametrize("layout", [{"byteorder": ">"}, {"rowsperstrip": 8}, {"tile": (32, 48), "compression": "jpeg"}])
def test_the_layout_of_a_dng_does_not_matter(decoder, tmp_path, layout):
    if "compression" in layout:
        layout = layout | {"compressionargs": {"lossless": True, "bitspersample": 16}, "bitspersample": 16}
    frame = decoder.decode(write_raw(tmp_path / "a.dng", speckle(), layout=layout))
    np.testing.assert_array_equal(frame.counts, speckle())


def test_a_linear_dng_is_rgb_and_not_sensor_data(decoder, tmp_path):
    pixels = np.dstack([speckle(seed=seed) for seed in range(3)])
    levels = {"BlackLevel": short(100, 200, 300), "WhiteLevel": short(WHITE, WHITE, WHITE)}

    frame = decoder.decode(write_raw(tmp_path / "a.dng", pixels, None, **levels))

    assert (frame.info.kind, frame.info.cfa, frame.info.black) == (Kind.LINEAR, None, (100, 200, 300))
    black = np.array([100, 200, 300])
    np.testing.assert_allclose(frame.values(), (pixels - black) / (WHITE - black), atol=0.2 / WHITE)


def test_a_linear_frame_is_written_with_black_at_zero(decoder, tmp_path):
    pixels = np.dstack([speckle(seed=seed) for seed in range(3)])
    original = decoder.decode(write_raw(tmp_path / "a.dng", pixels, None, BlackLevel=short(BLACK, BLACK, BLACK)))
    write_dng(tmp_path / "b.dng", original)

    frame = decoder.decode(tmp_path / "b.dng")

    assert (frame.info.kind, frame.black) == (Kind.LINEAR, 0)
    np.testing.assert_allclose(frame.values(), original.values(), atol=1e-5)


def test_a_monochrome_sensor_is_grey(decoder, tmp_path):
    frame = decoder.decode(write_raw(tmp_path / "a.dng", speckle(), None, ColorMatrix1=None))
    np.testing.assert_array_equal(frame.counts, np.dstack([speckle()] * 3))
    assert frame.info.kind is Kind.LINEAR


def test_a_cmyg_sensor_is_refused_by_name(refusal, tmp_path):
    tags = {"CFAPlaneColor": octets(1, 4, 3, 5), "ColorMatrix1": rationals([*MATRIX, [0.3, 0.3, 0.3]], "2i")}
    assert "CMYG" in refusal(write_raw(tmp_path / "a.dng", speckle(), [[1, 4], [3, 5]], **tags))


def test_a_quad_bayer_mosaic_is_refused(refusal, tmp_path):
    pattern = np.kron(RGGB, np.ones((2, 2), int))
    assert "only Bayer and X-Trans" in refusal(write_raw(tmp_path / "a.dng", speckle(), pattern))


def test_nikon_s_high_efficiency_is_refused_with_advice(refusal, tmp_path):
    pixels = speckle()
    pixels[0, :2] = np.frombuffer(b"\xff\x10\xff\x50", "<u2")  # how its JPEG XS stream starts
    path = write_arw(tmp_path / "a.nef", pixels, "NIKON Z 8", Make=text("NIKON CORPORATION"))
    assert "shoot lossless" in refusal(path)


def test_sony_s_tile_padding_is_left_out(decoder, tmp_path):
    pixels = np.pad(painted(RGGB, (400, 600)), ((0, 112), (0, 424)))
    iso = {"ISOSpeedRatings": short(65535), "RecommendedExposureIndex": long(204800)}

    frame = decoder.decode(write_arw(tmp_path / "a.arw", pixels, "ILCE-7C", tag_7038=long(600, 400), **iso))

    assert (frame.info.width, frame.info.height, frame.info.camera) == (600, 400, "Sony ILCE-7C")
    assert frame.info.iso == 204800
    assert_pattern_fits_pixels(frame)
    np.testing.assert_allclose(frame.info.xyz_to_camera, MATRIX, atol=1e-4)  # from LibRaw's table of cameras


def test_a_lossy_compressed_arw_decodes_as_libraw_has_it(decoder, tmp_path):
    blocks = np.random.default_rng(0).integers(0, 256, (96, 128), np.uint8)  # any 16 bytes are 16 pixels
    path = write_arw(tmp_path / "a.arw", blocks, "ILCE-7C", tag_7010=short(8000, 10400, 12900, 14100))
    with tifffile.TiffFile(path, mode="r+") as tiff:
        for tag, value in {"Compression": 32767, "BitsPerSample": 12}.items():
            tiff.pages[0].tags[tag].overwrite(value)

    frame = decoder.decode(path)

    with rawpy.imread(str(path)) as raw:
        np.testing.assert_array_equal(frame.counts, raw.raw_image_visible)
    assert (frame.info.cfa, frame.black, frame.counts.max() > 4095) == ("RGGB", BLACK, True)


@pytest.mark.parametrize("margins", [(0, 0), (6, 12), (4, 8)])
def test_a_raf_s_pattern_and_black_follow_its_margins(decoder, tmp_path, margins):
    black = 1020 + np.arange(36).reshape(6, 6)
    signal = painted(X_TRANS, (240, 360))
    path = write_raf(tmp_path / "a.raf", signal + tiled(black, signal.shape), margins=margins, black=black, iso=200)

    frame = decoder.decode(path)

    assert (frame.info.camera, frame.info.iso, frame.info.cfa) == ("Fujifilm X-T2", 200, "X-Trans")
    truth = painted(frame.info.pattern, frame.counts.shape) / (WHITE - tiled(black, frame.counts.shape))
    np.testing.assert_allclose(frame.values(), truth, atol=0.2 / WHITE)


@pytest.mark.parametrize(("phase", "size"), [((0, 0), (520, 530)), ((1, 4), (100, 130)), ((5, 2), (100, 130))])
def test_markesteijn_is_on_the_counts_scale(decoder, tmp_path, phase, size):
    sensor, scene = replace(X_TRANS_SENSOR, phase=phase), Scene.drawn(*size)
    write_dng(tmp_path / "a.dng", capture(scene, Shot(), sensor))

    frame = decoder.decode(tmp_path / "a.dng", markesteijn=True)

    truth = scene.camera_rgb[144:-144, 144:-144] * (scene.peak / 65535)
    error = ((frame.markesteijn - frame.black) / (frame.white - frame.black) - truth)[8:-8, 8:-8]
    assert np.abs(error.mean(axis=(0, 1))).max() < 3e-4
    assert np.abs(error).mean() < 0.003


def test_markesteijn_keeps_noise_below_black(decoder, tmp_path):
    write_dng(tmp_path / "a.dng", capture(SCENE, Shot(iso=25600, light=0), X_TRANS_SENSOR))
    frame = decoder.decode(tmp_path / "a.dng", markesteijn=True)
    assert (frame.markesteijn < frame.black).mean() > 0.4


def test_a_decoded_grey_is_grey_in_rec2020(decoder, tmp_path):
    counts = BLACK + (WHITE - BLACK) * 0.5 * np.array([0.4020, 1.0739, 0.7973])
    frame = decoder.decode(write_raw(tmp_path / "a.dng", np.rint(counts).astype(np.uint16)[tiled(RGGB, (96, 120))]))
    np.testing.assert_allclose(colour.linear_rec2020(frame), 0.5, atol=5e-4)
