"""The optimiser: orthogonalised momentum (Muon) for a network's inner kernels, and Adam for its first and last."""

import torch
from torch import Tensor, nn

_WEIGHT_DECAY = 0.1


class Muon:
    def __init__(self, network: nn.Module) -> None:
        self.parameters = dict(network.named_parameters())
        self.momenta = {name: torch.zeros_like(parameter) for name, parameter in self.parameters.items()}
        self.squares = {
            name: torch.zeros_like(m) for name, m in self.momenta.items() if "head" in name or "tail" in name
        }

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Gradients are scaled to a norm of 1, so that an odd batch weighs no more than another."""
        gradients = {name: p.grad for name, p in self.parameters.items() if p.grad is not None}
        norm = torch.nn.utils.get_total_norm(gradients.values(), error_if_nonfinite=True) + 1e-12
        for name, gradient in gradients.items():
            parameter, momentum = self.parameters[name], self.momenta[name].lerp_(gradient.div_(norm), 0.08)
            if name in self.squares:
                square = self.squares[name].lerp_(gradient * gradient, 0.01)
                parameter.addcdiv_(momentum, square.sqrt() + 1e-8, value=-rate / 2)
            else:
                direction = _orthogonalised(gradient.lerp_(momentum, 0.92))
                parameter.mul_(1 - rate * _WEIGHT_DECAY).add_(direction, alpha=-rate)


def _orthogonalised(kernel: Tensor) -> Tensor:
    """Newton-Schulz steps bring every singular value near 1. The result's elements are about 0.2 in size."""
    rows = kernel.permute(0, 2, 3, 1)  # free, for a kernel stored channels last
    x = (rows.flatten(1) / (rows.norm() + 1e-12)).bfloat16()
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return (0.2 * max(x.shape) ** 0.5 * x).view(rows.shape).permute(0, 3, 1, 2)
