"""The loops behind SSIM.

They work on the sum and the difference of the two images, whose means and variances give all five of SSIM's moments
with four filters. A level is (2, 3, height, width): sum and difference, by channel. Where a side is odd it carries one
line of zeros in front, which is how pytorch-msssim pads before it halves.
"""

import numpy as np
from numpy.typing import NDArray

from imaging.threads import kernel

Floats = NDArray[np.float32]

WINDOW = 11
TILE_HEIGHT, TILE_WIDTH = 96, 256  # all six planes of a tile stay in a core's own cache

_gaussian = np.exp(-((np.arange(WINDOW) - WINDOW // 2) ** 2) / (2 * 1.5**2))
_TAPS = (_gaussian / _gaussian.sum()).astype(np.float32)
_C1, _C2 = np.float32(2 * 0.01**2), np.float32(2 * 0.03**2)  # doubled, as the moments of sum and difference are

# In the fourth root of the value, sRGB's power is nearly a polynomial: within 1e-4, and many times quicker than pow.
_SRGB_KNEE = np.float32(0.0031308)
_roots = np.linspace(float(_SRGB_KNEE) ** 0.25, 1, 64)
_SRGB = np.polynomial.polynomial.polyfit(_roots, 1.055 * _roots ** (4 / 2.4) - 0.055, 4).astype(np.float32)


@kernel
def convert_row(counts: NDArray[np.uint16], recipe: Floats, encode: bool, out: Floats) -> None:
    """Interleaved counts to three planes. `recipe` holds the rows scale, offset and ceiling, and then a matrix."""
    scale_r, scale_g, scale_b = recipe[0, 0], recipe[0, 1], recipe[0, 2]
    offset_r, offset_g, offset_b = recipe[1, 0], recipe[1, 1], recipe[1, 2]
    ceiling = recipe[2, 0]
    m00, m01, m02 = recipe[3, 0], recipe[3, 1], recipe[3, 2]
    m10, m11, m12 = recipe[4, 0], recipe[4, 1], recipe[4, 2]
    m20, m21, m22 = recipe[5, 0], recipe[5, 1], recipe[5, 2]
    width = len(counts) // 3
    for x in range(width):
        r = min(counts[3 * x] * scale_r + offset_r, ceiling)
        g = min(counts[3 * x + 1] * scale_g + offset_g, ceiling)
        b = min(counts[3 * x + 2] * scale_b + offset_b, ceiling)
        out[0, x] = m00 * r + m01 * g + m02 * b
        out[1, x] = m10 * r + m11 * g + m12 * b
        out[2, x] = m20 * r + m21 * g + m22 * b
    if encode:
        flat = out.reshape(-1)
        for x in range(len(flat)):
            value = min(max(flat[x], np.float32(0)), np.float32(1))
            root = np.sqrt(np.sqrt(value))
            curved = _SRGB[0] + root * (_SRGB[1] + root * (_SRGB[2] + root * (_SRGB[3] + root * _SRGB[4])))
            flat[x] = curved if value > _SRGB_KNEE else np.float32(12.92) * value


@kernel
def _filter_down(plane: Floats, top: int, left: int, width: int, mean: Floats, square: Floats) -> None:
    flat, stride = plane.reshape(-1), np.uint64(plane.shape[1])
    start = np.uint64(top * plane.shape[1] + left)  # unsigned, or the check for negative indices stops vectorising
    for x in range(width):
        first = second = np.float32(0)
        for tap in range(WINDOW):
            value = flat[start + np.uint64(tap) * stride + np.uint64(x)]
            weighted = _TAPS[tap] * value
            first += weighted
            second += weighted * value
        mean[x], square[x] = first, second


@kernel
def _score_row(moments: Floats, width: int) -> tuple[float, float]:
    """Filter across, and sum contrast-structure and SSIM along the row."""
    structure = similarity = np.float32(0)
    for x in range(width):
        sum_mean = sum_square = difference_mean = difference_square = np.float32(0)
        for tap in range(WINDOW):
            sum_mean += _TAPS[tap] * moments[0, x + tap]
            sum_square += _TAPS[tap] * moments[1, x + tap]
            difference_mean += _TAPS[tap] * moments[2, x + tap]
            difference_square += _TAPS[tap] * moments[3, x + tap]
        sum_mean *= sum_mean
        difference_mean *= difference_mean
        sum_variance, difference_variance = sum_square - sum_mean + _C2, difference_square - difference_mean
        contrast = (sum_variance - difference_variance) / (sum_variance + difference_variance)
        structure += contrast
        similarity += contrast * (sum_mean + _C1 - difference_mean) / (sum_mean + _C1 + difference_mean)
    return float(structure), float(similarity)


@kernel
def _halve_row(upper: Floats, lower: Floats, out: Floats) -> None:
    for x in range(len(out)):
        out[x] = np.float32(0.25) * (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1])


@kernel
def score_tile(
    level: Floats,
    at: tuple[int, int],
    corner: tuple[int, int],
    size: tuple[int, int],
    halved: Floats,
    totals: NDArray[np.float64],
) -> None:
    """Add one tile's windows to `totals` (2, 3), and write its share of the next level.

    The tile starts at `corner` of the padded image, whose unpadded size is `size`; it is stored at `at` in `level`.
    """
    pad_y, pad_x = size[0] % 2, size[1] % 2
    rows, columns = size[0] + pad_y - corner[0], size[1] + pad_x - corner[1]
    skip_y, skip_x = max(pad_y - corner[0], 0), max(pad_x - corner[1], 0)
    width = min(TILE_WIDTH, columns - WINDOW + 1) - skip_x
    out_y = corner[0] // 2 + halved.shape[2] - (size[0] + pad_y) // 2
    out_x = corner[1] // 2 + halved.shape[3] - (size[1] + pad_x) // 2
    out_end = out_x + min(TILE_WIDTH, columns) // 2
    moments = np.empty((4, TILE_WIDTH + 16), np.float32)
    for channel in range(3):
        for y in range(skip_y, min(TILE_HEIGHT, rows - WINDOW + 1) if width > 0 else 0):
            for part in range(2):
                mean, square = moments[2 * part], moments[2 * part + 1]
                _filter_down(level[part, channel], at[0] + y, at[1] + skip_x, width + WINDOW - 1, mean, square)
            structure, similarity = _score_row(moments, width)
            totals[0, channel] += structure
            totals[1, channel] += similarity
        for part in range(2):
            plane, out = level[part, channel], halved[part, channel]
            for y in range(min(TILE_HEIGHT, rows) // 2):
                upper, lower = plane[at[0] + 2 * y, at[1] :], plane[at[0] + 2 * y + 1, at[1] :]
                _halve_row(upper, lower, out[out_y + y, out_x:out_end])


@kernel
def score_band(level: Floats, top: int, size: tuple[int, int], halved: Floats, totals: NDArray[np.float64]) -> None:
    """One row of tiles of a stored level."""
    for left in range(0, level.shape[3], TILE_WIDTH):
        score_tile(level, (top, left), (top, left), size, halved, totals)


@kernel
def score_first_band(
    images: tuple[NDArray[np.uint16], NDArray[np.uint16]],
    origins: NDArray[np.int64],
    recipes: Floats,
    encode: bool,
    top: int,
    size: tuple[int, int],
    halved: Floats,
    totals: NDArray[np.float64],
) -> None:
    """One row of tiles at full size, converted from counts as it goes, so that no float frame is ever held."""
    pad_y, pad_x = size[0] % 2, size[1] % 2
    tile = np.zeros((2, 3, TILE_HEIGHT + WINDOW - 1, TILE_WIDTH + 16), np.float32)
    converted = np.zeros((2, 3, TILE_WIDTH + 16), np.float32)
    for left in range(0, size[1] + pad_x, TILE_WIDTH):
        first, last = max(left - pad_x, 0), min(left - pad_x + TILE_WIDTH + 16, size[1])
        skip = first - (left - pad_x)
        for y in range(max(top - pad_y, 0), min(top - pad_y + tile.shape[2], size[0])):
            for which in range(2):
                row, x = images[which][origins[which, 0] + y], origins[which, 1]
                convert_row(row[3 * (x + first) : 3 * (x + last)], recipes[which], encode, converted[which])
            for channel in range(3):
                one, other = converted[0, channel], converted[1, channel]
                total, difference = tile[0, channel, y + pad_y - top, skip:], tile[1, channel, y + pad_y - top, skip:]
                for x in range(last - first):
                    total[x], difference[x] = one[x] + other[x], one[x] - other[x]
        score_tile(tile, (0, 0), (top, left), size, halved, totals)
