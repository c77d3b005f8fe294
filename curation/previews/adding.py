"""Adding an owner's weights file to the site. This loads torch."""

import dataclasses
import shutil
import tempfile
from pathlib import Path

from curation.previews import offered
from imaging import simulation
from imaging.demosaicing import demosaic
from imaging.errors import RefusedFile
from imaging.frame import Frame
from imaging.info import Kind
from inference.catalogue import Model, Takes, catalogue, from_file
from inference.denoising import denoise

TRIAL_SIDE = 128


def add_model(path: Path, title: str | None = None, *, replace: bool = False) -> Model:
    """Keeps a copy, once the model has denoised a simulated frame. The copy's name is the title."""
    model = from_file(path, title)
    kept = (
        offered.added_folder() / f"{model.title}{'.pt' if model.weights and model.weights.pickled else '.safetensors'}"
    )
    if kept.parent != offered.added_folder() or not model.title.isprintable() or model.title.startswith("."):
        raise RefusedFile(path.name, "a title cannot start with a dot, or hold a slash or a control character")
    if model.name in {*offered.FRAME_LAYERS, *catalogue()}:
        raise RefusedFile(path.name, f"the name {model.name} is built in; choose another with --title")
    earlier = offered.models().get(model.name)
    if earlier and not replace:
        raise RefusedFile(path.name, f"there is already a model {model.name}; use --replace, or another --title")
    _try_out(model, path)

    try:
        kept.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=kept.parent) as drafts:
            shutil.copyfile(path, Path(drafts, "weights")).replace(kept)
    except OSError as error:
        raise RefusedFile(path.name, f"could not be kept in {kept.parent}: {error.strerror}") from error
    if earlier and earlier.weights and earlier.weights.path != kept.absolute():
        earlier.weights.path.unlink()
    return from_file(kept)


def _try_out(model: Model, path: Path) -> None:
    frame = simulation.capture(simulation.Scene.drawn(TRIAL_SIDE, TRIAL_SIDE), simulation.Shot(1600))
    if model.takes is Takes.DEVELOPED:
        info = dataclasses.replace(frame.info, kind=Kind.DEVELOPED, cfa=None, pattern=None)
        frame = Frame(info, demosaic(frame), black=0, white=65535)
    try:
        denoise(frame, model, device="cpu")  # the GPU's memory is the workers'
    except RefusedFile as refusal:
        raise RefusedFile(path.name, refusal.cause) from refusal
