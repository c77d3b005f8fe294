"""Our own networks."""

import torch
from torch import nn

from imaging.frame import Frame
from imaging.noise.estimation import measure_noise
from imaging.pairs.results import Noise
from inference.denoisers.base import Filter, Pixels
from inference.denoisers.encoding import to_codes, to_light
from inference.denoisers.network import NetworkDenoiser, as_pixels
from inference.networks.shipped import NETWORKS
from inference.tiling import Window


class OwnDenoiser(NetworkDenoiser):
    def build(self) -> nn.Module:
        return NETWORKS[self.model.architecture]()


class RawDenoiser(OwnDenoiser):
    def prepare(self, frame: Frame, noise: Noise | None) -> Filter:
        noise = noise or measure_noise(frame)
        balance = [1 / level for level in frame.info.neutral]
        a, b, gains = torch.tensor([noise.a, noise.b, balance], dtype=torch.float32, device=self.device).view(
            3, 1, 3, 1, 1
        )

        def denoise(window: Window) -> Pixels:
            sensed = torch.from_numpy(window.sensed).to(self.device).float()[None]
            return as_pixels(self.run(self.values(window, frame), sensed, a, b, gains))

        return denoise


class DevelopedDenoiser(OwnDenoiser):
    def prepare(self, frame: Frame, noise: Noise | None) -> Filter:
        def denoise(window: Window) -> Pixels:
            codes = torch.from_numpy(to_codes(window.counts)).to(self.device).permute(2, 0, 1).contiguous()
            return to_light(as_pixels(self.run(codes[None])))

        return denoise
