"""The two raw denoisers, which demosaic as they denoise."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inference.networks.companding import compand, expand
from inference.networks.mosaic import interpolate
from inference.networks.trunk import Trunk

_INPUT_GAIN = 4
_LEAST_A = 1e-9


class RawNetwork(nn.Module, ABC):
    trunk: Trunk

    def forward(self, samples: Tensor, sensed: Tensor, a: Tensor, b: Tensor, balance: Tensor) -> Tensor:
        """Camera RGB in the units of `samples`: black at 0, white at 1, neither clipped nor white-balanced.

        `samples` is a mosaic, (N, 1, H, W), or full RGB. `sensed` is 1 where a pixel senses a colour.
        `a`, `b` and `balance` are (N, 3, 1, 1). A sample's variance is `a * signal + b`, and `balance` makes grey grey.
        """
        a, b = a.clamp(min=_LEAST_A) * balance, b.clamp(min=0) * balance**2
        typical_a = a.mean(1, keepdim=True)
        # With this knee, companded noise is about sqrt(a) / 2 at every level. One for all colours keeps grey grey.
        knee = 4 * b.mean(1, keepdim=True) / typical_a + 4 * typical_a
        sparse = compand(samples * balance, knee).mul_(sensed)
        base = interpolate(sparse, sensed)
        level, typical = 2 * a.sqrt(), 2 * typical_a.sqrt()
        constants = torch.cat([typical, knee.sqrt() / 2, level[:, ::2] - level[:, 1:2]], 1)
        planes = F.pixel_unshuffle(self.planes(sparse, base, level * sensed), 2)
        correction = self.trunk(planes.mul_(_INPUT_GAIN), _INPUT_GAIN * constants)
        return expand(base.add_(correction, alpha=1 / _INPUT_GAIN), knee) / balance

    @abstractmethod
    def planes(self, sparse: Tensor, interpolated: Tensor, noise_levels: Tensor) -> Tensor:
        """What the trunk sees, at full resolution."""


class BayerNetwork(RawNetwork):
    """For RGGB alone, which it packs into four planes."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk(8, (24, 48, 80, 128, 160))

    def planes(self, sparse: Tensor, interpolated: Tensor, noise_levels: Tensor) -> Tensor:
        return sparse.sum(1, keepdim=True)


class LinearNetwork(RawNetwork):
    """For any filter array, or for full RGB, where `sensed` is all ones."""

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk(32, (32, 56, 80, 128, 160))

    def planes(self, sparse: Tensor, interpolated: Tensor, noise_levels: Tensor) -> Tensor:
        return torch.cat([interpolated, noise_levels], 1)
