"""Whether two frames show the same view and, where they do not, what the camera did."""

from dataclasses import dataclass

import cv2
import numpy as np

from imaging.cells import CELL, Floats, pool
from imaging.frame import Frame
from imaging.pairs.comparison import Comparison

_THUMBNAIL = 200
_FEATURE_SIDE = 900
_FEWEST_MATCHES = 12


@dataclass(frozen=True)
class Move:
    """How the camera moved between two frames of one scene."""

    degrees: float
    zoom: float  # 1 for none
    distance_px: float  # of the frame's centre


def disagreement(comparison: Comparison, gain: float) -> float:
    """Of the area where either frame shows structure, the share where the other shows something else."""
    factor = max(max(comparison.texture.shape) // _THUMBNAIL, 2)
    details, noises = [], []
    for side, scale in ((comparison.clean, 1), (comparison.noisy, gain)):
        luma = (pool(side.mean[1], factor) * scale).clip(0, 1)
        local = cv2.blur(luma, (7, 7))
        level = local + 0.1 * luma.mean() + 1e-9
        details.append((luma - local) / level)
        noises.append(scale**2 * pool(side.variance[1], factor) / (comparison.samples[1] * factor**2) / level**2)
    shared, energy, noise = (
        cv2.blur(plane, (7, 7))
        for plane in (2 * details[0] * details[1], details[0] ** 2 + details[1] ** 2, noises[0] + noises[1])
    )
    structured = energy > 6 * noise + 0.01**2
    # On a plain wall, one insect is all the structure there is, yet it is the same wall.
    return float((structured & (shared < 0.5 * energy)).sum() / max(structured.sum(), 0.3 * structured.size))


def find_move(clean: Frame, noisy: Frame) -> Move | None:
    """Match features at any angle and distance; None for another scene. Slow, so kept for pairs that disagree."""
    factor = max(round(max(clean.counts.shape) / _FEATURE_SIDE), 1)
    detector = cv2.SIFT.create(2000, contrastThreshold=0.02)
    (clean_points, clean_features), (noisy_points, noisy_features) = (
        detector.detectAndCompute(_grey(frame, factor), None) for frame in (clean, noisy)
    )
    if min(len(clean_points), len(noisy_points)) < _FEWEST_MATCHES:
        return None
    candidates = cv2.BFMatcher().knnMatch(noisy_features, clean_features, k=2)
    # One match for each clean feature, or many could agree on a zoom to a single point.
    matches = {best.trainIdx: best.queryIdx for best, second in candidates if best.distance < 0.8 * second.distance}
    if len(matches) < _FEWEST_MATCHES:
        return None
    source = np.array([noisy_points[index].pt for index in matches.values()])
    target = np.array([clean_points[index].pt for index in matches])
    matrix, inliers = cv2.estimateAffinePartial2D(source, target, ransacReprojThreshold=2)
    if matrix is None or inliers.sum() < _FEWEST_MATCHES:
        return None
    centre = np.array([clean.info.width, clean.info.height]) / (2 * factor)
    distance = factor * np.linalg.norm(matrix[:, :2] @ centre + matrix[:, 2] - centre)
    turn = complex(matrix[0, 0], matrix[1, 0])
    return Move(float(np.angle(turn, deg=True)), abs(turn), float(distance))


def _grey(frame: Frame, factor: int) -> Floats:
    counts = frame.counts if frame.counts.ndim == 2 else np.ascontiguousarray(frame.counts[..., 1])
    luma = (pool(cv2.blur(counts, (CELL, CELL)), factor) - np.float32(frame.black)).clip(0)
    return (255 * np.sqrt(luma / (np.quantile(luma[::4, ::4], 0.99) + 1e-9)).clip(0, 1)).astype(np.uint8)
