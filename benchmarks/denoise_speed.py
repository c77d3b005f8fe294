"""Denoising whole simulated frames, beside the paper's U-Nets run plainly in the same process.

python benchmarks/denoise_speed.py [--size 4000 6000] [--iso 6400] [--device cpu]

Ours is timed from counts to camera RGB, with the noise estimate and the tiles' overlap. The U-Nets are timed on the
network alone, untrained and in float32, in tiles with no overlap: whole, a 24 MP frame would need over 10 GB.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch
from processes import RAWNIND, peak_gigabytes

from imaging.dng import write_dng
from imaging.frame import Frame
from imaging.simulation import BAYER, X_TRANS, Scene, Shot, capture
from inference.denoisers.base import TILE, Denoiser
from inference.denoisers.devices import choose_device
from inference.denoising import Denoising
from inference.loading import load
from inference.networks.paper_unet import PaperUNet
from inference.tiling import Box


def seconds(work: Callable[[], object], device: torch.device) -> float:
    began = time.perf_counter()
    work()
    if device.type == "cuda":
        torch.cuda.synchronize(device)
    return time.perf_counter() - began


def plain_seconds(frame: Frame, bayer: bool, side: int, device: torch.device) -> float:
    network = PaperUNet(bayer).eval().to(device)
    channels, shrink = (4, 2) if bayer else (3, 1)
    whole = Box.around(frame)
    shapes = [[-(-length // 32) * 32 // shrink for length in (tile & whole).shape] for tile in whole.tiles(side)]
    image = torch.rand(1, channels, side, side, device=device)

    def run(sizes: list[list[int]]) -> None:
        with torch.inference_mode():
            for height, width in sizes:
                network(image[..., :height, :width])

    run(shapes[:1])
    return seconds(lambda: run(shapes), device)


def measure(frame: Frame, denoiser: Denoiser, device: torch.device) -> None:
    name, megapixels = denoiser.model.name, frame.counts.size / 1e6
    Denoising(denoiser, frame).region(Box(0, 0, 1, 1))  # a worker is warm
    middle = Box(TILE, TILE, 2 * TILE, 2 * TILE)
    first = seconds(lambda: Denoising(denoiser, frame).region(middle), device)
    ours = seconds(lambda: Denoising(denoiser, frame).whole(), device)
    plain = plain_seconds(frame, name == "bayer", denoiser.tile, device)
    print(f"{name}, {megapixels:.1f} MP: {ours:.2f} s, the paper's U-Net {plain:.2f} s, {plain / ours:.1f} times")
    print(f"{name}, first {TILE} px tile with the noise estimate: {first:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        write_dng(source := Path(folder, "noisy.dng"), frame)
        began = time.perf_counter()
        gigabytes = peak_gigabytes([*RAWNIND, "denoise", source, "--out", Path(folder, "out"), "--device", str(device)])
    print(
        f"{name}, rawnind denoise while its memory is sampled: {time.perf_counter() - began:.1f} s, {gigabytes:.2f} GB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, nargs=2, default=(4000, 6000), metavar=("HEIGHT", "WIDTH"))
    parser.add_argument("--iso", type=int, default=6400)
    parser.add_argument("--device")
    arguments = parser.parse_args()
    device, scene = choose_device(arguments.device), Scene.drawn(*arguments.size)
    print(f"Simulated ISO {arguments.iso} on {device}, {torch.get_num_threads()} threads")
    for name, sensor in (("bayer", BAYER), ("linear", X_TRANS)):
        measure(capture(scene, Shot(iso=arguments.iso), sensor), load(name, str(device)), device)


if __name__ == "__main__":
    main()
