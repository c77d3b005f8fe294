"""`rawnind denoise`. Most cases run in this process, which has torch loaded already."""

import os
import pty
import shutil
import subprocess
import sys

import exiv2
import numpy as np
import pytest
import torch
from PIL import Image
from typer.testing import CliRunner

from imaging.decoding.decoder import Decoder
from imaging.errors import RefusedFile
from imaging.simulation import X_TRANS, Scene, Shot, write_capture
from rawnind_web.commands.app import app
from tests.inference.subjects import paper_stand_in, psnr, truth_of

SCENE = Scene.drawn(66, 90)


def denoise(*arguments):
    return CliRunner().invoke(app, ["denoise", *map(str, arguments)], catch_exceptions=False)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def rate(path):
    image = exiv2.ImageFactory.open(str(path))
    image.readMetadata()
    image.xmpData()["Xmp.xmp.Rating"] = "5"
    image.writeMetadata()
    return path.read_bytes()


@pytest.fixture
def raw(tmp_path):
    (tmp_path / "carte mémoire").mkdir()
    return write_capture(tmp_path / "carte mémoire" / "[b]é 1.DNG", SCENE, Shot(12800))


def test_a_terminal_shows_a_bar_and_the_dng_is_cleaner(raw, tmp_path):
    screen, terminal = pty.openpty()
    command = [
        sys.executable,
        "-m",
        "rawnind_web",
        "denoise",
        raw,
        "--out",
        tmp_path / "new" / "a.dng",
        "--device",
        "cpu",
    ]

    subprocess.run(command, stderr=terminal, env=os.environ | {"TERM": "xterm", "COLUMNS": "200"}, check=True)

    os.close(terminal)
    with os.fdopen(screen, "rb") as shown:
        text = shown.read1().decode(errors="replace")
    assert "[1/1] [b]é 1.DNG" in text and "%" in text
    with Decoder() as decoder:
        assert psnr(decoder.decode(tmp_path / "new" / "a.dng").values(), truth_of(SCENE)) > 29


def test_other_commands_do_not_load_torch():
    script = "import sys, rawnind_web.commands.app; sys.exit('torch' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_folder_gets_a_file_for_each_picture_and_strays_are_listed(raw, tmp_path):
    write_capture(raw.with_name("fuji.dng"), SCENE, Shot(6400), X_TRANS)
    for name, level in (("a.jpg", 60), ("A.png", 180)):
        Image.new("RGB", (40, 40), (level,) * 3).save(raw.with_name(name))
    raw.with_name("notes.txt").write_text("tripod")

    done = denoise(raw.parent, "--out", tmp_path / "out")

    assert done.exit_code == 0
    assert names(tmp_path / "out") == ["A.png", "[b]é 1.dng", "a-jpg.png", "fuji.dng"]
    assert np.array(Image.open(tmp_path / "out" / "a-jpg.png")).mean() == pytest.approx(60, abs=2)
    assert all(word in done.stderr for word in ("Skipped notes.txt", "(bayer)", "(linear)", "(developed)"))


def test_a_bad_file_is_named_and_the_rest_go_on(raw, tmp_path):
    (tmp_path / "cut.dng").write_bytes(raw.read_bytes()[:5000])

    done = denoise(tmp_path / "cut.dng", tmp_path / "absent.nef", raw, "--out", tmp_path / "out")

    assert (done.exit_code, names(tmp_path / "out")) == (1, ["[b]é 1.dng"])
    assert [line.split(":")[0] for line in done.stderr.splitlines()[:2]] == ["cut.dng", "absent.nef"]


def test_an_input_is_never_overwritten(raw, tmp_path):
    before = raw.read_bytes()
    (tmp_path / "link.dng").symlink_to(raw)

    for out in (raw, tmp_path / "link.dng"):
        done = denoise(raw, "--out", out, "--overwrite")

        assert done.exit_code == 1 and "would overwrite the input" in done.stderr
    assert raw.read_bytes() == before


def test_only_its_own_earlier_result_is_replaced_unasked(raw, tmp_path):
    namesake = write_capture(tmp_path / raw.name, SCENE, Shot(3200))
    stranger = shutil.copy(raw, tmp_path / "stranger.dng")

    assert [denoise(source, "--out", tmp_path / "out").exit_code for source in (raw, raw, namesake)] == [0, 0, 1]
    assert "already exists; add --overwrite" in denoise(raw, "--out", stranger).stderr
    assert stranger.read_bytes() == raw.read_bytes()
    assert denoise(raw, "--out", stranger, "--overwrite").exit_code == 0


@pytest.mark.parametrize("name", ["a.dng", "a.tif", "a.png", "a.jpg"])
def test_a_named_result_is_replaced_only_while_it_is_untouched(raw, tmp_path, name):
    other, result = write_capture(tmp_path / "other.dng", SCENE, Shot(3200)), tmp_path / name
    denoise(raw, "--out", result)
    first = result.read_bytes()

    assert denoise(other, "--out", result, "--model", "nlm").exit_code == 0
    assert result.read_bytes() != first
    rated = rate(result)
    done = denoise(other, "--out", result)

    assert done.exit_code == 1 and "has been edited since it was made; add --overwrite" in done.stderr
    assert result.read_bytes() == rated
    assert denoise(other, "--out", result, "--overwrite").exit_code == 0


def test_a_result_in_a_folder_is_kept_once_a_pixel_is_retouched(raw, tmp_path):
    denoise(raw, "--out", tmp_path / "out")
    [result] = (tmp_path / "out").iterdir()
    retouched = bytearray(result.read_bytes())
    retouched[len(retouched) // 2] ^= 1
    result.write_bytes(retouched)

    assert denoise(raw, "--out", tmp_path / "out").exit_code == 1
    assert result.read_bytes() == retouched


def test_a_folder_can_be_denoised_into_itself_again(tmp_path):
    Image.new("RGB", (40, 40), "grey").save(tmp_path / "a.jpg")
    denoise(tmp_path, "--out", tmp_path)

    done = denoise(tmp_path, "--out", tmp_path)

    assert (done.exit_code, names(tmp_path)) == (0, ["a.jpg", "a.png"])
    assert "Skipped a.png: it has been denoised already" in done.stderr
    assert denoise(tmp_path / "a.png", "--out", tmp_path / "twice.png").exit_code == 0


def test_the_model_may_be_a_weights_file(raw, tmp_path):
    torch.save(paper_stand_in(bayer=True), tmp_path / "iter_9.pt")

    done = denoise(raw, "--out", tmp_path / "a.jpg", "--model", tmp_path / "iter_9.pt")

    assert "(iter-9)" in done.stderr
    assert Image.open(tmp_path / "a.jpg").format == "JPEG"


@pytest.mark.parametrize(
    ("extra", "out", "cause"),
    [
        (["--model", "magic"], "out", "magic: no such model or weights file; the models are bayer, linear"),
        (["--device", "abacus"], "out", "abacus: no such device"),
        ([], "a.webp", "a.webp: this format cannot be written"),
        (["second.dng"], "a.dng", "a.dng: names one file"),
    ],
)
def test_bad_options_are_refused_before_any_work(raw, tmp_path, extra, out, cause):
    with pytest.raises(RefusedFile, match=cause):
        denoise(raw, *extra, "--out", tmp_path / out)
    assert not (tmp_path / out).exists()
