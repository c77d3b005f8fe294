"""Times a simulated bracket from its first uploaded byte to its verdicts, through a real `rawnind serve`.

`rawnind analyze` on the same files, in the same run, shows what the site adds.
"""

import sys
import tempfile
import time
from contextlib import redirect_stdout, suppress
from pathlib import Path

import psutil
from processes import RAWNIND, timed
from rounds import print_medians, read_options

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from imaging.simulation import Scene, Shot, write_capture
from tests.remote import Remote
from tests.servers import Site, serving

NOISY_ISOS = [400, 1600, 3200, 6400, 12800, 25600]
POLL_S = 0.25


def shoot(folder: Path, scene: Scene, seed: int) -> list[Path]:
    """The clean frame comes first."""
    shots = [Shot(100), *(Shot(iso, shift=(step, -step)) for step, iso in enumerate(NOISY_ISOS))]
    return [write_capture(folder / f"iso{shot.iso}.dng", scene, shot, seed=seed) for shot in shots]


def through_site(site: Site, user: Remote, files: list[Path]) -> dict[str, float]:
    bracket = user.new_bracket()
    start = time.perf_counter()
    for path in files:
        with path.open("rb") as file:
            user.send(bracket, path.name, file)
    progress = user.post(f"{bracket}/submit")
    figures = {"uploaded, s": time.perf_counter() - start}
    while progress["state"] != "finished":
        time.sleep(POLL_S)
        progress = user.get(f"{bracket}/progress")
        if any(pair["analysis"] for pair in progress["pairs"]):
            figures.setdefault("first verdict, s", time.perf_counter() - start)
    figures["last verdict, s"] = time.perf_counter() - start
    verdicts = [pair["analysis"] and pair["analysis"]["verdict"] for pair in progress["pairs"]]
    if verdicts != ["accept"] * len(NOISY_ISOS):
        sys.exit(f"Faultless pairs came out as {verdicts}, so the times mean nothing.")
    return figures | {"largest process's peak, MB": max(map(peak_megabytes, site.process.children(recursive=True)))}


def peak_megabytes(process: psutil.Process) -> float:
    with suppress(OSError, IndexError):  # only Linux keeps it
        return int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000
    return float("nan")


def main() -> None:
    options, scene = read_options(__doc__)

    rounds = []
    # The site's log goes to standard error.
    with redirect_stdout(sys.stderr), tempfile.TemporaryDirectory() as name, serving(folder := Path(name)) as site:
        user = Remote(site.url, "benchmark")
        through_site(site, user, shoot(folder, Scene.drawn(512, 768), 0))  # the worker starts, and compiles its loops
        for seed in range(options.rounds):  # new bytes each time, so that nothing is reused
            files = shoot(folder, scene, seed)
            figures = through_site(site, user, files)
            figures["rawnind analyze, s"], _ = timed([*RAWNIND, "analyze", *files, "--json"])
            rounds.append(figures | {"site / command": figures["last verdict, s"] / figures["rawnind analyze, s"]})

    print_medians(f"1 + {len(NOISY_ISOS)} simulated frames of {options.megapixels:g} MP", rounds)


if __name__ == "__main__":
    main()
