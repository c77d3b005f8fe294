"""Times the viewer's previews of a simulated pair, as a visitor of a real `rawnind serve`.

Every round has a pair that the inference worker has never seen, so "first" times include decoding the file.
"""

import statistics
import sys
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path

import requests
from rounds import print_medians, read_options

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from imaging.simulation import Scene, Shot, write_capture
from tests.remote import Remote
from tests.servers import serving, wait_for

PANES = ["noisy", "bayer", "clean"]
PANE = (1000, 640)  # a third of a 1920 x 1080 screen
POLL_S = 0.2  # as the viewer does
READS = 200


def accepted_pair(user: Remote, folder: Path, scene: Scene, seed: int) -> str:
    """Its manifest's URL."""
    bracket = user.new_bracket()
    for shot in (Shot(100), Shot(6400, shift=(3, -2))):
        path = write_capture(folder / f"iso{shot.iso}.dng", scene, shot, seed=seed)
        user.send(bracket, path.name, path.read_bytes())
    user.post(f"{bracket}/submit")
    [pair] = wait_for(lambda: user.finished(bracket), 600, 0.25)["pairs"]
    user.post(f"pairs/{pair['id']}/decide", outcome="accept", revision=pair["revision"])
    return f"{user.url}/api/previews/{pair['id']}/"


def get(session: requests.Session, url: str, **query: int) -> requests.Response:
    answer = session.get(url, params=query, timeout=120)
    answer.raise_for_status()
    return answer


def open_view(session: requests.Session, url: str, *, zoomed_in: bool) -> dict[str, float]:
    """Polls three panes, and fetches their tiles as they come, until the whole frame is denoised and scored."""
    start = time.perf_counter()
    manifest = get(session, url).json()
    height, width = manifest["height"], manifest["width"]
    if zoomed_in:
        top, left = (height - PANE[0]) // 2, (width - PANE[1]) // 2
        view = {"level": 0, "top": top, "left": left, "bottom": top + PANE[0], "right": left + PANE[1]}
    else:
        view = {"level": max((width // PANE[1]).bit_length() - 1, 0)}

    figures: dict[str, float] = {}
    held: dict[str, float] = {}

    def reached(name: str) -> None:
        figures.setdefault(f"{name}, s", time.perf_counter() - start)

    open_panes = list(PANES)
    while open_panes:
        for pane in list(open_panes):
            state = get(session, f"{url}layers/{pane}/", **view).json()
            if state["state"] == "failed":
                sys.exit(state["detail"])
            for tile in state["tiles"]:
                tile_url = f"{url}layers/{pane}/tiles/{view['level']}/{tile['row']}/{tile['column']}/"
                if tile["made"] > held.get(tile_url, 0):
                    held[tile_url] = float(get(session, tile_url).headers["X-Made"])
                    reached(f"{pane}: first pixels")
            if all(tile["made"] == 1 for tile in state["tiles"]):
                reached(f"{pane}: the view")
                if state["state"] == "done":
                    reached(f"{pane}: the frame")
                    open_panes.remove(pane)
        time.sleep(POLL_S)
    wait_for(lambda: get(session, f"{url}layers/bayer/scores/").status_code == 200, 600, POLL_S)
    reached("bayer: the frame's scores")
    shown = ["bayer: first pixels", "noisy: the view", "clean: the view", "bayer: the view", "bayer: the frame"]
    return {f"{name}, s": figures[f"{name}, s"] for name in [*shown, "bayer: the frame's scores"]}


def read_cached(session: requests.Session, url: str) -> dict[str, float]:
    def milliseconds(path: str) -> list[float]:
        times = []
        for _ in range(READS):
            start = time.perf_counter()
            assert get(session, url + path).status_code == 200
            times.append(1000 * (time.perf_counter() - start))
        return times

    tile, manifest = milliseconds("layers/bayer/tiles/0/0/0/"), milliseconds("")
    return {
        "cached tile, median, ms": statistics.median(tile),
        "cached tile, 95th percentile, ms": statistics.quantiles(tile, n=20)[-1],
        "manifest, median, ms": statistics.median(manifest),
    }


def main() -> None:
    options, scene = read_options(__doc__)

    rounds: list[dict[str, float]] = []
    # The site's log goes to standard error.
    with redirect_stdout(sys.stderr), tempfile.TemporaryDirectory() as name, serving(folder := Path(name)) as site:
        user, visitor = Remote(site.url, "benchmark", site.owner_link), requests.Session()
        visitor.trust_env = False  # looking for a proxy takes milliseconds a request
        open_view(visitor, accepted_pair(user, folder, Scene.drawn(512, 768), 0), zoomed_in=False)  # workers start
        for number in range(options.rounds):
            rounds.append({})
            for zoomed_in, label in [(True, "at 100%"), (False, "fitted")]:
                url = accepted_pair(user, folder, scene, 2 * number + zoomed_in)
                times = open_view(visitor, url, zoomed_in=zoomed_in)
                rounds[-1] |= {f"{label}, {name}": seconds for name, seconds in times.items()}
            rounds[-1] |= read_cached(visitor, url)

    print_medians(f"A simulated pair of {options.megapixels:g} MP in three panes", rounds)


if __name__ == "__main__":
    main()
