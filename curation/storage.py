"""Files under their SHA-256, in the data folder. A file is whole and on disk before any row points to it."""

import hashlib
import os
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from curation.models import Blob

ABANDONED_AFTER_S = 24 * 3600


def path_of(sha256: str) -> Path:
    return settings.DATA_DIR / "blobs" / sha256[:2] / sha256


def store(chunks: Iterable[bytes]) -> Blob:
    """Keeps the bytes, in flat memory. If reading or writing them fails, nothing is kept."""
    digest = hashlib.sha256()
    descriptor, draft = tempfile.mkstemp(dir=_staging())
    try:
        with os.fdopen(descriptor, "wb") as file:
            for chunk in chunks:
                digest.update(chunk)
                file.write(chunk)
            file.flush()
            os.fsync(descriptor)
            size = file.tell()
        path = path_of(digest.hexdigest())
        path.parent.mkdir(parents=True, exist_ok=True)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    _sync(path.parent)
    _sync(path.parent.parent)
    return Blob.objects.get_or_create(sha256=digest.hexdigest(), defaults={"size": size})[0]


def check_writable() -> None:
    with tempfile.TemporaryFile(dir=_staging(), buffering=0) as file:
        file.write(b"\0")


def clear_abandoned() -> None:
    """Removes the drafts of processes that were killed while writing."""
    for draft in _staging().iterdir():
        with suppress(FileNotFoundError):  # it was finished meanwhile
            if draft.stat().st_mtime < time.time() - ABANDONED_AFTER_S:
                draft.unlink()


def _staging() -> Path:
    folder = settings.DATA_DIR / "staging"
    folder.mkdir(exist_ok=True)
    return folder


def _sync(folder: Path) -> None:
    """A new name survives a power cut only once its folder has been written out."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
