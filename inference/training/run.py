"""One training run, which ends at a set time and can be interrupted and resumed."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.utils.data import default_collate

from inference.networks.shipped import load_network
from inference.training.developed_pairs import developed_pair
from inference.training.losses import developed_loss, raw_loss
from inference.training.muon import Muon
from inference.training.pictures import Pictures, split_photos
from inference.training.raw_pairs import bayer_pair, linear_pair

_WARM_UP_STEPS = 100
_DECAY_SHARE = 0.7  # the last part of the run, over which the rate falls to zero


@dataclass(frozen=True)
class Recipe:
    pair: Callable[[np.random.Generator, Pictures, int], tuple[Tensor, ...]]
    loss: Callable[[nn.Module, Any], Tensor]


RECIPES = {
    "bayer": Recipe(bayer_pair, raw_loss),
    "linear": Recipe(linear_pair, raw_loss),
    "developed": Recipe(developed_pair, developed_loss),
}


@dataclass(frozen=True)
class Plan:
    name: str
    photos: Path
    out: Path  # a folder, for the weights and the checkpoint
    ends_at: float  # as time.time() counts
    start: Path | None = None  # weights to begin from
    rate: float = 7e-4
    batch: int = 16
    size: int = 128
    validation_batches: int = 6
    seconds_between_saves: float = 240


@dataclass(frozen=True)
class Progress:
    steps: int
    validation_db: float  # the loss on held-out photographs, negated: higher is better


def train(plan: Plan) -> Iterator[Progress]:
    """Saves and reports before the first step, at intervals, and at the end. A checkpoint in `out` is resumed."""
    recipe = RECIPES[plan.name]
    training, held_out = map(Pictures, split_photos(plan.photos))
    network = load_network(plan.name, plan.start)
    optimiser = Muon(network)
    plan.out.mkdir(parents=True, exist_ok=True)
    checkpoint = plan.out / f"{plan.name}.checkpoint"
    steps, began_at = 0, time.time()
    if checkpoint.exists():
        weights, optimiser.momenta, optimiser.squares, steps, began_at = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(weights)

    def batch(pictures: Pictures, *seed: int) -> Any:  # noqa: ANN401
        rng = np.random.default_rng(seed)
        return default_collate([recipe.pair(rng, pictures, plan.size) for _ in range(plan.batch)])

    validation = [batch(held_out, 0, index) for index in range(plan.validation_batches)]

    @torch.no_grad()
    def save() -> Progress:
        weights = network.state_dict()
        partial = checkpoint.with_suffix(".partial")
        torch.save((weights, optimiser.momenta, optimiser.squares, steps, began_at), partial)
        partial.replace(checkpoint)
        save_file({key: value.half().contiguous() for key, value in weights.items()}, partial)
        partial.replace(checkpoint.with_suffix(".safetensors"))
        return Progress(steps, -float(np.mean([recipe.loss(network, pairs).item() for pairs in validation])))

    yield save()
    while time.time() < plan.ends_at:
        save_at = min(plan.ends_at, time.time() + plan.seconds_between_saves)
        while (now := time.time()) < save_at:
            steps += 1
            left = (plan.ends_at - now) / (plan.ends_at - began_at)
            network.zero_grad()
            recipe.loss(network, batch(training, 1, steps)).backward()
            optimiser.step(plan.rate * min(steps / _WARM_UP_STEPS, 1, left / _DECAY_SHARE))
        yield save()
