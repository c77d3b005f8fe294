"""Frames with known truth, and stand-ins for weights that cannot be had."""

from dataclasses import replace

import numpy as np
import torch

from imaging import colour
from imaging.frame import Frame
from imaging.info import Kind
from imaging.simulation import BAYER, MARGIN, Scene, Shot, capture
from inference.networks.paper_unet import PaperUNet

NEUTRAL = np.array(capture(Scene.drawn(2, 2), Shot()).info.neutral)
PUBLISHED_SCALE = -1e6


def truth_of(scene):
    return np.minimum(scene.camera_rgb[MARGIN:-MARGIN, MARGIN:-MARGIN] * (scene.peak / 65535), 1)


def grey_scene(levels):
    """`levels` is (height, width): green, with white at 1."""
    peak = max(np.max(levels), 1e-6)
    rgb = np.pad(levels, MARGIN, "edge")[..., None] * NEUTRAL
    return Scene(np.rint(65535 / peak * rgb).astype(np.uint16), peak)


def full_rgb(scene, iso, kind, seed=0):
    """A linear or developed frame, with independent noise in every channel."""
    truth, (a, b) = truth_of(scene), BAYER.noise(iso)
    noisy = truth + np.sqrt(a * truth + b) * np.random.default_rng(seed).standard_normal(truth.shape)
    info = replace(capture(scene, Shot(iso)).info, kind=kind, cfa=None, pattern=None)
    black = 0 if kind is Kind.DEVELOPED else 4096
    return Frame(info, np.rint(black + (65535 - black) * noisy).clip(0, 65535).astype(np.uint16), black, 65535)


def shown(camera_rgb):
    return 255 * colour.srgb_curve(camera_rgb / NEUTRAL)


def psnr(camera_rgb, truth):
    return 10 * np.log10(255**2 / np.mean((shown(camera_rgb) - shown(truth)) ** 2))


def paper_stand_in(bayer):
    """A narrow state dict that blurs lightly through the first skip, at the published weights' wild scale."""
    torch.manual_seed(0)
    state = PaperUNet(bayer, width=4).state_dict()
    for name, tensor in state.items():
        tensor *= name.endswith("weight") and not name.startswith(("convs1", "tconvs4", "output"))
    taps = torch.tensor([0.15, 0.7, 0.15])
    for channel in range(4 if bayer else 3):
        state["convs1.0.weight"][channel, channel] = taps[:, None] * taps
        state["convs1.0.bias"][channel] = 1  # keeps the activations on their linear side
        for name, offset in (("convs1.2", 0), ("tconvs4.0", 4), ("tconvs4.2", 0)):
            state[f"{name}.weight"][channel, offset + channel, 1, 1] = 1
    mix = (
        torch.tensor([[1, 0, 0, 0], [0, 0.5, 0.5, 0], [0, 0, 0, 1]]).repeat_interleave(4, 0)
        if bayer
        else torch.eye(3, 4)
    )
    state["output_module.0.weight"][..., 0, 0] = PUBLISHED_SCALE * mix
    state["output_module.0.bias"][:] = -PUBLISHED_SCALE
    return state
