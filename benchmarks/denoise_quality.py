"""The shipped denoisers beside BM3D, on simulated raws, PolyU's crops and real bursts. Needs the bm3d extra.

python benchmarks/denoise_quality.py [--photo FILE]... [--iso N]... [--side 256] [--crops FOLDER] [raw] [polyu] [bursts]
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from outside import shared
from PIL import Image

from imaging import colour
from imaging.decoding.decoder import Decoder
from imaging.development import Development
from imaging.frame import Frame
from imaging.info import Kind
from imaging.noise.estimation import measure_noise
from imaging.scores.encoded import score
from imaging.simulation import BAYER, MARGIN, X_TRANS, Scene, Shot, capture
from inference.denoisers.demosaic import camera_rgb
from inference.denoising import denoise
from inference.tiling import Box, Window

ISOS = (1600, 3200, 6400, 12800, 25600, 51200, 102400)
BORDER = 8  # of a crop, left out of its scores
BM3D_EVERY = 25  # of PolyU's crops: all of them would take it most of an hour

Picture = NDArray[np.uint16 | np.uint8]


def centre(frame: Frame, side: int) -> tuple[Frame, tuple[slice, slice]]:
    """A crop on the filter array's own phase, and where it lies."""
    top, left = ((length - side) // 12 * 6 for length in frame.counts.shape[:2])
    place = np.s_[top : top + side, left : left + side]
    info = replace(frame.info, height=side, width=side)
    return replace(frame, info=info, counts=np.ascontiguousarray(frame.counts[place])), place


def plain(frame: Frame) -> NDArray[np.float32]:
    return camera_rgb(Window.cut(frame, Box.around(frame)), frame)


def develop(camera: NDArray, development: Development) -> Picture:
    balanced = np.minimum(camera[BORDER:-BORDER, BORDER:-BORDER] * development.white_balance, 1)
    light = development.exposure * balanced @ np.transpose(development.camera_to_srgb)
    return np.rint(65535 * colour.srgb_curve(light)).astype(np.uint16)


def contenders(frame: Frame, side: int) -> tuple[list[NDArray], tuple[slice, slice]]:
    """A crop as it is, after BM3D and after our model. Both are told the same estimate, from the whole frame."""
    noise = None if frame.info.kind is Kind.DEVELOPED else measure_noise(frame)
    crop, place = centre(frame, side)
    return [plain(crop), denoise(crop, "bm3d", noise=noise), denoise(crop, noise=noise)], place


def figures(reference: Picture, pictures: Sequence[Picture]) -> list[tuple[float | None, ...]]:
    return [(found.psnr, found.ms_ssim, found.ssim) for found in (score(reference, picture) for picture in pictures)]


def report(label: str, rows: Sequence[list[tuple[float | None, ...]]]) -> None:
    means = np.mean(np.array(rows, float), axis=0)
    cells = [f"{psnr:.2f}, {ms_ssim:.4f}, {ssim:.4f}" for psnr, ms_ssim, ssim in means]
    print(f"| {label} | {' | '.join(cells)} | {means[-1, 0] - means[-2, 0]:+.2f} |", flush=True)


def keep(folder: Path | None, name: str, pictures: Sequence[Picture]) -> None:
    if folder:
        folder.mkdir(parents=True, exist_ok=True)
        strip = np.hstack([picture // (np.iinfo(picture.dtype).max // 255) for picture in pictures])
        Image.fromarray(strip.astype(np.uint8)).save(folder / f"{name}.png")


def raw(options: argparse.Namespace) -> None:
    photos = {
        path.stem: np.asarray(Image.open(path).convert("RGB"))
        for path in options.photo or sorted(shared("data/unseen-photos").iterdir())
    }
    scenes = {name: Scene.from_photo(photo, photo.shape[0], photo.shape[1]) for name, photo in photos.items()}
    for sensor in (BAYER, X_TRANS):
        for iso in options.iso or ISOS:
            rows = []
            for name, scene in scenes.items():
                frame = capture(scene, Shot(iso), sensor)
                results, place = contenders(frame, options.side)
                truth = scene.camera_rgb[MARGIN:, MARGIN:][place] * (scene.peak / 65535)
                development = replace(Development.of(frame), exposure=1 / scene.peak)  # gives the photograph back
                clean, *pictures = (develop(image, development) for image in (truth, *results))
                rows.append(figures(clean, pictures))
                keep(options.crops, f"{name}-{sensor.cfa}-{iso}", [*pictures, clean])
            report(f"simulated {sensor.cfa}, ISO {iso}", rows)


def polyu(options: argparse.Namespace) -> None:
    """On whole crops and 8-bit values, as its paper scores them."""

    def stored(light: NDArray) -> Picture:
        return np.rint(255 * colour.srgb_curve(light)).astype(np.uint8)

    every, some = [], []
    with Decoder() as decoder:
        for index, path in enumerate(sorted(shared("data/polyu/CroppedImages").glob("*_real.JPG"))):
            frame, mean = decoder.decode(path), decoder.read_encoded(str(path).replace("_real.", "_mean."))
            noisy, ours = decoder.read_encoded(path), stored(denoise(frame))
            every.append(figures(mean, [noisy, ours]))
            if index % BM3D_EVERY == 0:
                pictures = [noisy, stored(denoise(frame, "bm3d")), ours]
                some.append(figures(mean, pictures))
                keep(options.crops, path.stem, [*pictures, mean])
    report(f"PolyU, {len(some)} crops", some)
    report(f"PolyU, all {len(every)} crops, without BM3D", every)


def bursts(options: argparse.Namespace) -> None:
    """The first frame against the mean of the others, which keeps their fixed pattern and some of their noise."""
    with Decoder() as decoder:
        for folder in sorted(shared("data/bursts").iterdir()):
            frame, *others = map(decoder.decode, sorted(folder.iterdir()))
            results, place = contenders(frame, 384)
            mean = np.mean([plain(other)[place] for other in others], axis=0)
            clean, *pictures = (develop(image, Development.of(frame)) for image in (mean, *results))
            report(f"{folder.name}, against {len(others)} frames", [figures(clean, pictures)])
            keep(options.crops, folder.name, [*pictures, clean])


PARTS = {"raw": raw, "polyu": polyu, "bursts": bursts}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--photo", action="append", type=Path, help="simulate raws of this photograph instead")
    parser.add_argument("--iso", action="append", type=int)
    parser.add_argument("--side", type=int, default=256, help="of the centre crop of a simulated raw")
    parser.add_argument("--crops", type=Path, help="a folder for strips of noisy, BM3D, ours and the reference")
    arguments = parser.parse_args()
    print("| PSNR in dB, MS-SSIM, SSIM | noisy | BM3D | ours | dB gained on the column before |\n|---|---|---|---|---|")
    for part in arguments.parts:
        PARTS[part](arguments)
