"""Filter arrays as planes of ones and zeros, and a plain interpolation that suits any of them."""

from collections.abc import Sequence

import torch
from torch import Tensor

RGGB = ((0, 1), (1, 2))
_WEIGHT_BY_DISTANCE = {1: 0.5, 2: 0.02}


def sensed_by(pattern: Sequence[Sequence[int]], height: int, width: int, y: int = 0, x: int = 0) -> Tensor:
    """(3, height, width): 1 where a pixel senses that colour, for a window that starts at the pattern's `y`, `x`."""
    cell = torch.tensor(pattern).roll((-y, -x), (0, 1)) == torch.arange(3).view(3, 1, 1)
    return cell.float().repeat(1, -(-height // cell.shape[1]), -(-width // cell.shape[2]))[:, :height, :width]


def interpolate(sparse: Tensor, sensed: Tensor) -> Tensor:
    """Fills the zeros between each colour's samples with a weighted mean of those within two pixels."""
    return torch.lerp(_spread(sparse).div_(_spread(sensed).clamp_(min=1e-6)), sparse, sensed)


def _spread(x: Tensor) -> Tensor:
    for dim in (-2, -1):
        total = x.clone()
        for distance, weight in _WEIGHT_BY_DISTANCE.items():
            length = x.shape[dim] - distance
            total.narrow(dim, 0, length).add_(x.narrow(dim, distance, length), alpha=weight)
            total.narrow(dim, distance, length).add_(x.narrow(dim, 0, length), alpha=weight)
        x = total
    return x
