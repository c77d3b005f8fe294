"""Saved files, read back by other programs than the ones that wrote them."""

import shutil
import struct
import subprocess
from dataclasses import replace

import cv2
import imagecodecs
import numpy as np
import pytest
import rawpy
import tifffile
from PIL import Image, ImageOps, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from imaging.dng import write_dng
from imaging.errors import RefusedFile
from imaging.saving.files import save
from imaging.saving.linear import as_frame
from imaging.simulation import MARGIN, Scene, Sensor, Shot, capture
from tests.imaging.decoding.raw_files import long, octets, rationals, text, write_raw

SCENE = Scene.drawn(96, 144)
TRUTH = (SCENE.camera_rgb[MARGIN:-MARGIN, MARGIN:-MARGIN] * (SCENE.peak / 65535)).astype(np.float32)
CODES = np.random.default_rng(0).integers(3, 256, (40, 60, 4), np.uint8)


@pytest.fixture
def resave(decoder):
    def resave(original, name, pixels=None):
        frame = decoder.decode(original)
        save(
            original.with_name(name), frame.values() if pixels is None else pixels.copy(), frame.info, original, "Test"
        )
        return original.with_name(name)

    return resave


def simulated_raw(path, orientation):
    frame = capture(SCENE, Shot(), Sensor("GBRG"))
    write_dng(path, replace(frame, info=replace(frame.info, orientation=orientation)))
    return path


def assert_alike(first, second, levels):
    assert first.shape == second.shape
    assert first.mean(axis=(0, 1)) == pytest.approx(second.mean(axis=(0, 1)), abs=0.6)
    assert np.abs(cv2.blur(first.astype(np.float32) - second, (9, 9))).mean() < levels


@pytest.mark.parametrize("orientation", [1, 6, 8])
def test_rawpy_develops_the_dng_as_it_does_the_original(resave, tmp_path, orientation):
    original = simulated_raw(tmp_path / "in.dng", orientation)

    def developed(path):
        with rawpy.imread(str(path)) as raw:
            return raw.postprocess(use_camera_wb=True, no_auto_bright=True, adjust_maximum_thr=0)

    assert_alike(developed(resave(original, "out.dng", TRUTH)), developed(original), 1)


@pytest.mark.skipif(not shutil.which("darktable-cli"), reason="darktable is not installed")
def test_darktable_develops_the_dng_as_it_does_the_original(resave, tmp_path):
    original = simulated_raw(tmp_path / "in.dng", 6)

    def developed(path):
        options = ["--configdir", tmp_path, "--cachedir", tmp_path, "--conf", "plugins/darkroom/workflow=none"]
        subprocess.run(["darktable-cli", path, path.with_suffix(".png"), "--core", *options], check=True)
        return cv2.imread(str(path.with_suffix(".png")))

    assert_alike(
        developed(resave(original, "out.dng", TRUTH)), developed(original), 2.5
    )  # it moves a mosaic by a pixel


def test_a_dng_keeps_the_lens_the_exposure_and_its_own_profile(resave, tmp_path):
    original, second_matrix = tmp_path / "in.dng", rationals(np.eye(3), "2i")
    tags = {"Make": text("NIKON CORPORATION"), "FocalLength": rationals([35]), "ExposureTime": rationals([0.004])}
    tags |= {
        "ColorMatrix2": second_matrix,
        "BaselineExposure": rationals([0.5], "2i"),
        "DefaultCropSize": long(130, 90),
    }
    write_raw(original, capture(SCENE, Shot()).counts, tag_c630=rationals([24, 70, 2.8, 2.8]), **tags)

    with tifffile.TiffFile(resave(original, "out.dng", TRUTH)) as file:
        saved = {tag.name: tag.value for tag in file.pages[0].tags}

    assert saved["PhotometricInterpretation"] == tifffile.PHOTOMETRIC.LINEAR_RAW
    assert (saved["Make"], saved["DefaultCropSize"]) == ("NIKON CORPORATION", (130, 90))
    assert (saved["ExifTag"]["FocalLength"], saved["ExifTag"]["ExposureTime"]) == ((350000, 10000), (1, 250))
    assert (saved["BaselineExposure"], list(saved["ColorMatrix2"])) == ((5000, 10000), second_matrix[2])
    assert saved["LensInfo"][:2] == (240000, 10000)


def test_a_phones_lens_shading_is_applied(resave, decoder, tmp_path):
    opcodes = struct.pack(">I", 4)
    for (top, left), right_gain in zip(np.ndindex(2, 2), (2, 1.4, 1.6, 1), strict=True):
        gain_map = struct.pack(">10I4dI4f", top, left, 96, 144, 0, 1, 2, 2, 2, 2, 1, 1, 0, 0, 1, *[1, right_gain] * 2)
        opcodes += struct.pack(">4I", 9, 0x01030000, 1, len(gain_map)) + gain_map
    write_raw(tmp_path / "in.dng", capture(SCENE, Shot()).counts, OpcodeList2=octets(*opcodes))

    saved = decoder.decode(resave(tmp_path / "in.dng", "out.dng", np.full_like(TRUTH, 0.2))).values()

    assert saved[50, 0] == pytest.approx([0.2, 0.2, 0.2], abs=0.002)
    assert saved[50, -1] == pytest.approx([0.4, 0.3, 0.2], abs=0.002)


def test_noise_left_in_the_shadows_does_not_lift_them():
    pixels = np.random.default_rng(0).normal((0.0005, 0.002, 0.001), 0.003, (600, 80, 3)).astype(np.float32)

    saved = as_frame(pixels, capture(SCENE, Shot()).info).values()

    assert saved.mean(axis=(0, 1)) == pytest.approx((0.0005, 0.002, 0.001), abs=0.00005)


@pytest.mark.parametrize("name", ["out.png", "out.TIFF", "out.jpg"])
def test_a_raw_becomes_an_upright_srgb_picture(resave, tmp_path, name):
    level = Image.open(resave(simulated_raw(tmp_path / "level.dng", 1), "level.png", TRUTH))

    turned = Image.open(resave(simulated_raw(tmp_path / "turned.dng", 6), name, TRUTH))

    assert b"RGB " in turned.info["icc_profile"]
    assert_alike(np.array(ImageOps.exif_transpose(turned)), np.rot90(np.array(level), -1), 1)


@pytest.mark.parametrize("name", ["out.png", "out.tif", "out.jpg"])
def test_a_picture_keeps_its_values_profile_orientation_and_tags(resave, tmp_path, name):
    exif, profile = Image.Exif(), imagecodecs.cms_profile("adobergb")
    exif[Base.Orientation], exif[Base.Artist] = 6, "<b>Ann</b>"
    exif.get_ifd(IFD.Exif)[Base.LensModel] = "FE 35mm F1.8"
    exif.get_ifd(IFD.GPSInfo)[GPS.GPSLatitudeRef] = "N"
    Image.fromarray(cv2.blur(CODES[..., :3], (3, 3))).save(tmp_path / "in.jpg", exif=exif, icc_profile=profile)

    saved = Image.open(resave(tmp_path / "in.jpg", name))

    tags = saved.getexif()
    assert (saved.info["icc_profile"], tags[Base.Orientation], tags[Base.Artist]) == (profile, 6, "<b>Ann</b>")
    assert tags.get_ifd(IFD.Exif)[Base.LensModel] == "FE 35mm F1.8"
    assert tags.get_ifd(IFD.GPSInfo)[GPS.GPSLatitudeRef] == "N"
    upright = [np.array(ImageOps.exif_transpose(image)) for image in (saved, Image.open(tmp_path / "in.jpg"))]
    assert_alike(*upright, 0.6)


@pytest.mark.parametrize("codes", [CODES[..., 0], CODES[..., :2], CODES[..., :3], CODES, CODES.astype(np.uint16) * 257])
def test_a_png_comes_back_with_its_depth_and_channels(resave, tmp_path, codes):
    (tmp_path / "in.png").write_bytes(imagecodecs.png_encode(np.ascontiguousarray(codes)))

    saved = imagecodecs.png_decode(resave(tmp_path / "in.png", "out.png").read_bytes())

    assert (saved.shape, saved.dtype) == (codes.shape, codes.dtype)
    assert np.abs(saved.astype(int) - codes).max() <= (0 if codes.dtype == np.uint8 else 7)


def test_libpng_accepts_a_pngs_profile(resave, tmp_path):
    profile = imagecodecs.cms_profile("adobergb")
    Image.fromarray(CODES[..., :3]).save(tmp_path / "in.jpg", icc_profile=profile)

    _, kinds, blocks = cv2.imreadWithMetadata(str(resave(tmp_path / "in.jpg", "out.png")), cv2.IMREAD_UNCHANGED)

    assert {kind: block.tobytes() for kind, block in zip(kinds, blocks, strict=True)}[
        cv2.IMAGE_METADATA_ICCP
    ] == profile


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("channels", [2, 4])
def test_a_tiff_keeps_its_alpha(resave, tmp_path, channels, planar):
    codes = CODES[..., :channels]
    layout = {
        "photometric": "rgb" if channels == 4 else "minisblack",
        "planarconfig": "separate" if planar else "contig",
    }
    stored = np.moveaxis(codes, 2, 0) if planar else codes
    tifffile.imwrite(tmp_path / "in.tif", stored, extrasamples=["unassalpha"], metadata=None, **layout)

    assert np.array_equal(np.rint(tifffile.imread(resave(tmp_path / "in.tif", "out.tif")) / 257), codes)


def test_colours_that_were_multiplied_by_alpha_are_not_darkened(resave, tmp_path):
    codes = np.full((40, 60, 4), (40, 30, 20, 51), np.uint8)
    tifffile.imwrite(tmp_path / "in.tif", codes, photometric="rgb", extrasamples=["assocalpha"])

    assert Image.open(resave(tmp_path / "in.tif", "out.png")).getpixel((9, 9)) == (200, 150, 100, 51)


@pytest.mark.parametrize("flavour", [{}, {"imagej": True}, {"ome": True}])
def test_a_stacks_description_of_its_layout_is_left_behind(resave, tmp_path, flavour):
    tifffile.imwrite(tmp_path / "in.tif", np.stack([CODES[..., :3]] * 2), photometric="rgb", **flavour)

    with tifffile.TiffFile(resave(tmp_path / "in.tif", "out.tif")) as file:
        assert (file.asarray().shape, file.pages[0].description) == ((40, 60, 3), "")


def test_a_caption_is_kept(resave, tmp_path):
    tifffile.imwrite(tmp_path / "in.tif", CODES[..., :3], description="The shape of a wave", metadata=None)

    assert Image.open(resave(tmp_path / "in.tif", "out.jpg")).getexif()[Base.ImageDescription] == "The shape of a wave"


@pytest.mark.parametrize("marked_by", ["gamma", "camera flag"])
def test_a_colour_space_stated_without_a_profile_is_kept(resave, decoder, tmp_path, marked_by):
    chunks, exif = PngImagePlugin.PngInfo(), Image.Exif()
    chunks.add(b"gAMA", struct.pack(">I", 100_000))
    exif.get_ifd(IFD.Exif)[Base.ColorSpace] = 2
    original = tmp_path / ("in.png" if marked_by == "gamma" else "in.jpg")
    Image.fromarray(CODES[..., :3]).save(original, **{"pnginfo": chunks} if marked_by == "gamma" else {"exif": exif})

    before, after = decoder.decode(original), decoder.decode(resave(original, "out.tif"))

    assert np.abs(after.values() - before.values()).max() < 0.002
    assert np.allclose(after.info.xyz_to_camera, before.info.xyz_to_camera, atol=0.01)


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(resave, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    original = simulated_raw(tmp_path / "in.dng", 1)
    (tmp_path / "out.dng").write_text("earlier")
    monkeypatch.setattr("os.fsync", full)

    with pytest.raises(RefusedFile, match=r"out\.dng: cannot be written: no space left"):
        resave(original, "out.dng", TRUTH)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.dng", "out.dng"]
    assert (tmp_path / "out.dng").read_text() == "earlier"
