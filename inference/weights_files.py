"""What a weights file holds, read from its index alone: without torch, and without running anything in it."""

import hashlib
import json
import pickle
import zipfile
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

from imaging.errors import RefusedFile, refusing

MAX_BYTES = 2_000_000_000
_MAX_INDEX_BYTES = 10_000_000
_NOT_WEIGHTS = "not a weights file: it must be safetensors, or a state dict saved by PyTorch 1.6 or later"

Shape = tuple[int, ...]


@dataclass(frozen=True)
class WeightsFile:
    path: Path
    pickled: bool  # PyTorch's own format, and not safetensors
    shapes: Mapping[str, Shape]
    metadata: Mapping[str, str]
    digest: str  # SHA-256


def read_index(path: Path) -> WeightsFile:
    """Cached until the file changes."""
    with refusing(path.name, "cannot be read"):
        status = path.stat()
        if not path.is_file():
            raise RefusedFile(path.name, _NOT_WEIGHTS)
        if status.st_size > MAX_BYTES:
            raise RefusedFile(path.name, f"{status.st_size:,} bytes is over the limit of {MAX_BYTES / 1e9:g} GB")
        return _read_index(path.absolute(), status.st_mtime_ns, status.st_size)


def bare(saved: Mapping[str, Any]) -> dict[str, Any]:
    """The state dict, out of a training checkpoint and without the prefixes that torch's wrappers add."""
    state = next((saved[key] for key in ("state_dict", "model_state_dict", "model") if key in saved), saved)
    return {key.removeprefix("_orig_mod.").removeprefix("module."): value for key, value in state.items()}


@lru_cache(maxsize=64)
def _read_index(path: Path, _modified: int, size: int) -> WeightsFile:
    with path.open("rb") as file:
        pickled = file.read(4) == b"PK\x03\x04"
        file.seek(0)
        try:
            shapes, metadata = (_pickled_shapes(file), {}) if pickled else _safetensors_index(file, size)
        except _Code as error:
            raise RefusedFile(
                path.name, f"it would run code ({error}); save the network's state_dict() alone"
            ) from None
        except (EOFError, zipfile.BadZipFile) as error:
            raise RefusedFile(path.name, "the file is incomplete or damaged") from error
        except Exception as error:  # parsers meet nonsense with every kind of exception
            raise RefusedFile(path.name, _NOT_WEIGHTS) from error
        file.seek(0)
        return WeightsFile(path, pickled, shapes, metadata, hashlib.file_digest(file, "sha256").hexdigest())


def _safetensors_index(file: BinaryIO, size: int) -> tuple[dict[str, Shape], dict[str, str]]:
    """The safetensors package would load NumPy or torch for this."""
    length = int.from_bytes(file.read(8), "little")
    index = json.loads(file.read(min(length, _MAX_INDEX_BYTES)))
    metadata = {key: str(text) for key, text in index.pop("__metadata__", {}).items()}
    if 8 + length + max(tensor["data_offsets"][1] for tensor in index.values()) > size:
        raise EOFError
    return {name: tuple(map(int, tensor["shape"])) for name, tensor in bare(index).items()}, metadata


def _pickled_shapes(file: BinaryIO) -> dict[str, Shape]:
    with zipfile.ZipFile(file) as archive:
        (index,) = (item for item in archive.infolist() if item.filename.endswith("/data.pkl"))
        if index.file_size > _MAX_INDEX_BYTES:
            raise ValueError(index.file_size)
        with archive.open(index) as stream:
            return {name: tuple(map(int, shape)) for name, shape in bare(_ShapeReader(stream).load()).items()}


class _Code(Exception):
    """The name of something that a pickle asks to import."""


class _ShapeReader(pickle.Unpickler):
    """Imports nothing. Each tensor becomes its shape."""

    def find_class(self, module: str, name: str) -> object:
        match module, name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch._utils", "_rebuild_tensor_v2":
                return lambda _storage, _offset, shape, *_: shape
            case "torch._utils", "_rebuild_parameter":
                return lambda shape, *_: shape
            case "torch", _ if name.endswith("Storage"):
                return None
        raise _Code(f"{module}.{name}"[:80])

    def persistent_load(self, _storage: object) -> None:
        return None
