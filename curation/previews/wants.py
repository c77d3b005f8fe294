"""Who is waiting for which part of a product. Each want is an empty file, so polling costs no database write."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from curation.previews import cache
from curation.previews.grid import name_of
from inference.tiling import Box

ON_SCREEN_S = 3
ABANDONED_S = 15


@dataclass(frozen=True)
class Want:
    box: Box
    priority: int
    age_s: float  # since it was last asked for


def note(key: str, box: Box, priority: int) -> None:
    folder = _root() / key
    with suppress(FileNotFoundError):  # it was being cleared, and the next poll notes it again
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name_of(box)}-{priority:d}").touch()


def living(key: str) -> list[Want]:
    """Those that were not abandoned. The rest are forgotten."""
    found = []
    for name in cache.names_in(_root() / key):
        with suppress(FileNotFoundError):
            marker = _root() / key / name
            if (age_s := time.time() - marker.stat().st_mtime) > ABANDONED_S:
                marker.unlink()
            else:
                *edges, priority = map(int, name.split("-"))
                found.append(Want(Box(*edges), priority, age_s))
    return found


def clear_abandoned() -> None:
    for key in cache.names_in(_root()):
        if not living(key):
            with suppress(OSError):  # somebody has just asked again
                (_root() / key).rmdir()


def _root() -> Path:
    return settings.DATA_DIR / "previews" / "wanted"
