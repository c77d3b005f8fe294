"""Where a site keeps its database, files and secret key."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path


def data_folder(*, demo: bool) -> Path:
    """Creates the folder if need be, for its owner's eyes only: original files carry locations and serial numbers."""
    folder = Path(os.environ.get("RAWNIND_DATA") or user_data_path("rawnind")).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if demo:
        folder /= "demo"
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    path = folder / "secret-key"
    if not path.exists():
        # Linking a finished file, which only its owner can read, lets processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    return path.read_text().strip()
