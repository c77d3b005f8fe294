"""Bundles the pages' TypeScript. Hatch runs this for every wheel, editable ones too; `scripts/setup` runs it alone."""

import os
import shutil
import subprocess
from importlib.metadata import files
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

SOURCES = Path(__file__).parent / "frontend" / "browser"
BUNDLES = Path(__file__).parent / "frontend" / "static" / "frontend" / "bundles"


def deno(*arguments: str | Path) -> str:
    """Runs Deno on the pages' sources, and gives what it printed."""
    # Deno fetches its bundler and packages from npm once, and by default would not trust a proxy's certificate.
    environment = {"DENO_TLS_CA_STORE": "mozilla,system", "DENO_NO_UPDATE_CHECK": "1", **os.environ}
    # The package's own `find_deno_bin` looks in the wrong place under pip's build isolation.
    program = next(str(file.locate()) for file in files("deno") or [] if file.name == "deno")
    return subprocess.check_output([program, *arguments], cwd=SOURCES, env=environment, encoding="utf-8")


def bundle() -> None:
    """Makes one script of each file in `pages/`."""
    shutil.rmtree(BUNDLES, ignore_errors=True)
    pages = sorted((SOURCES / "pages").glob("*.ts"))
    deno("bundle", "--quiet", "--platform=browser", "--minify", f"--outdir={BUNDLES}", *pages)


class BundleHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        bundle()


if __name__ == "__main__":
    bundle()
