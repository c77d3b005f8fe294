"""How bright the noisy frame is against the clean one, allowing for what clipping does to its noise."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from imaging.cells import Floats
from imaging.info import Kind
from imaging.noise.censoring import Doubles, clipped_moments
from imaging.pairs.comparison import Comparison
from imaging.pairs.precision import level_tolerance
from imaging.pairs.results import Noise
from imaging.threads import kernel

_STEPS = 512  # of the response table, even in the square root of the clean value
_BINS = 64
_LEVELS = np.linspace(0, 1, _STEPS + 1) ** 2
_LINEARITY = 0.003  # no sensor is straighter, and a slight bend must not read as a black offset
_MOST_TONE = 0.1
_SURE = 5  # standard errors that a black offset must exceed; a needless one would cost the gain its precision


@dataclass(frozen=True)
class Response:
    """By colour, the noisy frame's signal is `slope * clean + offset`."""

    slope: Doubles
    offset: Doubles
    gain: float
    noise: Noise
    floor: float  # the noisy frame's value at count zero
    kind: Kind
    colour_drift: float = 0.0  # the spread of the colours' gains
    tone: Floats = field(default_factory=lambda: np.zeros((3, len(_LEVELS)), np.float32))

    def bend(self) -> Floats:
        """(3, steps): how far the noisy frame's mean lies off the line, by the clean value.

        In a raw that is clipping, which the noise predicts. A developed file's tone curve has to be measured.
        """
        if self.kind == Kind.DEVELOPED:
            return self.tone
        bias = np.empty((3, len(_LEVELS)), np.float32)
        for colour in range(3):
            signal = self.slope[colour] * _LEVELS + self.offset[colour]
            bias[colour] = clipped_moments(signal, self.noise.a[colour], self.noise.b[colour], self.floor)[0] - signal
        return bias

    def expected(self, clean: Floats) -> Floats:
        """The mean that the noisy frame should show in each cell."""
        expected = np.empty_like(clean)
        for colour, bias in enumerate(self.bend()):
            slope, offset = np.float32(self.slope[colour]), np.float32(self.offset[colour])
            _expect(clean[colour].reshape(-1), slope, offset, bias, expected[colour].reshape(-1))
        return expected


def fit_response(comparison: Comparison, usable: NDArray[np.bool_], start: Response) -> Response:
    """One step from `start`, whose slope and offset only say how much was clipped."""
    slopes, offsets, light = start.slope.copy(), np.zeros(3), np.zeros(3)
    tone = np.zeros_like(start.tone)
    for colour, bias in enumerate(tone if start.kind == Kind.DEVELOPED else start.bend()):
        sums = np.zeros((3, _BINS))
        _bin_cells(comparison.clean_light[colour], comparison.noisy.mean[colour], usable, bias, sums)
        count, clean, noisy = sums[:, sums[0] > 0]
        if clean.sum() <= 0 or noisy.sum() <= 0:
            continue
        light[colour] = clean.sum() * comparison.samples[colour]
        if start.kind == Kind.DEVELOPED:
            slopes[colour] = noisy.sum() / clean.sum()
            tone[colour] = _fit_tone(clean / count, (noisy - slopes[colour] * clean) / (count + 4), start.noise)
        else:
            variance = start.noise.a[colour] * (noisy / count).clip(0) + start.noise.b[colour] + 1e-14
            errors = np.sqrt(variance / (count * comparison.samples[colour]) + (_LINEARITY * noisy / count) ** 2)
            slopes[colour], offsets[colour] = _fit_line(clean / count, noisy / count, count, errors)
    gain = float(light.sum() / (light @ slopes)) if light.any() else start.gain
    # A colour that the scene hardly holds, as blue under sodium lamps, is mostly black level and says little.
    levels = light / comparison.samples
    drifts = (slopes * gain - 1) * np.minimum(3 * levels / (levels.max() or 1), 1)
    return replace(start, slope=slopes, offset=offsets, gain=gain, colour_drift=float(np.ptp(drifts)), tone=tone)


def _fit_tone(clean: Doubles, excess: Doubles, noise: Noise) -> Doubles:
    """Bounded, so that a change to the scene's only bright thing cannot pass for a tone curve."""
    most = _MOST_TONE * _LEVELS + 4 * level_tolerance(Kind.DEVELOPED, noise, _LEVELS.astype(np.float32))
    order = np.argsort(clean)
    return np.interp(_LEVELS, clean[order], excess[order]).clip(-most, most)


def _fit_line(clean: Doubles, noisy: Doubles, count: Doubles, errors: Doubles) -> tuple[float, float]:
    if len(clean) > 4:
        rows = np.stack([clean, np.ones_like(clean)], axis=1) / errors[:, None]
        covariance = np.linalg.pinv(rows.T @ rows)
        slope, offset = line = covariance @ rows.T @ (noisy / errors)
        misfit = max(((rows @ line - noisy / errors) ** 2).sum() / (len(clean) - 2), 1)
        if slope > 0 and offset**2 > _SURE**2 * misfit * covariance[1, 1]:
            return float(slope), float(offset)
    return float(count @ noisy / (count @ clean)), 0.0


@kernel
def _step(value: np.float32, steps: int) -> int:
    return int(np.sqrt(min(max(value, np.float32(0)), np.float32(1))) * np.float32(steps) + np.float32(0.5))


@kernel
def _expect(clean: Floats, slope: np.float32, offset: np.float32, bias: Floats, out: Floats) -> None:
    for index in range(len(clean)):
        out[index] = clean[index] * slope + offset + bias[np.uint32(_step(clean[index], _STEPS))]


@kernel
def _bin_cells(clean: Floats, noisy: Floats, usable: NDArray[np.bool_], bias: Floats, sums: Doubles) -> None:
    for row in range(clean.shape[0]):
        for column in range(1, clean.shape[1] - 1):
            if usable[row, column]:
                # Binned by the neighbours: by the cell itself, its own noise would flatten the line.
                key = _step(np.float32(0.5) * (clean[row, column - 1] + clean[row, column + 1]), _BINS - 1)
                sums[0, key] += 1
                sums[1, key] += clean[row, column]
                sums[2, key] += noisy[row, column] - bias[_step(clean[row, column], _STEPS)]
