"""Files from real cameras, against ExifTool's reading of them and LibRaw's own development."""

import cv2
import numpy as np
import pytest
import rawpy

from imaging import colour
from imaging.decoding.containers import identify
from imaging.decoding.exif import read_exif
from imaging.development import Development, render
from tests.shared_data import shared

# As ExifTool prints them; it finds no levels in the CRW, KDC and NEF, nor the KDC's ISO: those are LibRaw's.
RAWS = {
    "canon-6d.dng": ("Canon EOS 6D", 1000, 1 / 60, None, {0}, 65535),  # 255 before its linearisation table
    "colorchart.dng": ("Canon EOS Kiss X4", None, None, "RGGB", {2056}, 15000),
    "imagemeta.crw": ("Canon EOS D30", 100, 5, "RGGB", {127, 128}, 4095),
    "imx296.dng": ("Raspberry Pi imx296", 100, 1 / 100, "BGGR", {60}, 1023),
    "kodak-dc50.kdc": ("Kodak Digital Science DC50 Zoom Camera", 84, 1 / 230, "GRBG", {0}, 16383),
    "nikon-d1.nef": ("Nikon D1", 200, 1 / 250, "BGGR", {0}, 3827),  # ISO in a maker note; the linear maximum
    "twelvemonkeys.dng": ("Blackmagic Pocket Cinema Camera", None, None, "GBRG", {256}, 51080),
}


@pytest.mark.parametrize("name", RAWS)
def test_what_a_raw_says(decoder, name):
    camera, iso, exposure, cfa, black, white = RAWS[name]
    info = decoder.inspect(shared(f"data/raw/{name}"))
    assert (info.camera, info.iso, info.cfa, set(info.black), info.white) == (camera, iso, cfa, black, white)
    assert info.exposure_s == (exposure and pytest.approx(exposure, rel=0.01))


@pytest.mark.parametrize("name", RAWS)
def test_colours_agree_with_libraw_s_development(decoder, name):
    path = shared(f"data/raw/{name}")
    frame = decoder.decode(path)
    ours = colour.srgb_to_linear(render(frame, Development.of(frame), longest_side=400) / 255)
    with rawpy.imread(str(path)) as raw:
        theirs = raw.postprocess(half_size=True, use_camera_wb=True, user_flip=0, gamma=(1, 1), output_bps=16) / 65535
    ours, theirs = (cv2.resize(image, (30, 20), interpolation=cv2.INTER_AREA) for image in (ours, theirs))

    ours, theirs = (image / image.sum(axis=-1, keepdims=True) for image in (ours + 1e-4, theirs + 1e-4))
    tolerance = 0.07 if name == "imagemeta.crw" else 0.01  # that file leaves its white balance to be estimated
    assert np.median(np.abs(ours - theirs).max(axis=-1)) < tolerance


def test_the_cmyg_camera_is_refused_by_name(refusal):
    assert "CMYG" in refusal(shared("data/raw/canon-g1.crw"))


@pytest.mark.parametrize(
    "name", ["adobe.dng", "canon.cr2", "canon.cr3", "canon.crw", "fujifilm.raf", "nikon.nef", "panasonic.rw2"]
)
def test_damaged_files_are_refused_as_incomplete(refusal, name):
    assert refusal(shared(f"data/damaged/{name}")).startswith("the file is incomplete or damaged")


@pytest.mark.parametrize("name", RAWS)
def test_a_real_raw_cut_short_is_refused(refusal, tmp_path, name):
    whole = shared(f"data/raw/{name}").read_bytes()
    for share in (0.001, 0.1, 0.5, 0.9):
        (tmp_path / name).write_bytes(whole[: int(share * len(whole))])
        assert "incomplete" in refusal(tmp_path / name), share


def test_an_rw2_is_cut_if_filler_changes_its_pixels(decoder, refusal, tmp_path):
    header = shared("data/damaged/panasonic.rw2").read_bytes()
    (tmp_path / "a.rw2").write_bytes(header + bytes(20_000_000))
    assert decoder.inspect(tmp_path / "a.rw2").camera == "Panasonic DMC-LX3"
    (tmp_path / "a.rw2").write_bytes(header + bytes(5_000_000))
    assert "incomplete" in refusal(tmp_path / "a.rw2")


@pytest.mark.parametrize(
    ("name", "camera", "iso"),
    [
        ("canon.cr2", "Canon EOS 350D DIGITAL", 400),
        ("canon.cr3", "Canon EOS M50", 12800),
        ("fujifilm.raf", "Fujifilm FinePix S5Pro", 100),
        ("panasonic.rw2", "Panasonic DMC-LX3", 80),
    ],
)
def test_exif_of_formats_whose_only_samples_lack_pixels(name, camera, iso):
    with shared(f"data/damaged/{name}").open("rb") as file:
        shot = read_exif(identify(file))
    assert (shot.camera, shot.iso) == (camera, iso)
