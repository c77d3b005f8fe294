"""`rawnind inspect`: what one file says about itself."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from imaging.info import FrameInfo, Kind

_UNKNOWN = "unknown"
_KINDS = {Kind.LINEAR: "linear RGB, not sensor data", Kind.DEVELOPED: "developed picture, not sensor data"}
_ORIENTATIONS = (
    "upright",
    "mirrored",
    "turned 180°",
    "mirrored, and turned 180°",
    "mirrored, and turned 90° anticlockwise",
    "turned 90° clockwise",
    "mirrored, and turned 90° clockwise",
    "turned 90° anticlockwise",
)


def inspect(
    file: Annotated[Path, typer.Argument(help="A camera raw, DNG, JPEG, PNG or TIFF file.", readable=False)],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """Show a file's camera, exposure, filter array and levels, and check that it is whole."""
    from imaging.decoding.decoder import Decoder

    with Decoder() as decoder:
        info = decoder.inspect(file)
    if as_json:
        fields = asdict(info)
        typer.echo(json.dumps({"file": fields.pop("name")} | fields, default=datetime.isoformat))
    else:
        typer.echo(_summary(info))


def _summary(info: FrameInfo) -> str:
    black = info.black[:1] if len(set(info.black)) == 1 else info.black
    rows = {
        "File": typer.format_filename(info.name),
        "Camera": info.camera or _UNKNOWN,
        "ISO": info.iso or _UNKNOWN,
        "Exposure": _shutter(info.exposure_s) if info.exposure_s else _UNKNOWN,
        "Aperture": f"f/{info.f_number:.3g}" if info.f_number else _UNKNOWN,
        "Taken": info.taken_at or _UNKNOWN,
        "Size": f"{info.width} x {info.height} ({info.width * info.height / 1e6:.1f} MP)",
        "Shown": _ORIENTATIONS[info.orientation - 1],
        "Data": _KINDS.get(info.kind, f"{info.cfa} mosaic"),
        "Black": " ".join(f"{level:g}" for level in black),
        "White": f"{info.white:g}",
        "Read by": info.decoder,
    }
    return "\n".join(f"{label:<10}{value}" for label, value in rows.items())


def _shutter(seconds: float) -> str:
    return f"1/{1 / seconds:.0f} s" if seconds < 0.26 else f"{round(seconds, 2):g} s"
