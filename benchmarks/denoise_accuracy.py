"""What the wrapper around the networks costs in accuracy: the noise estimate, the tiles' seams and bfloat16.

python benchmarks/denoise_accuracy.py

The raws are simulated from photographs that nothing here was tuned or trained on.
"""

import copy

import cv2
import numpy as np
import skimage.data
import torch
from numpy.typing import NDArray
from outside import shared

from imaging import colour
from imaging.frame import Frame
from imaging.noise.estimation import measure_noise
from imaging.simulation import BAYER, MARGIN, X_TRANS, Scene, Sensor, Shot, capture, true_signal
from inference.denoisers.network import NetworkDenoiser
from inference.denoising import Denoising
from inference.loading import load

SIDE = 512
CONDITIONS = {
    **{f"ISO {iso}": (Shot(iso), 512) for iso in (100, 400, 1600, 12800, 102400)},
    "ISO 25600, 4 stops under": (Shot(25600, light=1 / 16), 512),
    "ISO 25600, 2 stops over": (Shot(25600, light=4), 512),
    "ISO 51200, 2 stops under, clipped at black": (Shot(51200, light=1 / 4), 0),
}


def scenes() -> list[Scene]:
    photos = [cv2.imread(str(path))[300:, 400:, ::-1] for path in sorted(shared("data/unseen-photos").iterdir())]
    names = ("astronaut", "brick", "chelsea", "coffee", "grass", "gravel", "immunohistochemistry", "rocket")
    crops = [photo[:SIDE, :SIDE] for photo in (*photos, *(getattr(skimage.data, name)() for name in names))]
    return [Scene.from_photo(crop, *crop.shape[:2]) for crop in crops]


def estimated_over_true_sigma(scene: Scene, shot: Shot, sensor: Sensor) -> float:
    level, (a, b) = true_signal(scene, shot, sensor).clip(0, 1).mean(), sensor.noise(shot.iso)
    noise = measure_noise(capture(scene, shot, sensor))
    return float(np.sqrt((noise.a[1] * level + noise.b[1]) / (a * level + b)))


def shown(camera_rgb: NDArray, frame: Frame, scene: Scene) -> NDArray:
    to_srgb = colour.camera_to_srgb(frame.info.xyz_to_camera) / frame.info.neutral / scene.peak
    return 255 * colour.srgb_curve(camera_rgb @ to_srgb.T)


def seam_and_rounding(name: str, frame: Frame, scene: Scene) -> str:
    def denoised(tile: int, float32: bool) -> NDArray:
        denoiser = copy.copy(load(name, "cpu"))
        assert isinstance(denoiser, NetworkDenoiser)
        denoiser.tile, denoiser.quick = tile, torch.float32 if float32 else denoiser.quick
        return shown(Denoising(denoiser, frame).whole(), frame, scene)

    truth = shown(scene.camera_rgb[MARGIN:-MARGIN, MARGIN:-MARGIN] * scene.peak / 65535, frame, scene)
    exact, quick, tiled = denoised(SIDE, True), denoised(SIDE, False), denoised(SIDE // 2, True)
    step = np.diff(tiled - exact, axis=1)[:, SIDE // 2 - 1]
    loss = 10 * np.log10(np.mean((quick - truth) ** 2) / np.mean((exact - truth) ** 2))
    return f"a step of {np.sqrt(np.mean(step**2)):.2f}/255 at a seam; {loss:.3f} dB lost to reduced precision"


def main() -> None:
    views = scenes()
    for label, (shot, black) in CONDITIONS.items():
        sensors = Sensor("RGGB", black=black), Sensor("X-Trans", black=black)
        ratios = np.array([estimated_over_true_sigma(scene, shot, sensor) for scene in views for sensor in sensors])
        within = f"{np.sum(np.abs(ratios - 1) <= 0.15)} of {len(ratios)} within 15%"
        print(f"{label}: sigma {ratios.min():.2f} to {ratios.max():.2f}, median {np.median(ratios):.2f}, {within}")
    for name, sensor in (("bayer", BAYER), ("linear", X_TRANS)):
        for iso in (100, 1600, 12800, 102400):
            print(f"{name}, ISO {iso}: {seam_and_rounding(name, capture(views[1], Shot(iso), sensor), views[1])}")


if __name__ == "__main__":
    main()
