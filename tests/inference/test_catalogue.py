"""Picking a model, and adding one from a file."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from imaging.errors import RefusedFile
from imaging.info import Kind
from imaging.simulation import X_TRANS, Scene, Shot, capture
from inference import catalogue as catalogue_module
from inference.catalogue import catalogue, default_for, find, from_file
from inference.denoising import denoise
from inference.loading import load
from inference.networks.paper_unet import PaperUNet
from tests.inference.subjects import full_rgb, paper_stand_in

SCENE = Scene.drawn(48, 48)
FRAME = capture(SCENE, Shot(1600))
STATE = paper_stand_in(bayer=True)


def test_the_model_is_picked_from_the_file():
    frames = (
        FRAME,
        capture(SCENE, Shot(), X_TRANS),
        full_rgb(SCENE, 100, Kind.LINEAR),
        full_rgb(SCENE, 100, Kind.DEVELOPED),
    )

    assert [default_for(frame.info).name for frame in frames] == ["bayer", "linear", "linear", "developed"]


def test_listing_models_loads_neither_torch_nor_numpy(tmp_path):
    torch.save(STATE, tmp_path / "iter_1200.pt")
    script = """
import pathlib, sys
from inference.catalogue import catalogue
print(*catalogue([pathlib.Path(sys.argv[1])]), *{"torch", "numpy"} & set(sys.modules))"""

    listed = subprocess.check_output([sys.executable, "-c", script, tmp_path / "iter_1200.pt"], text=True)

    assert listed.split() == ["bayer", "linear", "developed", "nlm", "bm3d", "iter-1200"]


@pytest.mark.parametrize(("bayer", "parameters"), [(True, 7_760_748), (False, 7_760_163)])
def test_the_paper_unets_have_the_published_keys_and_size(bayer, parameters):
    with torch.device("meta"):
        state = PaperUNet(bayer).state_dict()
    blocks = [f"{name}{number}" for name in ("convs", "tconvs") for number in "1234"] + ["bottom"]
    layers = [f"{block}.{index}" for block in blocks for index in "02"] + [
        "up1",
        "up2",
        "up3",
        "up4",
        "output_module.0",
    ]

    assert set(state) == {f"{layer}.{part}" for layer in layers for part in ("weight", "bias")}
    assert sum(tensor.numel() for tensor in state.values()) == parameters


def test_weights_load_alike_however_they_were_saved(tmp_path):
    torch.save(STATE, tmp_path / "bare.pt")
    torch.save(
        {"epoch": 3, "state_dict": {f"module.{key}": value for key, value in STATE.items()}}, tmp_path / "é.ckpt"
    )
    save_file({key: value.double() for key, value in STATE.items()}, tmp_path / "misnamed.pt")
    torch.save(STATE, tmp_path / "misnamed.safetensors")

    first, *others = (denoise(FRAME, path) for path in tmp_path.iterdir())

    assert all(np.array_equal(first, other) for other in others)


def test_our_own_networks_can_be_added_but_not_under_a_taken_name(tmp_path):
    copies = [shutil.copy(find("bayer").weights.path, tmp_path / name) for name in ("My Tuning.st", "Bayer.st")]

    assert np.array_equal(denoise(FRAME, catalogue(copies[:1])["my-tuning"]), denoise(FRAME))
    with pytest.raises(RefusedFile, match=r"Bayer\.st: another model is already called bayer"):
        catalogue(copies)


def test_a_model_stays_loaded_until_its_file_changes(tmp_path):
    torch.save(STATE, path := tmp_path / "mine.pt")
    first = load(path)
    assert load(path) is first

    torch.save(paper_stand_in(bayer=False), path)

    assert load(path).model.version != first.model.version
    assert load(path).model.architecture == "paper-linear"


def test_a_file_that_would_run_code_is_refused_and_does_not_run(tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save(STATE | {"extra": Payload()}, tmp_path / "trap.pt")

    with pytest.raises(RefusedFile, match=r"trap.pt: it would run code \(posix.mkdir\)"):
        load(tmp_path / "trap.pt")
    assert not (tmp_path / "ran").exists()


def cut_short(save):
    def write(path):
        save(STATE, path)
        path.write_bytes(path.read_bytes()[:-999])

    return write


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "no such model or weights file"),
        (lambda path: path.mkdir(), "not a weights file"),
        (lambda path: path.touch(), "not a weights file"),
        (lambda path: path.write_text("<html>Not found</html>"), "not a weights file"),
        (cut_short(torch.save), "incomplete"),
        (cut_short(save_file), "incomplete"),
        (lambda path: torch.save(PaperUNet(True, 4), path), "state_dict"),
        (lambda path: torch.save({"weight": torch.ones(3)}, path), "fit neither"),
        (lambda path: torch.save(STATE | {"up2.bias": torch.ones(1)}, path), "another shape"),
        (lambda path: torch.save(STATE | {"up2.bias": STATE["up2.bias"] / 0}, path), "not numbers"),
    ],
)
def test_other_files_are_refused_in_one_line(tmp_path, write, cause):
    write(tmp_path / "bad.pt")

    with pytest.raises(RefusedFile, match=rf"^\S*bad\.pt: [^\n]*{cause}[^\n]*$"):
        load(tmp_path / "bad.pt")


def test_a_name_of_other_letters_still_makes_a_name(tmp_path):
    torch.save(STATE, tmp_path / "重み.pt")

    model = from_file(tmp_path / "重み.pt")

    assert (model.title, model.name) == ("重み", model.weights.digest[:8])


def test_bm3d_says_how_to_get_it_when_absent(monkeypatch):
    monkeypatch.setattr(catalogue_module, "find_spec", lambda name: None)

    assert not catalogue()["bm3d"].available
    with pytest.raises(RefusedFile, match=r"bm3d: .*optional extra.*pip install"):
        load("bm3d")
