"""Cut, empty, renamed, oversized and non-image files."""

import os
import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from imaging import limits
from imaging.errors import RefusedFile
from tests.imaging.decoding.raw_files import BLACK, WHITE, speckle, write_arw, write_raf, write_raw

PICTURE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (96, 120, 3), np.uint8))
LOSSLESS = {"compression": "jpeg", "compressionargs": {"lossless": True, "bitspersample": 16}, "bitspersample": 16}
WRITERS = {
    "DNG": lambda path: write_raw(path, speckle()),
    "lossless DNG": lambda path: write_raw(path, speckle(), layout=LOSSLESS | {"tile": (32, 32)}),
    "ARW": lambda path: write_arw(path, speckle(), "ILCE-7C"),
    "RAF": lambda path: write_raf(path, speckle(), margins=(0, 0), black=np.full(36, BLACK), iso=200),
    "JPEG": lambda path: PICTURE.save(path, "jpeg"),
    "progressive JPEG": lambda path: PICTURE.save(path, "jpeg", progressive=True),
    "PNG": lambda path: PICTURE.save(path, "png"),
    "TIFF": lambda path: PICTURE.save(path, "tiff"),
    "LZW TIFF": lambda path: PICTURE.save(path, "tiff", compression="tiff_lzw"),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_cut_anywhere_is_refused_as_incomplete(decoder, refusal, tmp_path, kind):
    path = tmp_path / "cut"
    WRITERS[kind](path)
    whole = path.read_bytes()
    assert decoder.decode(path).info.height == 96
    for length in {*np.geomspace(16, len(whole) - 24, 12).astype(int), *range(500, len(whole) - 24, len(whole) // 8)}:
        path.write_bytes(whole[:length])
        assert "incomplete" in refusal(path), f"cut to {length} of {len(whole)} bytes"


@pytest.mark.parametrize("kind", ["DNG", "lossless DNG", "ARW", "RAF", "JPEG", "PNG", "LZW TIFF"])
def test_a_broken_off_copy_of_full_length_is_refused(refusal, tmp_path, kind):
    path = tmp_path / "cut"
    WRITERS[kind](path)
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) * 2 // 3].ljust(len(whole), b"\0"))
    assert "incomplete" in refusal(path)


@pytest.mark.parametrize("level", [0, BLACK, WHITE])
@pytest.mark.parametrize("layout", [{}, LOSSLESS | {"tile": (256, 256)}], ids=["plain", "lossless"])
def test_dark_and_fully_clipped_frames_are_whole(decoder, tmp_path, level, layout):
    frame = decoder.decode(write_raw(tmp_path / "a.dng", np.full((512, 768), level, np.uint16), layout=layout))
    assert (frame.counts == level).all()
    assert frame.white == WHITE


def test_a_cr3_that_ends_inside_its_data_box(refusal, tmp_path):
    boxes = struct.pack(">I4s16s", 24, b"ftyp", b"crx ") + struct.pack(">I4sQ", 1, b"mdat", 30_000_000)
    (tmp_path / "a.cr3").write_bytes(boxes + bytes(5000))
    assert "its data runs to 30,000,024" in refusal(tmp_path / "a.cr3")


@pytest.mark.parametrize("kind", WRITERS)
def test_scrambled_bytes_end_in_a_frame_or_a_refusal(decoder, tmp_path, kind):
    path, rng, pid = tmp_path / "a", np.random.default_rng(0), decoder.pid
    WRITERS[kind](path)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(12):
        scrambled = whole.copy()
        scrambled[rng.integers(0, 500, 4)] = rng.integers(0, 256, 4)
        path.write_bytes(scrambled.tobytes())
        try:
            frame = decoder.decode(path)
        except RefusedFile as refused:
            assert len(str(refused).splitlines()) == 1
        else:
            assert frame.counts.shape[:2] == (frame.info.height, frame.info.width)
            assert frame.white > frame.black
    assert decoder.pid == pid


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"x", "not an image"),
        (b"<x:xmpmeta xmlns:x='adobe:ns:meta/'/>" * 50, "not an image"),
        (np.random.default_rng(0).bytes(6 << 20), "not an image"),  # the length of a headerless raw in LibRaw's list
        (b"%PDF-1.7\n" + bytes(99), "a PDF document"),
        (b"\0\0\0\x18ftypheic" + bytes(99), "a HEIF or AVIF image"),
        (b"\0\0\0\x18ftypmp42" + bytes(99), "a video"),
        (b"\0\x05\x16\x07" + bytes(99), "a macOS companion file"),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_other_content_under_a_raw_s_name(refusal, tmp_path, content, cause):
    (tmp_path / "DSC00001.ARW").write_bytes(content)
    assert cause in refusal(tmp_path / "DSC00001.ARW")


def test_paths_that_are_not_files(refusal, tmp_path):
    os.mkfifo(tmp_path / "pipe.dng")
    (tmp_path / "dangling.dng").symlink_to("gone.dng")
    (tmp_path / "loop.dng").symlink_to("loop.dng")
    assert "a folder" in refusal(tmp_path)
    assert "not a regular file" in refusal(tmp_path / "pipe.dng")
    assert "no such file" in refusal(tmp_path / "gone.dng")
    assert "no such file" in refusal(tmp_path / "dangling.dng")
    assert "symbolic links" in refusal(tmp_path / "loop.dng")


@pytest.mark.skipif(os.geteuid() == 0, reason="root may read every file")
def test_a_file_without_permission(refusal, tmp_path):
    write_raw(tmp_path / "a.dng", speckle()).chmod(0)
    assert "permission denied" in refusal(tmp_path / "a.dng")


@pytest.mark.parametrize(
    "name", ["A.DNG", "raw.jpg", "no extension", "été 日本 (1).dng", "caf\udce9.dng", "-a\nb%s.dng"]
)
@pytest.mark.parametrize("kind", ["DNG", "JPEG"])
def test_a_file_s_name_changes_nothing(decoder, tmp_path, kind, name):
    WRITERS[kind](tmp_path / "plain")
    plain = decoder.decode(tmp_path / "plain", name=name)
    (tmp_path / "plain").rename(tmp_path / name)
    (tmp_path / "link").symlink_to(name)
    for frame in (decoder.decode(tmp_path / name), decoder.decode(tmp_path / "link", name=name)):
        assert frame.info == plain.info
        np.testing.assert_array_equal(frame.counts, plain.counts)


def test_a_refusal_is_one_printable_line_whatever_the_name(decoder, tmp_path):
    with pytest.raises(RefusedFile) as refused:
        decoder.inspect(tmp_path / "é\n\x1b[2J\udce9.dng")
    assert str(refused.value).isprintable()
    assert str(refused.value).startswith("é")


def test_too_many_bytes(refusal, tmp_path):
    with (tmp_path / "a.dng").open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES + 1)
    assert "over the limit of 2 GB" in refusal(tmp_path / "a.dng")


def test_too_many_pixels_are_refused_from_the_header(refusal, tmp_path):
    for kind in ("PNG", "JPEG", "TIFF", "DNG"):
        WRITERS[kind](tmp_path / kind)
    png = bytearray((tmp_path / "PNG").read_bytes())
    png[16:24] = struct.pack(">2I", 20000, 20000)
    png[29:33] = zlib.crc32(png[12:29]).to_bytes(4)
    (tmp_path / "PNG").write_bytes(png)
    jpeg = (tmp_path / "JPEG").read_bytes()
    (tmp_path / "JPEG").write_bytes(jpeg.replace(struct.pack(">2H", 96, 120), struct.pack(">2H", 20000, 20000), 1))
    for kind in ("TIFF", "DNG"):
        with tifffile.TiffFile(tmp_path / kind, mode="r+") as tiff:
            for tag in ("ImageWidth", "ImageLength"):
                tiff.pages[0].tags[tag].overwrite(20000)

    for path in tmp_path.iterdir():
        assert refusal(path) == "20000 x 20000 pixels is over the limit of 210 megapixels"


def test_too_few_pixels(refusal, tmp_path):
    Image.new("RGB", (400, 8)).save(tmp_path / "a.png")
    assert "too small" in refusal(tmp_path / "a.png")
