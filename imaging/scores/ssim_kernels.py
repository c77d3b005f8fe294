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
# All six planes of a tile stay in a core's own cache. Its rows are whole vectors, since a loop's scalar tail is slow.
_TILE_ROWS, _SPAN = 106, 256
TILE_HEIGHT, _TILE_WIDTH = _TILE_ROWS - WINDOW + 1, _SPAN - WINDOW + 1
_PLANE = _TILE_ROWS * _SPAN
_AT_ONCE = 4  # rows filtered together, which share their loads

_gaussian = np.exp(-((np.arange(WINDOW) - WINDOW // 2) ** 2) / (2 * 1.5**2))
_TAPS = (_gaussian / _gaussian.sum()).astype(np.float32)
_TINY = np.float32(1e-6)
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
def _aligned_zeros(length: int) -> Floats:
    """On a cache line, as a vector that straddles two takes twice as long to load."""
    spare = np.zeros(length + 16, np.float32)
    skip = -np.int64(spare.ctypes.data) % 64 // 4
    return spare[skip : skip + length]


@kernel
def _column(tile: Floats, at: np.uint64) -> tuple[np.float32, np.float32]:
    """The mean and the mean square, down the window."""
    mean = square = np.float32(0)
    for tap in range(WINDOW):
        value = tile[at + np.uint64(tap * _SPAN)]
        mean += _TAPS[tap] * value
        square += _TAPS[tap] * (value * value)
    return mean, square


@kernel
def _filter_down(tile: Floats, start: int, moments: Floats, out: int) -> None:
    """Four rows at once, each into two of its four spans of `moments`."""
    span = np.uint64(_SPAN)  # unsigned, or the check for negative indices stops vectorising
    two, four = span + span, np.uint64(4 * _SPAN)
    for x in range(_SPAN):
        at, to = np.uint64(start + x), np.uint64(out + x)
        first, second = _column(tile, at), _column(tile, at + span)
        third, fourth = _column(tile, at + two), _column(tile, at + two + span)
        moments[to], moments[to + span] = first
        moments[to + four], moments[to + four + span] = second
        to += four + four
        moments[to], moments[to + span] = third
        moments[to + four], moments[to + four + span] = fourth


@kernel
def _score_row(moments: Floats, start: int, counted: Floats) -> tuple[float, float]:
    """Filter across, and sum contrast-structure and SSIM over the columns that are `counted`."""
    source = np.uint64(start)
    structure = similarity = np.float32(0)
    for x in range(_SPAN):
        sum_mean = sum_square = difference_mean = difference_square = np.float32(0)
        for tap in range(WINDOW):
            sum_mean += _TAPS[tap] * moments[source + np.uint64(x + tap)]
            sum_square += _TAPS[tap] * moments[source + np.uint64(_SPAN + x + tap)]
            difference_mean += _TAPS[tap] * moments[source + np.uint64(2 * _SPAN + x + tap)]
            difference_square += _TAPS[tap] * moments[source + np.uint64(3 * _SPAN + x + tap)]
        sum_mean *= sum_mean
        difference_mean *= difference_mean
        sum_variance, difference_variance = sum_square - sum_mean + _C2, difference_square - difference_mean
        # Columns that are not counted mix the spans, and could divide by zero.
        contrast = counted[x] * (sum_variance - difference_variance) / max(sum_variance + difference_variance, _TINY)
        structure += contrast
        similarity += contrast * (sum_mean + _C1 - difference_mean) / (sum_mean + _C1 + difference_mean)
    return float(structure), float(similarity)


@kernel
def _halve_row(tile: Floats, start: int, out: Floats, at: int, length: int) -> None:
    upper, lower = np.uint64(start), np.uint64(start + _SPAN)
    for x in range(length):
        left, right = np.uint64(2 * x), np.uint64(2 * x + 1)
        total = tile[upper + left] + tile[upper + right] + tile[lower + left] + tile[lower + right]
        out[np.uint64(at + x)] = np.float32(0.25) * total


@kernel
def _score_tile(
    tile: Floats, corner: tuple[int, int], size: tuple[int, int], halved: Floats, totals: NDArray[np.float64]
) -> None:
    """Add one tile's windows to `totals` (2, 3), and write its share of the next level.

    The tile, flattened, starts at `corner` of the padded image, whose unpadded size is `size`.
    """
    pad_y, pad_x = size[0] % 2, size[1] % 2
    rows, columns = size[0] + pad_y - corner[0], size[1] + pad_x - corner[1]
    first_y, last_y = max(pad_y - corner[0], 0), min(TILE_HEIGHT, rows - WINDOW + 1)
    counted, moments = np.zeros(_SPAN, np.float32), _aligned_zeros(4 * _AT_ONCE * _SPAN + WINDOW)
    for x in range(max(pad_x - corner[1], 0), min(_TILE_WIDTH, columns - WINDOW + 1)):
        counted[x] = 1
    _, _, height, width = halved.shape
    out_y = corner[0] // 2 + height - (size[0] + pad_y) // 2
    out_x = corner[1] // 2 + width - (size[1] + pad_x) // 2
    out = halved.reshape(-1)
    for channel in range(3):
        for top in range(0, last_y, _AT_ONCE):
            for part in range(2):
                _filter_down(tile, (3 * part + channel) * _PLANE + top * _SPAN, moments, 2 * part * _SPAN)
            for y in range(max(top, first_y), min(top + _AT_ONCE, last_y)):
                structure, similarity = _score_row(moments, 4 * (y - top) * _SPAN, counted)
                totals[0, channel] += structure
                totals[1, channel] += similarity
        for plane in (channel, 3 + channel):
            for y in range(min(TILE_HEIGHT, rows) // 2):
                at = (plane * height + out_y + y) * width + out_x
                _halve_row(tile, plane * _PLANE + 2 * y * _SPAN, out, at, min(_TILE_WIDTH, columns) // 2)


@kernel
def score_band(level: Floats, top: int, size: tuple[int, int], halved: Floats, totals: NDArray[np.float64]) -> None:
    """One row of tiles of a stored level."""
    _, _, height, width = level.shape
    stored, tile = level.reshape(-1), _aligned_zeros(6 * _PLANE)
    for left in range(0, width, _TILE_WIDTH):
        for plane in range(6):
            for y in range(min(_TILE_ROWS, height - top)):
                source, target = (plane * height + top + y) * width + left, plane * _PLANE + y * _SPAN
                for x in range(min(_SPAN, width - left)):
                    tile[np.uint64(target + x)] = stored[np.uint64(source + x)]
        _score_tile(tile, (top, left), size, halved, totals)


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
    tile, one, other = _aligned_zeros(6 * _PLANE), _aligned_zeros(3 * _SPAN), _aligned_zeros(3 * _SPAN)
    sides = (images[0], recipes[0], one.reshape(3, _SPAN)), (images[1], recipes[1], other.reshape(3, _SPAN))
    for left in range(0, size[1] + pad_x, _TILE_WIDTH):
        first, last = max(left - pad_x, 0), min(left - pad_x + _SPAN, size[1])
        skip = first - (left - pad_x)
        for y in range(max(top - pad_y, 0), min(top - pad_y + _TILE_ROWS, size[0])):
            for which in range(2):
                image, recipe, converted = sides[which]
                x = origins[which, 1]
                convert_row(image[origins[which, 0] + y, 3 * (x + first) : 3 * (x + last)], recipe, encode, converted)
            for channel in range(3):
                target = channel * _PLANE + (y + pad_y - top) * _SPAN + skip
                for x in range(last - first):
                    at = np.uint64(channel * _SPAN + x)
                    tile[np.uint64(target + x)] = one[at] + other[at]
                    tile[np.uint64(target + 3 * _PLANE + x)] = one[at] - other[at]
        _score_tile(tile, (top, left), size, halved, totals)
