"""Non-local means and BM3D. Both want even noise, so a raw is variance-stabilised and a developed frame is encoded."""

from abc import abstractmethod

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.frame import Frame
from imaging.info import Kind
from imaging.noise.estimation import measure_noise
from imaging.pairs.results import Noise
from inference.denoisers.base import Denoiser, Filter, Pixels
from inference.denoisers.demosaic import demosaic
from inference.denoisers.encoding import to_codes, to_light
from inference.denoisers.samples import Samples
from inference.denoisers.stabilising import Stabiliser
from inference.tiling import Box, Window

Floats = NDArray[np.float32]

_OPPONENT = np.array([[1, 1, 1] / np.sqrt(3), [1, 0, -1] / np.sqrt(2), [1, -2, 1] / np.sqrt(6)], np.float32)
_PROBE = Box(0, 0, 192, 192)
_BLOCK, _MOST_BLOCKS = 8, 4000
_NOISE_BLOCK = 4
_LEAST_SIGMA = 1e-5


class Baseline(Denoiser):
    @abstractmethod
    def smooth(self, image: Floats) -> Floats:
        """Luma and two chromas, each with noise of variance 1."""

    def prepare(self, frame: Frame, noise: Noise | None) -> Filter:
        if frame.info.kind is Kind.DEVELOPED:
            sigmas = _developed_sigmas(frame)
            return Filter(lambda window: to_light(self._smoothed(to_codes(window.counts), sigmas)))
        noise = noise or measure_noise(frame)
        samples, stabiliser = Samples(frame, noise), Stabiliser(frame, noise)
        sigmas = _demosaiced_sigmas(frame, stabiliser.sigmas)

        def denoise(window: Window) -> Pixels:
            even = demosaic(stabiliser.apply(samples.values(window)[0].permute(1, 2, 0).numpy()), window.sensed)
            return stabiliser.invert(self._smoothed(even, sigmas))

        return Filter(denoise)

    def _smoothed(self, image: Floats, sigmas: Floats) -> Floats:
        return (self.smooth(image @ _OPPONENT.T / sigmas) * sigmas) @ _OPPONENT


class NonLocalMeans(Baseline):
    _STRENGTH = 0.95
    _UNIT, _ZERO = 8, 32768  # OpenCV takes integers; its table of weights grows with their range

    def smooth(self, image: Floats) -> Floats:
        counts = np.rint(self._UNIT * image + self._ZERO).clip(0, 65535).astype(np.uint16)
        smoothed = cv2.fastNlMeansDenoising(counts, [self._STRENGTH * self._UNIT], None, 5, 15, cv2.NORM_L1)
        return image + (smoothed.astype(np.float32) - counts) / self._UNIT


class BM3D(Baseline):
    _STRENGTH = 1.25  # the best in PSNR on the training photographs, as is non-local means's

    def smooth(self, image: Floats) -> Floats:
        from bm3d import BM3DProfile, bm3d

        profile = BM3DProfile()
        profile.num_threads = 1  # with more, its sums differ from run to run
        return np.asarray(bm3d(image, self._STRENGTH, profile), np.float32)


def _demosaiced_sigmas(frame: Frame, by_colour: Floats) -> Floats:
    """Demosaics noise alone, and finds for luma and each chroma the white noise that is as strong in blocks."""
    window = Window.cut(frame, _PROBE)
    noise = by_colour * np.random.default_rng(0).standard_normal((*_PROBE.shape, 3), np.float32)
    opponent = demosaic(noise, window.sensed) @ _OPPONENT.T
    return _NOISE_BLOCK * cv2.blur(opponent, (_NOISE_BLOCK, _NOISE_BLOCK)).std(axis=(0, 1))


def _developed_sigmas(frame: Frame) -> Floats:
    """A camera's processing leaves coarse noise, which shows only as the spread within the flatter blocks."""
    window = frame.counts if min(frame.counts.shape[:2]) >= _BLOCK else Window.cut(frame, _PROBE).counts
    step = _BLOCK * int(np.ceil(np.sqrt(window[..., 0].size / _BLOCK**2 / _MOST_BLOCKS)))
    blocks = np.lib.stride_tricks.sliding_window_view(window, (_BLOCK, _BLOCK), axis=(0, 1))[::step, ::step]
    spreads = (_OPPONENT @ to_codes(blocks).reshape(-1, 3, _BLOCK**2)).std(axis=2)
    noisy = spreads[spreads[:, 0] > _LEAST_SIGMA]  # clipped blocks show none
    return np.maximum(np.quantile(noisy, 0.3, axis=0) if len(noisy) else np.zeros(3), 1e-3).astype(np.float32)
