"""A window's counts as the values that a denoiser takes."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import torch
from torch import Tensor

from imaging.frame import Frame
from imaging.info import Kind
from imaging.pairs.results import Noise
from inference.highlights import clipping_level
from inference.tiling import Window

_FAR = 4  # sigmas below black: so few samples get there that their value does not matter
_BEYOND_WHITE = 0.7  # sigmas: the mean excess of a clipped sample, for signals just under white


@dataclass(frozen=True)
class Samples:
    """Given the noise, a sample that the sensor clipped takes the mean of what it might have been.

    Otherwise a camera that clips at black would get lifted, magenta shadows, and every camera pink near white.
    """

    frame: Frame
    noise: Noise | None = None

    def values(self, window: Window, device: torch.device | str = "cpu") -> Tensor:
        """(1, channels, height, width). Counts cross to the device, being half the size of floats."""
        frame, span = self.frame, self.frame.white - self.frame.black
        counts = torch.from_numpy(window.counts).to(device).float().permute(2, 0, 1).contiguous()[None]
        if self.noise and frame.info.kind is Kind.MOSAIC:
            a, b = self.noise.a[1], max(self.noise.b[1], 1e-20)
            depth = min(frame.black / span / math.sqrt(b), _FAR)
            below = (NormalDist().pdf(depth) / NormalDist().cdf(-depth) - depth) * math.sqrt(b)
            counts.masked_fill_(counts >= clipping_level(frame), frame.white + _BEYOND_WHITE * span * math.sqrt(a + b))
            counts.masked_fill_(counts == 0, -below * span)
        return counts.sub_(frame.black).div_(span)
