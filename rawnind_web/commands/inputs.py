"""The files that a command is given, by name or by folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from imaging.errors import refusing


@dataclass(frozen=True)
class Input:
    path: Path
    from_folder: bool  # a folder's strays are skipped, while a file given by name must work


def expand(paths: list[Path]) -> Iterator[Input]:
    for path in paths:
        with refusing(str(path), "cannot be read"):
            files = sorted(path.iterdir()) if path.is_dir() else None
        if files is None:
            yield Input(path, from_folder=False)
        else:
            yield from (Input(file, from_folder=True) for file in files)
