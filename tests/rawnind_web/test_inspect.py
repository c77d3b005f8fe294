import json
import os
import subprocess
import sys

import pytest

from imaging.simulation import X_TRANS, Scene, Shot, write_capture


def inspect(*arguments):
    command = [sys.executable, "-m", "rawnind_web", "inspect", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.fixture
def raw(tmp_path):
    return write_capture(tmp_path / "été 1.DNG", Scene.drawn(96, 120), Shot(iso=102400), X_TRANS)


def test_json_has_the_contract_s_keys(raw):
    done = inspect(raw, "--json")
    expected = {
        "camera": "Simulated X-Trans",
        "iso": 102400,
        "exposure_s": 1 / 2048,
        "width": 120,
        "height": 96,
        "cfa": "X-Trans",
        "black": [512] * 4,
        "white": 16383,
    }
    assert (done.returncode, done.stderr) == (0, "")
    assert {key: json.loads(done.stdout)[key] for key in expected} == expected


def test_the_summary_for_people_survives_a_name_that_is_not_utf8(raw):
    done = inspect(raw.rename(raw.with_name(os.fsdecode(b"caf\xe9.dng"))))
    assert done.returncode == 0
    for fact in ("caf", "Simulated X-Trans", "102400", "1/2048 s", "f/8", "120 x 96", "X-Trans mosaic"):
        assert fact in done.stdout


@pytest.mark.parametrize(("length", "cause"), [(0, "the file is empty"), (9000, "the file is incomplete")])
def test_a_refusal_is_one_line(raw, length, cause):
    os.truncate(raw, length)
    done = inspect(raw, "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(f"été 1.DNG: {cause}")
    assert len(done.stderr.splitlines()) == 1


def test_the_command_s_own_process_loads_no_heavy_library(raw):
    command = [sys.executable, "-X", "importtime", "-m", "rawnind_web", "inspect", raw]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "rawpy", "cv2", "numba", "django", "celery"}
