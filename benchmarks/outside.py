"""The outside checks and real files, which lie beside the checkout."""

import importlib
import sys
from pathlib import Path
from types import ModuleType

SHARED = Path(__file__).resolve().parents[2] / "shared"


def shared(relative: str) -> Path:
    if not (path := SHARED / relative).exists():
        sys.exit(f"This benchmark needs ../shared/{relative}, which is not part of the repository.")
    return path


def outside_simulator() -> ModuleType:
    """A simulator that shares no code with ours."""
    sys.path.append(str(shared("tools/simulate.py").parent))
    return importlib.import_module("simulate")
