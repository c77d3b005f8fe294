"""Scoring a layer from the very tiles that the viewer shows. Workers only."""

import json
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from curation.models import Coding, Display
from curation.previews import cache, pyramids
from curation.previews.products import Scoring
from imaging.scores.masked import score_masked
from imaging.scores.ssim import View
from inference.tiling import Box


def make_scores(scoring: Scoring, box: Box) -> None:
    display = scoring.display
    clean = _developed(pyramids.read(scoring.clean, scoring.in_clean(box)), display.clean, display, 1)
    scored = _developed(pyramids.read(scoring.scored, box), display.noisy, display, scoring.gain)
    mask = pyramids.read(scoring.mask, box) if scoring.mask else None
    cache.write(scoring.path_of(box), json.dumps(asdict(score_masked(clean, scored, mask))).encode())


def _developed(codes: NDArray[np.uint16], coding: Coding, display: Display, gain: float) -> View:
    scale = np.array(display.white_balance) * gain / coding.scale
    return View(codes, scale, coding.offset, min(gain, 1), display.exposure * np.array(display.camera_to_srgb))
