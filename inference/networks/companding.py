"""A curve that evens out shot noise, and its inverse."""

import torch
from torch import Tensor


def compand(x: Tensor, knee: Tensor | float) -> Tensor:
    """Linear near zero and a square root above the knee; odd, so that negative samples survive."""
    return x * torch.rsqrt(x.abs() + knee)


def expand(u: Tensor, knee: Tensor | float) -> Tensor:
    return u * (u.abs() + torch.sqrt(u * u + 4 * knee)) / 2
