"""Choosing how a pair's frames are coded and developed in the viewer."""

from math import ceil

from curation.models import Coding, Display
from imaging.frame import Frame
from imaging.pairs.analysis import Reference

HIGHEST_CODE = 65535
ROOM_BELOW_BLACK = 1 / 16  # of the range; a denoiser may go below count zero, where a camera's black is that


def display_of(reference: Reference, noisy: Frame) -> Display:
    development = reference.development
    return Display(
        white_balance=development.white_balance,
        camera_to_srgb=development.camera_to_srgb,
        exposure=development.exposure,
        clean=coding_of(reference.frame),
        noisy=coding_of(noisy),
        noisy_info=noisy.info,
    )


def coding_of(frame: Frame) -> Coding:
    """A whole number of codes to a count, so that no count is lost, and as many as fit, for denoised shadows."""
    span, top = frame.white - frame.black, min(max(ceil(frame.white), int(frame.counts.max())), HIGHEST_CODE)
    room = min(max(ceil(ROOM_BELOW_BLACK * span - frame.black), 0), HIGHEST_CODE - top)
    factor = HIGHEST_CODE // (top + room)
    return Coding(scale=factor * float(span), offset=round(factor * (frame.black + room)), white=float(frame.white))
