"""How close the noise-aware recipe comes to the truth, on DNG files from the outside simulator.

python benchmarks/pair_accuracy.py [--size 1024x1536] [--seed 0] [--photos FOLDER] [--scenes 3]
"""

import argparse
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from outside import outside_simulator, shared

from imaging.decoding.decoder import Decoder
from imaging.frame import Frame
from imaging.pairs.analysis import Analysis, Reference, analyze

simulate = outside_simulator()
ISOS = (400, 1600, 6400, 12800, 25600, 51200, 102400)
INSECT_RADIUS, INSECT_ISO, INSECT_LEVEL = 20, 12800, 0.003


class Studio:
    """Shoots one scene into real files, and decodes them."""

    def __init__(self, world: NDArray[np.float32], cfa: str, rng: np.random.Generator, decoder: Decoder) -> None:
        self.world, self.cfa, self.rng, self.decoder = world, cfa, rng, decoder
        self.reference = Reference(self.shoot(100))

    def shoot(self, iso: int, **how: object) -> Frame:
        shot = simulate.Shot("frame.dng", iso, **how)
        with tempfile.TemporaryDirectory() as folder:
            simulate.shoot(Path(folder), self.world, [shot], self.cfa, self.rng)
            return self.decoder.decode(Path(folder) / shot.name)

    def pair(self, iso: int, **how: object) -> Analysis:
        return analyze(self.reference, self.shoot(iso, **how))


def faultless(studio: Studio, iso: int, whole: bool) -> dict[str, float]:
    shift = studio.rng.integers(-128, 129, 2) if whole else studio.rng.uniform(-4, 4, 2)
    light = studio.rng.uniform(0.8, 1.15)
    found = studio.pair(iso, shift=tuple(shift.tolist()), light=light).figures
    assert found.noise is not None
    a, b = simulate.noise_of(iso)
    signal = studio.world.mean(axis=(0, 1)) * light
    sigma = np.sqrt((found.noise.a * signal + found.noise.b) / (a * signal + b))
    return {
        "whole shifts missed": whole and found.shift != tuple(shift),
        "shift error, px": np.abs(found.subpixel_shift - shift).max(),
        "gain error, %": 100 * abs(found.gain * light - 1),
        "sigma error, %": 100 * np.abs(sigma - 1).max(),
        "a error, %": 100 * np.abs(np.divide(found.noise.a, a) - 1).max(),
        "masked, %": 100 * (1 - found.kept),
        "not accepted": found.verdict != "accept",
    }


def insect_cover(studio: Studio) -> Iterator[float]:
    """The masked share of dark discs that lie three sigmas or more from their background's mean."""
    background = simulate.view(studio.world, simulate.Shot("", 100))[..., 1]
    rows, columns = np.ogrid[: background.shape[0], : background.shape[1]]
    a, b = simulate.noise_of(INSECT_ISO)
    for y, x in studio.rng.integers(40, np.subtract(background.shape, 40), (6, 2)).tolist():
        disc = np.hypot(rows - y, columns - x) <= INSECT_RADIUS
        level = background[disc].mean()
        if level - INSECT_LEVEL >= 3 * np.sqrt(a * level + b):
            yield float((studio.pair(INSECT_ISO, intruder=(y, x, INSECT_RADIUS)).mask[disc] == 0).mean())


def faults(studio: Studio, elsewhere: Studio) -> Iterator[tuple[str, Analysis]]:
    for iso in (400, 12800, 102400):
        yield "shaken by 2 px", studio.pair(iso, blur=2.0, shift=(1, -2))
        yield "another scene", analyze(studio.reference, elsewhere.shoot(iso))
        yield "black clean frame", analyze(Reference(studio.shoot(100, light=0.0)), studio.shoot(iso))
        yield "noisier clean frame", analyze(Reference(studio.shoot(iso)), studio.shoot(iso // 4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="1024x1536")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--photos", type=Path)
    parser.add_argument("--scenes", type=int, default=3, help="one is drawn, and the rest are photographs")
    arguments = parser.parse_args()
    rng, size = np.random.default_rng(arguments.seed), list(map(int, arguments.size.split("x")))
    photos = rng.permutation(sorted(map(str, (arguments.photos or shared("data/unseen-photos")).iterdir())))
    errors, covers, verdicts = defaultdict(list), [], defaultdict(Counter)
    with Decoder() as decoder:
        for photo in [None, *photos[: arguments.scenes - 1]]:
            for cfa in (str(rng.choice(["RGGB", "BGGR", "GRBG", "GBRG"])), "XTRANS"):
                studio, elsewhere = (Studio(simulate.scene(*size, rng, at), cfa, rng, decoder) for at in (photo, None))
                for iso in ISOS:
                    errors[iso] += [faultless(studio, iso, whole) for whole in (True, False)]
                covers += insect_cover(studio)
                for fault, found in faults(studio, elsewhere):
                    codes = " ".join(reason.code for reason in found.figures.reasons)
                    verdicts[fault][f"{found.figures.verdict}: {codes}"] += 1

    names = list(errors[ISOS[0]][0])
    print(f"Faultless pairs (simulated), the worst of {len(errors[ISOS[0]])} at each ISO")
    print("ISO", *names, sep=" | ")
    for iso, rows in errors.items():
        print(iso, *(f"{max(row[name] for row in rows):.3f}" for name in names), sep=" | ")
    print(f"Insects: {len(covers)}, the least covered {min(covers):.1%}")
    for fault, outcomes in verdicts.items():
        print(fault, dict(outcomes))


if __name__ == "__main__":
    main()
