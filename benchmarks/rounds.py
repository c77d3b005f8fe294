"""What the benchmarks of a running site share: their options, their scene and their table."""

import argparse
import statistics

from imaging.simulation import Scene


def read_options(description: str | None) -> tuple[argparse.Namespace, Scene]:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--megapixels", type=float, default=24)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    height = round((options.megapixels * 1e6 / 1.5) ** 0.5)
    return options, Scene.drawn(height, round(1.5 * height))


def print_medians(subject: str, rounds: list[dict[str, float]]) -> None:
    print(f"{subject}. Median (range) of {len(rounds)}:")
    width = max(map(len, rounds[0])) + 2
    for key in rounds[0]:
        values = [figures[key] for figures in rounds]
        print(f"{key:{width}}{statistics.median(values):8.2f}  ({min(values):.2f} to {max(values):.2f})")
