"""`rawnind analyze` and `inspect` as whole processes, beside the paper's recipe done plainly, on simulated brackets.

python benchmarks/analyze_speed.py [--keep FOLDER] [--seed 7] [CASE...]
"""

import argparse
import json
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from outside import outside_simulator, shared
from processes import RAWNIND, Command, peak_gigabytes, timed

AGREEING = ("shift", "gain", "alignment_loss", "kept", "ms_ssim")


@dataclass(frozen=True)
class Case:
    size: tuple[int, int]
    cfa: str
    isos: tuple[int, ...]
    baseline: bool = True  # it reads RGGB only, and would take minutes at 100 MP


SIX = (400, 1600, 6400, 12800, 25600, 102400)
CASES = {
    "24MP": Case((4000, 6000), "RGGB", SIX),
    "24MP-X-Trans": Case((4000, 6000), "XTRANS", SIX, baseline=False),
    "2MP": Case((1152, 1728), "RGGB", (6400,)),
    "100MP": Case((8736, 11648), "RGGB", (6400,), baseline=False),
}


def shoot(folder: Path, case: Case, seed: int) -> list[Path]:
    """The clean frame, then the noisy ones, within the two pixels' shift for which the baseline is quickest."""
    simulate, rng = outside_simulator(), np.random.default_rng(seed)
    shots = [simulate.Shot("clean.dng", 100)]
    for iso in case.isos:
        shots.append(simulate.Shot(f"iso{iso}.dng", iso, rng.integers(-2, 3, 2).tolist(), rng.uniform(0.85, 1.1)))
    if not (folder / "truth.json").exists():
        simulate.shoot(folder, simulate.scene(*case.size, rng), shots, case.cfa, rng)
    return [folder / shot.name for shot in shots]


def measure(name: str, case: Case, files: list[Path]) -> None:
    pairs, middle = len(files) - 1, len(files) // 2
    plain_seconds, plain = None, None
    if case.baseline:
        plain_seconds, output = timed([sys.executable, shared("tools/baseline.py"), files[0], files[middle]])
        plain = json.loads(output)
        print(f"{name}, baseline: {plain_seconds:.1f} s for one pair")
    for recipe in ("noise-aware", "paper"):
        command: Command = [*RAWNIND, "analyze", *files, "--recipe", recipe, "--json"]
        gigabytes = peak_gigabytes(command)  # first, so that it also fills the caches
        seconds, output = timed(command, repeats=3 if recipe == "noise-aware" else 1)
        ratio = f", {plain_seconds * pairs / seconds:.1f} times the baseline" if plain_seconds else ""
        print(f"{name}, {recipe}: {seconds:.2f} s, {seconds / pairs:.2f} s a pair, {gigabytes:.2f} GB{ratio}")
    if plain:
        ours = json.loads(output)[middle - 1]
        print("  paper recipe against the baseline:", *(f"{key} {ours[key]} / {plain[key]};" for key in AGREEING))
    print(f"{name}, inspect: {timed([*RAWNIND, 'inspect', files[0], '--json'], repeats=5)[0]:.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--keep", type=Path, help="keep the simulated files here, and use them again")
    parser.add_argument("--seed", type=int, default=7)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.cases:
            folder = (arguments.keep or Path(scratch)) / f"{name}-{arguments.seed}"
            measure(name, CASES[name], shoot(folder, CASES[name], arguments.seed))


if __name__ == "__main__":
    main()
