"""JPEG, PNG and TIFF, as people really save them."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, PngImagePlugin
from skimage.color import rgb2xyz

from imaging import colour
from imaging.errors import RefusedFile
from imaging.info import Kind
from tests.imaging.decoding.raw_files import speckle, write_raw

DEEP = np.random.default_rng(0).integers(0, 65536, (48, 64, 3), np.uint16)
CODES = (DEEP >> 8).astype(np.uint8)
PICTURE = Image.fromarray(CODES)


def exif_of(tags):
    exif = Image.Exif()
    exif.update(tags)
    return exif


def xyz_of(frame):
    return frame.values() @ np.linalg.inv(frame.info.xyz_to_camera).T


@pytest.mark.parametrize(
    ("kind", "mode", "options"),
    [
        *[("png", mode, {}) for mode in ("RGB", "RGBA", "L", "LA", "P", "1")],
        ("png", "P", {"transparency": 3}),
        ("png", "P", {"bits": 4}),
        ("png", "L", {"transparency": 3}),
        *[("tiff", mode, {}) for mode in ("RGB", "RGBA", "L", "LA", "P", "1")],
        *[("tiff", "RGB", {"compression": name}) for name in ("tiff_lzw", "tiff_adobe_deflate", "packbits", "jpeg")],
        ("tiff", "RGB", {"save_all": True, "append_images": [PICTURE.rotate(180)]}),
        ("tiff", "RGB", {"exif": exif_of({271: "Canon", 272: "Canon EOS 7D"})}),
        ("jpeg", "RGB", {}),
        ("jpeg", "L", {}),
        ("jpeg", "RGB", {"progressive": True}),
        ("jpeg", "RGB", {"subsampling": 0, "keep_rgb": True}),
        ("mpo", "RGB", {"save_all": True, "append_images": [PICTURE.rotate(180)]}),
    ],
)
@pytest.mark.filterwarnings("ignore:Palette images")
def test_each_way_of_saving_gives_the_picture(decoder, tmp_path, kind, mode, options):
    path = tmp_path / "picture"
    (PICTURE.quantize(16) if mode == "P" else PICTURE.convert(mode)).save(path, kind, **options)
    with Image.open(path) as saved:
        truth = np.asarray(saved.convert("RGB"))

    frame = decoder.decode(path)

    np.testing.assert_array_equal(decoder.read_encoded(path), truth)
    np.testing.assert_allclose(xyz_of(frame), rgb2xyz(truth), atol=5e-4)
    assert (frame.info.kind, frame.info.cfa, frame.info.width, frame.info.height) == (Kind.DEVELOPED, None, 64, 48)
    assert decoder.inspect(path) == frame.info
    assert frame.info.white == 255


@pytest.mark.parametrize(
    "write",
    [
        lambda path: path.write_bytes(imagecodecs.png_encode(DEEP)),
        lambda path: path.write_bytes(imagecodecs.png_encode(np.dstack([DEEP, DEEP[..., 0]]))),
        lambda path: tifffile.imwrite(path, DEEP, byteorder=">"),
        lambda path: tifffile.imwrite(path, DEEP, bigtiff=True, tile=(32, 32), compression="zlib", predictor=True),
        lambda path: tifffile.imwrite(path, np.moveaxis(DEEP, -1, 0), photometric="rgb", planarconfig="separate"),
    ],
    ids=["PNG", "PNG with alpha", "big-endian", "tiled BigTIFF", "planar"],
)
def test_sixteen_bits_are_all_kept(decoder, tmp_path, write):
    write(tmp_path / "deep")
    np.testing.assert_array_equal(decoder.read_encoded(tmp_path / "deep"), DEEP)
    assert decoder.inspect(tmp_path / "deep").white == 65535
    np.testing.assert_allclose(xyz_of(decoder.decode(tmp_path / "deep")), rgb2xyz(DEEP), atol=5e-4)


@pytest.mark.parametrize("kind", ["jpeg", "png", "tiff"])
def test_exif_is_read_and_orientation_is_left_to_display(decoder, tmp_path, kind):
    shot = {271: "NIKON CORPORATION", 272: "NIKON D800", 274: 6, 0x8769: {0x8827: 3200, 0x829A: 0.25}}
    PICTURE.save(tmp_path / "a", kind, exif=exif_of(shot).tobytes())
    info = decoder.inspect(tmp_path / "a")
    assert (info.camera, info.iso, info.exposure_s, info.orientation, info.width) == ("Nikon D800", 3200, 0.25, 6, 64)


@pytest.mark.parametrize("kind", ["jpeg", "png", "tiff"])
def test_trailing_bytes_change_nothing(decoder, tmp_path, kind):
    PICTURE.save(tmp_path / "plain", kind, exif=exif_of({272: "Phone"}))
    (tmp_path / "longer").write_bytes((tmp_path / "plain").read_bytes() + b"\0\0\0\x18ftypmp42" + bytes(range(256)))
    plain, longer = (decoder.decode(tmp_path / name, name="same") for name in ("plain", "longer"))
    np.testing.assert_array_equal(longer.counts, plain.counts)
    assert longer.info == plain.info


def test_broken_exif_does_not_cost_the_pixels(decoder, tmp_path):
    PICTURE.save(tmp_path / "a.jpg", exif=b"Exif\0\0II*\0\xff\xff\xff\x7f" + bytes(40))
    assert decoder.decode(tmp_path / "a.jpg").info.camera is None


@pytest.mark.parametrize("kind", ["png", "tiff"])
def test_an_srgb_profile_equals_none(decoder, tmp_path, kind):
    PICTURE.save(tmp_path / "a", kind, icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    np.testing.assert_allclose(xyz_of(decoder.decode(tmp_path / "a")), rgb2xyz(CODES), atol=1e-3)


@pytest.mark.parametrize("marked_by", ["profile", "camera's flag"])
def test_adobe_rgb(decoder, tmp_path, marked_by):
    options = {"icc_profile": imagecodecs.cms_profile("adobergb")}
    if marked_by != "profile":
        options = {"exif": exif_of({0x8769: {0xA001: 65535, 0xA005: {1: "R03"}}})}
    PICTURE.save(tmp_path / "a.jpg", **options)
    published = np.array([[0.57667, 0.18556, 0.18823], [0.29734, 0.62736, 0.07529], [0.02703, 0.07069, 0.99134]])
    truth = (decoder.read_encoded(tmp_path / "a.jpg") / 255) ** 2.19921875 @ published.T
    np.testing.assert_allclose(xyz_of(decoder.decode(tmp_path / "a.jpg")), truth, atol=1e-3)


def test_a_grey_profile_s_curve_is_undone(decoder, tmp_path):
    PICTURE.convert("L").save(tmp_path / "a.png", icc_profile=imagecodecs.cms_profile("gray", gamma=1.8))
    truth = (np.asarray(PICTURE.convert("L").convert("RGB")) / 255) ** 1.8
    np.testing.assert_allclose(decoder.decode(tmp_path / "a.png").values(), truth, atol=1e-3)


def test_a_png_may_be_linear_already(decoder, tmp_path):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", (100_000).to_bytes(4))
    PICTURE.save(tmp_path / "a.png", pnginfo=chunks)
    np.testing.assert_allclose(decoder.decode(tmp_path / "a.png").values(), CODES / 255, atol=1e-5)


def test_white_is_white_in_rec2020(decoder, tmp_path):
    Image.new("RGB", (40, 40), "white").save(tmp_path / "a.png")
    np.testing.assert_allclose(colour.linear_rec2020(decoder.decode(tmp_path / "a.png")), 1, atol=5e-4)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: PICTURE.convert("CMYK").save(path, "jpeg"), "its colours are CMYK; export it as RGB"),
        (lambda path: PICTURE.convert("CMYK").save(path, "tiff"), "its colours are CMYK; export it as RGB"),
        (lambda path: tifffile.imwrite(path, CODES, photometric="cielab"), "its colours are CIELAB"),
        (lambda path: tifffile.imwrite(path, np.float32(CODES), photometric="rgb"), "floating-point"),
        (lambda path: PICTURE.save(path, "png", icc_profile=b"nonsense" * 40), "colour profile is damaged"),
        (lambda path: PICTURE.save(path, "webp"), "a WebP image"),
        (lambda path: PICTURE.save(path, "gif"), "a GIF image"),
    ],
)
def test_what_cannot_be_used_is_named(refusal, tmp_path, write, cause):
    write(tmp_path / "a.jpg")
    assert cause in refusal(tmp_path / "a.jpg")


def test_a_raw_has_no_encoded_values(decoder, tmp_path):
    with pytest.raises(RefusedFile, match=r"a\.dng: this is a raw file"):
        decoder.read_encoded(write_raw(tmp_path / "a.dng", speckle()))
