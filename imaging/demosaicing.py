"""Three colours at every pixel, still in counts, so that nothing below black is lost."""

import cv2
import numpy as np
from numpy.typing import NDArray

from imaging.frame import Frame
from imaging.threads import in_bands, kernel

_EDGE_AWARE = {
    "RGGB": cv2.COLOR_BayerRGGB2RGB_EA,
    "BGGR": cv2.COLOR_BayerBGGR2RGB_EA,
    "GRBG": cv2.COLOR_BayerGRBG2RGB_EA,
    "GBRG": cv2.COLOR_BayerGBRG2RGB_EA,
}


def demosaic(frame: Frame) -> NDArray[np.uint16]:
    """(height, width, 3) camera RGB: edge-aware for Bayer, and for X-Trans the mean of each colour's neighbours."""
    if frame.info.cfa is None:
        return frame.counts
    if frame.info.cfa in _EDGE_AWARE:
        return np.asarray(cv2.demosaicing(frame.counts, _EDGE_AWARE[frame.info.cfa]), np.uint16)
    height, width = frame.counts.shape
    weights = np.tile(_neighbour_weights(np.array(frame.info.pattern)), -(-width // 6))
    rgb = np.empty((height, width, 3), np.uint16)
    in_bands(lambda top, bottom: _interpolate(frame.counts, weights, rgb, top, bottom), height - 2, 128)
    # The outermost pixels lack neighbours, and repeat the next ones in, as OpenCV's do.
    rgb[:, 0], rgb[:, -1] = rgb[:, 1], rgb[:, -2]
    rgb[0], rgb[-1] = rgb[1], rgb[-2]
    return rgb


def _neighbour_weights(pattern: NDArray[np.int64]) -> NDArray[np.float32]:
    """(row of the pattern, colour, one of 9 neighbours, column). Any 3x3 of X-Trans holds every colour."""
    colours = np.arange(3)[:, None, None]
    neighbours = [np.roll(pattern, (-dy, -dx), (0, 1)) == colours for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
    nearness = np.array([1, 2, 1, 2, 0, 2, 1, 2, 1])[:, None, None, None]
    weights = np.where(neighbours[4], nearness == 0, nearness * np.array(neighbours))
    return np.ascontiguousarray((weights / weights.sum(axis=0)).transpose(2, 1, 0, 3), np.float32)


@kernel
def _interpolate(
    counts: NDArray[np.uint16], weights: NDArray[np.float32], rgb: NDArray[np.uint16], top: int, bottom: int
) -> None:
    inner = counts.shape[1] - 2
    planes = np.empty((3, inner), np.float32)
    for y in range(top, bottom):
        above, level, below = counts[y], counts[y + 1], counts[y + 2]
        for colour in range(3):
            w, plane = weights[(y + 1) % 6, colour], planes[colour]
            for x in range(inner):
                total = np.float32(0.5)
                for dx in range(3):
                    total += w[dx, x + 1] * above[x + dx] + w[3 + dx, x + 1] * level[x + dx]
                    total += w[6 + dx, x + 1] * below[x + dx]
                plane[x] = total
        out = rgb[y + 1].reshape(-1)
        for x in range(inner):
            for colour in range(3):
                out[3 * x + 3 + colour] = np.int32(planes[colour, x])
