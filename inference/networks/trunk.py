"""The U-Net inside all three denoisers."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

SIZE_MULTIPLE = 32  # of an image's sides, and of a tile's origin


def _conv(c_in: int, c_out: int) -> nn.Conv2d:
    return nn.Conv2d(c_in, c_out, 3, padding=1, bias=False)


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _conv(width, width), _conv(width, width)

    def forward(self, x: Tensor) -> Tensor:
        return self.second(self.first(x).relu_()).add_(x)


class Trunk(nn.Module):
    """A residual U-Net from half-resolution planes to full-resolution RGB.

    It has no biases, so scaling its input scales its output exactly, and exposure does not matter.
    """

    def __init__(self, c_in: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        steps = list(pairwise(widths))
        self.head, self.tail = _conv(c_in, widths[0]), _conv(widths[0], 12)
        self.encode = nn.ModuleList(Block(fine) for fine, _ in steps)
        self.down = nn.ModuleList(nn.Conv2d(fine, coarse, 2, 2, bias=False) for fine, coarse in steps)
        self.middle = nn.Sequential(Block(widths[-1]), Block(widths[-1]))
        self.up = nn.ModuleList(nn.ConvTranspose2d(coarse, fine, 2, 2, bias=False) for fine, coarse in steps)
        self.decode = nn.ModuleList(Block(fine) for fine, _ in steps)
        nn.init.zeros_(self.tail.weight)

    def forward(self, planes: Tensor, constants: Tensor) -> Tensor:
        """`constants` is (N, C, 1, 1). Channels of zeros follow it, up to a count that convolution kernels like."""
        constants = F.pad(constants, (0, 0, 0, 0, 0, self.head.in_channels - planes.shape[1] - constants.shape[1]))
        x = torch.cat([planes, constants.expand(len(planes), -1, *planes.shape[2:])], 1)
        x = self.head(x.contiguous(memory_format=torch.channels_last))
        skips = []
        for encode, down in zip(self.encode, self.down, strict=True):
            skips.append(encode(x))
            x = down(skips[-1])
        x = self.middle(x)
        for up, decode in zip(reversed(self.up), reversed(self.decode), strict=True):
            x = decode(up(x).add_(skips.pop()))
        return F.pixel_shuffle(self.tail(x).contiguous(), 2).float()
