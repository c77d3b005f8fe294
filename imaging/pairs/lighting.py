"""Whether the light changed more in one part of the frame than in another."""

import numpy as np

from imaging.cells import Floats, pool
from imaging.pairs.changes import Residuals, excess_variance
from imaging.pairs.gain import Response
from imaging.pairs.precision import level_tolerance

_TILES_ACROSS = 16
_BLOCKS = 4  # a side of a tile
_FEWEST_TILES = 3  # an insect can fill one or two
_SURE, _TOLERANCES = 2.5, 1.25  # standard errors, and level tolerances, taken off each tile's change


def light_drift(residuals: Residuals, response: Response) -> float | None:
    """The spread of the tiles' gains, as far as it stands clear of the noise. None for a frame too small to tell."""
    factor = max(max(residuals.texture.shape) // (_TILES_ACROSS * _BLOCKS), 2)
    if min(residuals.texture.shape) < 2 * factor * _BLOCKS:
        return None
    expected, difference, variance = (
        np.sum([pool(plane, factor) for plane in planes], axis=0)
        for planes in (residuals.expected, residuals.difference, residuals.variance)
    )
    # Neighbouring blocks' difference shows the noise at this scale, and not the drift itself.
    variance = variance / factor**2
    variance *= excess_variance(np.diff(difference, axis=1), 2 * variance[:, 1:])
    variance += (0.3 / factor * pool(residuals.texture, factor)) ** 2
    expected, difference, variance = (_tiles(plane) for plane in (expected.clip(1e-9), difference, variance))

    # Light scales all of a tile alike. Blocks that do otherwise show an object, and are left to the mask.
    typical = np.quantile(difference / expected, 0.5, 1, keepdims=True, weights=expected, method="inverted_cdf")
    allowance = (0.01 + 0.5 * np.abs(typical).clip(0, 0.2)) * expected
    alike = (difference - typical * expected) ** 2 < 4**2 * variance + allowance**2
    lit = (alike.mean(axis=1) > 0.7) & (np.abs(typical[:, 0]) < 0.75)
    if lit.sum() < 2 * _FEWEST_TILES:
        return None
    colours = np.float32(3)  # they were summed
    tolerance = colours * _TOLERANCES * level_tolerance(response.kind, response.noise, expected / colours)
    light, change, doubt, slack = (
        (plane * alike)[lit].sum(axis=1) for plane in (expected, difference, variance, tolerance)
    )
    change, error = change / light, (_SURE * np.sqrt(doubt) + slack) / light
    spread = np.sort(change - error)[-_FEWEST_TILES] - np.sort(change + error)[_FEWEST_TILES - 1]
    return max(float(spread), 0.0)


def _tiles(blocks: Floats) -> Floats:
    """(tiles, blocks in a tile)."""
    rows, columns = blocks.shape[0] // _BLOCKS, blocks.shape[1] // _BLOCKS
    grid = blocks[: rows * _BLOCKS, : columns * _BLOCKS].reshape(rows, _BLOCKS, columns, _BLOCKS)
    return grid.transpose(0, 2, 1, 3).reshape(rows * columns, -1)
