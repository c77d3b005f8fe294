"""`rawnind score`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from imaging.decoding.decoder import Decoder
from imaging.errors import RefusedFile


def score(
    reference: Annotated[Path, typer.Argument(help="The ground truth: JPEG, PNG or TIFF.", readable=False)],
    image: Annotated[Path, typer.Argument(help="The image to score, of the same size.", readable=False)],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """PSNR, SSIM and MS-SSIM of a developed image against a reference, with no alignment."""
    with Decoder() as decoder:
        from imaging.scores import encoded  # loads while the decoder starts

        truth, candidate = decoder.read_encoded(reference), decoder.read_encoded(image)
    if truth.shape != candidate.shape:
        sizes = [f"{pixels.shape[1]} x {pixels.shape[0]}" for pixels in (candidate, truth)]
        raise RefusedFile(image.name, f"has another size ({sizes[0]}) than {reference.name} ({sizes[1]})")
    scores = encoded.score(truth, candidate)
    if as_json:
        typer.echo(json.dumps(asdict(scores), indent=2))
        return
    typer.echo("PSNR     " + ("infinite: the images are identical" if scores.psnr is None else f"{scores.psnr:.2f} dB"))
    typer.echo(f"SSIM     {scores.ssim:.4f}")
    typer.echo("MS-SSIM  " + ("needs sides over 160 px" if scores.ms_ssim is None else f"{scores.ms_ssim:.4f}"))
