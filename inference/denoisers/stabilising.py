"""The generalised Anscombe transform, with an inverse that adds no bias."""

import numpy as np
from numpy.typing import NDArray

from imaging.frame import Frame
from imaging.pairs.results import Noise

Floats = NDArray[np.float32]

_LEAST_A = 1e-7
_MOST_OFFSET = 4  # of white: beyond it the curve is a straight line anyway


class Stabiliser:
    """Takes camera RGB to white-balanced square roots, in which each colour's noise is `sigmas` at every level."""

    def __init__(self, frame: Frame, noise: Noise) -> None:
        b = np.array(noise.b)
        a = np.maximum(noise.a, np.maximum(b / _MOST_OFFSET, _LEAST_A))
        self._offset = (3 / 8 * a + b / a).astype(np.float32)
        self._balance = 1 / np.array(frame.info.neutral, np.float32)
        self.sigmas = (np.sqrt(a * self._balance) / 2).astype(np.float32)

        steps = np.linspace(-0.5, 1.2, 1701)[:, None]
        self._signals = steps * np.abs(steps) + np.zeros(3)
        deviates, chances = np.polynomial.hermite_e.hermegauss(33)
        noisy = self._signals + deviates[:, None, None] * np.sqrt(a * self._signals.clip(0) + b)
        self._means = np.maximum.accumulate(np.average(self.apply(noisy), axis=0, weights=chances))

    def apply(self, values: NDArray) -> Floats:
        return np.sqrt(self._balance * np.maximum(values + self._offset, 0))

    def invert(self, means: Floats) -> Floats:
        planes = [np.interp(means[..., c], self._means[:, c], self._signals[:, c]) for c in range(3)]
        return np.maximum(np.dstack(planes), -self._offset).astype(np.float32)
