"""A camera's own processing, drawn at random: demosaicing, a tone curve, noise reduction and sharpening."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from inference.training.pictures import Picture, log_uniform
from inference.training.sensor import Colours, blur, mix

_BLACK, _SPAN = 16384, 16384  # room for noise below black, and for white balance above white
_CURVE_STEPS = 4096
_TO_YCC = np.array([[0.299, 0.587, 0.114], [-0.1687, -0.3313, 0.5], [0.5, -0.4187, -0.0813]])
_FROM_YCC = np.linalg.inv(_TO_YCC)


def mosaic(image: NDArray[np.float32]) -> NDArray[np.float32]:
    """RGGB, (height, width, 1)."""
    samples = image[..., 1:2].copy()
    samples[::2, ::2, 0], samples[1::2, 1::2, 0] = image[::2, ::2, 0], image[1::2, 1::2, 2]
    return samples


@dataclass(frozen=True)
class Camera:
    """Thresholds are in code values from 0 to 1, and radii in pixels. A `kept` share escapes noise reduction."""

    colours: Colours
    to_srgb: NDArray[np.float64]
    curve: NDArray[np.float32]
    crispness: float  # of the demosaicing: 0 interpolates each colour alone, 1 takes detail from every sample
    cores: bool  # luma is cleaned by shrinking small detail, rather than by a bilateral filter
    luma_threshold: float
    luma_radius: float
    luma_kept: float
    chroma_threshold: float
    chroma_shrink: int
    chroma_kept: float
    sharpening: float
    sharpening_radius: float

    @classmethod
    def random(cls, rng: np.random.Generator, a: float) -> "Camera":
        """Its noise reduction is set for shot noise of `a`, as a maker's is for each ISO. A few have none."""
        colours, sigma, cleans = Colours.random(rng), 0.6 * a**0.5, rng.random() < 0.85
        saturation = rng.uniform(0.6, 1.15)
        return cls(
            colours=colours,
            to_srgb=_FROM_YCC @ np.diag([1, saturation, saturation]) @ _TO_YCC @ np.linalg.inv(colours.from_srgb),
            curve=_tone_curve(log_uniform(rng, 2e-3, 4e-2), rng.uniform(0, 0.8)),
            crispness=min(1, rng.uniform(0, 1.3)),
            cores=rng.random() < 0.5,
            luma_threshold=sigma * log_uniform(rng, 1.3, 6),
            luma_radius=log_uniform(rng, 0.8, 2.5),
            luma_kept=0.8 * rng.random() ** 2 if cleans else 1,
            chroma_threshold=sigma * log_uniform(rng, 2, 10),
            chroma_shrink=int(rng.choice([1, 2, 4], p=[0.2, 0.4, 0.4])),
            chroma_kept=max(0, rng.uniform(-0.5, 0.35)) if cleans else rng.uniform(0.3, 1),
            sharpening=max(0, rng.uniform(-0.3, 1.4)),
            sharpening_radius=log_uniform(rng, 0.7, 2),
        )

    def develop(self, balanced: NDArray[np.float32]) -> Picture:
        """From a white-balanced mosaic, whose sides are multiples of 4, to sRGB code values from 0 to 1."""
        light = mix(np.minimum(self._demosaic(balanced), 1), self.to_srgb * (_CURVE_STEPS - 1))
        ycc = mix(self.curve.take((light + 0.5).astype(np.intp), mode="clip"), _TO_YCC)
        luma = self._clean_luma(np.ascontiguousarray(ycc[..., 0]))
        ycc = self._clean_chroma(ycc)
        ycc[..., 0] = luma + self.sharpening * (luma - blur(luma, self.sharpening_radius))
        return mix(ycc, _FROM_YCC).clip(0, 1)

    def _demosaic(self, samples: NDArray[np.float32]) -> Picture:
        counts = (samples * _SPAN + (_BLACK + 0.5)).clip(0, 65535).astype(np.uint16)
        plain = (cv2.demosaicing(counts, cv2.COLOR_BayerRGGB2RGB_EA).astype(np.float32) - _BLACK) / _SPAN
        smooth = blur(plain, 0.8)
        crisp = smooth + cv2.cvtColor(samples - mosaic(smooth), cv2.COLOR_GRAY2RGB)
        return _between(plain, crisp, self.crispness)

    def _clean_luma(self, luma: NDArray[np.float32]) -> NDArray[np.float32]:
        if self.cores:
            smooth = blur(luma, self.luma_radius)
            detail = luma - smooth
            energy = blur(detail * detail, 0.7)
            cleaned = smooth + detail * energy / (energy + self.luma_threshold**2 / 2)
        else:
            cleaned = cv2.bilateralFilter(luma, 5, self.luma_threshold, self.luma_radius)
        return _between(cleaned, luma, self.luma_kept)

    def _clean_chroma(self, ycc: Picture) -> Picture:
        """Filtered at a smaller size, which leaves the broad blotches that real cameras do."""
        small = cv2.resize(
            ycc, None, fx=1 / self.chroma_shrink, fy=1 / self.chroma_shrink, interpolation=cv2.INTER_AREA
        )
        small = cv2.bilateralFilter(small, 5, self.chroma_threshold, 1.5)
        return _between(cv2.resize(small, ycc.shape[1::-1]), ycc, self.chroma_kept)


def _between(one: NDArray, other: NDArray, share: float) -> NDArray[np.float32]:
    return np.asarray(cv2.addWeighted(one, 1 - share, other, share, 0), np.float32)


def _tone_curve(toe: float, contrast: float) -> NDArray[np.float32]:
    gamma = (np.linspace(0, 1, _CURVE_STEPS) + toe) ** (1 / 2.4)
    code = (gamma - gamma[0]) / (gamma[-1] - gamma[0])
    return (code + contrast * (code * code * (3 - 2 * code) - code)).astype(np.float32)
