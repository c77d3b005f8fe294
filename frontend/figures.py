"""An analysis's figures, each with what it means in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import floor, hypot, sqrt

from imaging.pairs.results import PAPER_LOSS_LIMIT, Figures

MID_GREY = 0.18


@dataclass(frozen=True)
class Explained:
    name: str
    value: str
    meaning: str


@dataclass(frozen=True)
class PaperLoss:
    """The alignment loss on a scale that has the paper's limit at its middle."""

    figures: Figures
    limit: float = PAPER_LOSS_LIMIT

    @property
    def bar_percent(self) -> float:
        return min(100, 50 * self.figures.alignment_loss / self.limit)


def kept_percent(share: float) -> str:
    """Rounded down, so that 100% means that nothing at all is masked."""
    return f"{floor(share * 1000 + 1e-9) / 10:g}%"


def explain(figures: Figures) -> Iterator[Explained]:
    """Leaves out what was not measured."""
    if noise := figures.noise:
        sigma = sqrt(max(0, noise.a[1] * MID_GREY + noise.b[1]))
        yield Explained(
            "Noise", f"{sigma / MID_GREY:.1%}", "How much a green pixel strays from its true value at mid-grey."
        )
    if figures.ms_ssim_developed is not None:
        meaning = "How alike the frames look once developed. 1 is identical, and noise lowers it."
        yield Explained("MS-SSIM, developed", f"{figures.ms_ssim_developed:.3f}", meaning)
    if figures.ms_ssim is not None:
        yield Explained("MS-SSIM, linear", f"{figures.ms_ssim:.3f}", "The same score on linear light, as in the paper.")
    yield Explained("Kept", kept_percent(figures.kept), "The share of the frames' common area that the mask keeps.")
    yield _shift(figures)
    meaning = "What the noisy frame is multiplied by to be as bright as the clean one."
    yield Explained("Gain", f"{figures.gain:.3f}", meaning)
    yield from _steadiness(figures)


def _shift(figures: Figures) -> Explained:
    if not figures.shift_measured:
        return Explained("Shift", "Unknown", "The frames share too little texture to measure it, so none is assumed.")
    rows, columns = figures.subpixel_shift
    meaning = f"How far the view moved on the sensor: {rows:z.1f} rows and {columns:z.1f} columns."
    return Explained("Shift", f"{hypot(rows, columns):.1f} px", meaning)


def _steadiness(figures: Figures) -> Iterator[Explained]:
    if figures.rotation_degrees is not None:
        meaning = "How far the camera turned. No shift can undo that."
        yield Explained("Rotation", f"{abs(figures.rotation_degrees):.2f}°", meaning)
    if figures.drift_px is not None:
        yield Explained("Drift", f"{figures.drift_px:.1f} px", "How far the corners are out of line after shifting.")
    if figures.blur_px is not None:
        meaning = f"How much softer the {'clean' if figures.blur_px < 0 else 'noisy'} frame is, from shake or focus."
        yield Explained("Blur", f"{abs(figures.blur_px):.1f} px", meaning)
    if figures.light_drift is not None:
        meaning = "How much more the light changed in some parts than in others."
        yield Explained("Uneven light", f"{figures.light_drift:.1%}", meaning)
