"""python -m inference.training NAME PHOTOS OUT --minutes M"""

import time
from pathlib import Path
from typing import Annotated

import cv2
import torch
import typer

from inference.training.run import RECIPES, Plan, train


def main(
    name: Annotated[str, typer.Argument(help=", ".join(RECIPES))],
    photos: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="A folder of clean photographs.")],
    out: Annotated[Path, typer.Argument(file_okay=False, help="A folder for the weights. A run in it is resumed.")],
    minutes: Annotated[float, typer.Option(min=0, help="By the clock, from now.")],
    start: Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="Weights to begin from.")] = None,
    rate: Annotated[float, typer.Option(min=0, help="The highest learning rate.")] = Plan.rate,
    threads: Annotated[int, typer.Option(min=1)] = 1,
) -> None:
    """Train a denoiser on the CPU."""
    if name not in RECIPES:
        raise typer.BadParameter(f"{name} is not one of {', '.join(RECIPES)}.")
    torch.set_num_threads(threads)
    cv2.setNumThreads(threads)
    for progress in train(Plan(name, photos, out, time.time() + 60 * minutes, start, rate)):
        typer.echo(f"{time.strftime('%X')}  step {progress.steps}  validation {progress.validation_db:.3f} dB")


if __name__ == "__main__":
    typer.run(main)
