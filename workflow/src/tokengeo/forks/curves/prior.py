"""What is expected of a deviation from the base before it is sampled, on a grid of probabilities.

One answer is followed at a time. If it has probability `x` on the base's side, it has `d` after the
deviation. Mostly `d` is near `x`. Now and then a share of all continuations leaps to one answer.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse, special

from tokengeo.forks.curves.tally import Floats

# Weights of d ~ Beta(c x, c (1 - x)), by the concentration c.
NEAR = {1000.0: 0.55, 60.0: 0.35, 8.0: 0.1}
# Weights of the share that leaps, which is Beta(a, b), by (a, b).
LEAPS = {(1.0, 12.0): 0.6, (1.0, 1.0): 0.3, (8.0, 0.5): 0.1}
# The chance of a leap differs between models and questions: its values, and their weights.
LEAP_RATES = {0.03: 0.4, 0.1: 0.45, 0.4: 0.15}
SQUARE = True


@dataclass(frozen=True, eq=False)
class Grid:
    """Probabilities from 0 to 1, closest near the ends, where samples tell them apart best."""

    points: Floats
    edges: Floats  # of the cell around each point
    kernels: Floats  # [near | leap to this answer | leap to another, x, d]


def grid_for(samples: int) -> Grid:
    """Its spacing shrinks as fast as the sampling error, so the grid never limits the estimate."""
    return _grid(8 * round(4 + samples**0.5 / 8))


@lru_cache(maxsize=8)
def _grid(size: int) -> Grid:
    angles = np.linspace(0, np.pi / 2, 2 * size - 1)
    points = np.sin(angles[::2]) ** 2
    edges = np.concatenate([[0], np.sin(angles[1::2]) ** 2, [1]])
    x = points.clip(1e-9, 1 - 1e-9)[:, None]
    near = sum(w * special.betainc(c * x, c * (1 - x), edges) for c, w in NEAR.items())
    share = ((edges - x) / (1 - x)).clip(0, 1)
    towards = np.diff(sum(w * special.betainc(a, b, share) for (a, b), w in LEAPS.items()))
    kernels = np.stack([np.diff(near), towards, towards[::-1, ::-1]])
    return Grid(points, edges, kernels.clip(1e-12))


def kernel_weights(shares: Floats, leap_rate: float) -> Floats:
    """`[answer, kernel]`. A leap favours the answers with a large share of all samples."""
    attraction = np.minimum((shares + 1 / (len(shares) + 1)) / 2, 0.5)
    stay = np.full(len(shares), 1 - leap_rate)
    return np.stack([stay, leap_rate * attraction, leap_rate * (1 - attraction)], axis=1)


@lru_cache(maxsize=256)
def mixing(grid: Grid, weight: float) -> sparse.csr_array:
    """`[(x, d), mixed]`: where `(1 - weight) x + weight d` lies among the grid's points."""
    size = len(grid.points)
    mixed = (1 - weight) * grid.points[:, None] + weight * grid.points
    place = np.interp(mixed, grid.points, np.arange(size))
    if SQUARE:
        # A move of less than one cell keeps its variance. Hundreds would otherwise blur the curve.
        move = place - np.arange(size)[:, None]
        place += np.where(abs(move) < 1, move * abs(move) - move, 0)
    below = np.minimum(place.astype(np.int32), size - 2).ravel()
    above = place.ravel() - below
    columns = np.stack([below, below + 1], axis=1).ravel()
    values = np.stack([1 - above, above], axis=1).ravel()
    rows = np.arange(0, len(values) + 1, 2, dtype=np.int32)
    return sparse.csr_array((values, columns, rows), shape=(size**2, size))


@lru_cache(maxsize=128)
def transitions(grid: Grid, weight: float) -> Floats:
    """`[power of d, (kernel, x), mixed]`: the mixing of a deviation that has no samples."""
    size = len(grid.points)
    to = mixing(grid, weight)
    cells = np.repeat(np.arange(size) * size, 2 * size) + to.indices
    moments = [
        np.bincount(cells, np.repeat(kernel * grid.points**power, 2) * to.data, size**2)
        for power in range(3)
        for kernel in grid.kernels
    ]
    return np.reshape(moments, (3, -1, size))
