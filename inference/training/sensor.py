"""A camera's colours and its sensor's noise, drawn at random."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.training.pictures import Picture, log_uniform

# How much of each other sRGB primary a white-balanced camera channel takes in: the least and the most.
_LEAST_CROSSTALK = np.array([[0, 0.15, 0.0], [0.03, 0, 0.08], [0.0, 0.12, 0]])
_MOST_CROSSTALK = np.array([[0, 0.42, 0.12], [0.16, 0, 0.28], [0.08, 0.38, 0]])


def blur(image: NDArray, sigma: float) -> Picture:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma), np.float32)


def mix(image: NDArray, matrix: NDArray) -> Picture:
    return np.asarray(cv2.transform(image, matrix), np.float32)


@dataclass(frozen=True)
class Colours:
    from_srgb: NDArray[np.float32]  # linear sRGB to white-balanced camera RGB; each row sums to 1
    balance: NDArray[np.float32]  # the gains that make grey grey

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Colours":
        crosstalk = rng.uniform(_LEAST_CROSSTALK, _MOST_CROSSTALK) * min(1, rng.uniform(0.2, 2.5))
        warmth = log_uniform(rng, 0.65, 1.4)
        balance = np.array([log_uniform(rng, 1.5, 2.3) * warmth, 1, log_uniform(rng, 1.4, 2.2) / warmth])
        if rng.random() < 0.05:
            balance = np.ones(3)
        return cls((crosstalk + np.diag(1 - crosstalk.sum(axis=1))).astype(np.float32), balance.astype(np.float32))


@dataclass(frozen=True)
class SensorNoise:
    """Shot noise, and read noise with heavy tails, banding and hot pixels. Those are in units of `read`."""

    a: float
    read: float
    tails: float
    rows: float
    columns: float
    hot: float

    @classmethod
    def random(cls, rng: np.random.Generator, a: float) -> "SensorNoise":
        return cls(
            a=a,
            read=a * log_uniform(rng, 0.7, 8 if rng.random() < 0.5 else 2.5) + log_uniform(rng, 2e-5, 4e-4),
            tails=max(0, rng.uniform(-0.04, 0.06)),
            rows=max(0, rng.uniform(-0.1, 0.16)),
            columns=max(0, rng.uniform(-0.1, 0.08)),
            hot=log_uniform(rng, 5, 60) if rng.random() < 0.3 else 0,
        )

    def expose(self, rng: np.random.Generator, signal: NDArray[np.float32]) -> NDArray[np.float32]:
        """`signal` is (height, width, channels). The result is clipped at white, as a sensor's is."""
        height, width = signal.shape[:2]
        white = rng.standard_normal(signal.shape, np.float32)
        noise = white * (1 + self.tails * (white * white - 3))
        noise += self.rows * rng.standard_normal((height, 1, 1), np.float32)
        noise += self.columns * rng.standard_normal((1, width, 1), np.float32)
        noise.flat[rng.integers(noise.size, size=rng.poisson(1e-4 * noise.size))] += self.hot
        photons = rng.poisson(np.maximum(signal, 0) / self.a).astype(np.float32)
        return np.minimum(self.a * photons + self.read * noise, 1)
