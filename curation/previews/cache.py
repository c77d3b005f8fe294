"""The folders that previews are kept in. Any of them may be removed at any time, and is then made again.

A folder's name ends in the size that it has when full, so the budget is kept without walking the files.
"""

import os
import shutil
import uuid
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from django.conf import settings


def folder_of(key: str, size: int) -> Path:
    return settings.DATA_DIR / "previews" / "made" / f"{key}-{size}"


def names_in(folder: Path) -> set[str]:
    try:
        return set(os.listdir(folder))  # noqa: PTH208  # many times quicker than making a path of each
    except (FileNotFoundError, NotADirectoryError):
        return set()


def note_use(folder: Path) -> None:
    with suppress(FileNotFoundError):
        os.utime(folder)


def read(path: Path, size: int = 1) -> bytes | None:
    """None if it is missing. Files are not synced, so a power cut can leave one short, which costs it its folder."""
    with suppress(FileNotFoundError):
        if len(content := path.read_bytes()) >= size:
            return content
        discard(path.parent)
    return None


def write(path: Path, content: bytes | memoryview) -> None:
    """Readers see the old file or the new one. Only a product's one job writes, so a draft needs no name of its own."""
    draft = path.with_suffix(".draft")
    draft.write_bytes(content)
    draft.replace(path)


def create(folder: Path, in_progress: Collection[str]) -> None:
    """Makes room for it by evicting the least recently used, but for those whose keys are `in_progress`."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    used_at = {}
    for other in filter(_size_of, folder.parent.iterdir()):
        with suppress(FileNotFoundError):  # another worker is evicting too
            used_at[other] = other.stat().st_mtime_ns
    excess = sum(map(_size_of, {folder, *used_at})) - settings.PREVIEW_GB * 1e9
    for other in sorted(used_at, key=used_at.__getitem__):
        if excess > 0 and other.name.partition("-")[0] not in in_progress:
            discard(other)
            excess -= _size_of(other)
    folder.mkdir(exist_ok=True)


def discard(folder: Path) -> None:
    """It is renamed first, so that nobody finds half a pyramid. What a kill leaves of it is evicted in its turn."""
    with suppress(FileNotFoundError):
        shutil.rmtree(folder.rename(folder.with_name(f"discarded-{uuid.uuid4().hex}-{_size_of(folder)}")))


def _size_of(folder: Path) -> int:
    size = folder.name.rpartition("-")[2]
    return int(size) if size.isdecimal() else 0  # file managers leave files of their own
