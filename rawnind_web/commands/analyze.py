"""`rawnind analyze`."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from imaging.decoding.decoder import Decoder
from imaging.errors import RefusedFile, printable, refusing
from imaging.pairs.results import PAPER_LOSS_LIMIT, Figures, Recipe
from rawnind_web.commands.inputs import Input, expand

if TYPE_CHECKING:
    from imaging.pairs.masks import Mask


def analyze(
    clean: Annotated[Path, typer.Argument(help="The clean frame: base ISO, longest exposure.", readable=False)],
    noisy: Annotated[list[Path], typer.Argument(help="Noisy frames of the same view, or folders.", readable=False)],
    recipe: Annotated[Recipe, typer.Option(help="Ours, or the RawNIND paper's.")] = Recipe.NOISE_AWARE,
    masks: Annotated[Path | None, typer.Option(help="Write masks to this folder.", file_okay=False)] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Align, score and mask noisy frames against a clean one, and suggest a verdict for each."""
    inputs = [item for item in expand(noisy) if not (item.from_folder and item.path.resolve() == clean.resolve())]
    protected = {clean.resolve(), *(item.path.resolve() for item in inputs)}
    results, failed = [], False
    for count, (item, outcome) in enumerate(_analyses(clean, inputs, recipe), 1):
        try:
            if isinstance(outcome, RefusedFile):
                raise outcome
            figures, mask = outcome
            if masks:
                _write_mask(mask, item.path, masks, protected)
        except RefusedFile as refusal:
            skipped = item.from_folder and refusal is outcome
            typer.echo(f"Skipped {refusal}" if skipped else str(refusal), err=True)
            failed |= not skipped
            continue
        results.append({"file": str(item.path), **asdict(figures), "passes_paper_limit": figures.passes_paper_limit})
        if not as_json:
            typer.echo(_describe(item.path, figures))
        elif typer.get_text_stream("stderr").isatty():
            typer.echo(f"[{count}/{len(inputs)}] {item.path}: {figures.verdict}", err=True)
    if as_json:
        typer.echo(json.dumps(results, indent=2, allow_nan=False))
    if not results and not failed:
        raise RefusedFile(str(noisy[0]), f"holds no frame that pairs with {clean.name}")
    raise typer.Exit(int(failed))


def _analyses(
    clean: Path, inputs: list[Input], recipe: Recipe
) -> Iterator[tuple[Input, "tuple[Figures, Mask] | RefusedFile"]]:
    """Each frame is decoded while the one before is analysed, and the first two while the libraries load."""
    with Decoder() as decoder, ThreadPoolExecutor(1) as reader:
        paths = [clean, *(item.path for item in inputs)]
        reads = (reader.submit(decoder.decode, path, markesteijn=recipe == Recipe.PAPER) for path in paths)
        current, following = next(reads), next(reads, None)
        from imaging.frame import share_white
        from imaging.pairs import analysis

        reference = analysis.Reference(current.result())
        for item in inputs:
            assert following is not None
            current, following = following, next(reads, None)
            try:
                truth, frame = share_white(reference.frame, current.result())
                own_reference = reference if truth is reference.frame else analysis.Reference(truth)
                found = analysis.analyze(own_reference, frame, recipe)
                yield item, (found.figures, found.mask)
            except RefusedFile as refusal:
                yield item, refusal


def _write_mask(mask: "Mask", source: Path, folder: Path, protected: set[Path]) -> None:
    from imaging.pairs.masks import encode_png, is_own_png

    target = folder / f"{source.stem}.png"
    if target.resolve() in protected:
        raise RefusedFile(str(source), f"its mask would overwrite {target}; choose another folder, or rename the file")
    with refusing(str(target), "cannot be written"):
        if target.exists() and not is_own_png(target.read_bytes()):
            raise RefusedFile(str(source), f"its mask would overwrite {target}, which is no mask of ours; move that")
        folder.mkdir(parents=True, exist_ok=True)
        target.write_bytes(encode_png(mask))
    protected.add(target.resolve())


def _describe(path: Path, figures: Figures) -> str:
    colour = {"accept": "green", "review": "yellow", "reject": "red"}[figures.verdict]
    dy, dx = figures.subpixel_shift
    side = "within" if figures.passes_paper_limit else "above"
    lines = [
        f"{printable(str(path))}: {typer.style(figures.verdict, fg=colour, bold=True)}",
        f"  shift {dy:+.2f}, {dx:+.2f} px   gain {figures.gain:.4f}   kept {figures.kept:.2%}",
        f"  alignment loss {figures.alignment_loss:.4f} ({side} the paper's {PAPER_LOSS_LIMIT})",
    ]
    if figures.ms_ssim is not None:
        lines.append(f"  MS-SSIM {figures.ms_ssim:.4f} linear, {figures.ms_ssim_developed:.4f} developed")
    if figures.noise:
        lines.append(f"  noise variance {figures.noise.a[1]:.3g} x signal + {figures.noise.b[1]:.3g} (green)")
    return "\n".join(lines + [f"  - {reason.message}" for reason in figures.reasons])
