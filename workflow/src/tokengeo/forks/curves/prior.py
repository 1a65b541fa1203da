"""What is expected of a deviation from the base before it is sampled, on a grid of probabilities.

A deviation hands some share of all continuations to one answer. In a *drift*, that answer is drawn
from the base's side, so nothing changes on average. Otherwise it may be any answer, and the share
is small in a *slip* and large in a *leap*.

One answer is followed at a time. It has probability `x` on the base's side and `d` on the other.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from tokengeo.forks.curves.tally import Floats

# The share is a mixture of Beta(a, b). These are the weights, by (a, b).
DRIFTS = {(1, 40): 0.45, (1, 12): 0.35, (1, 4): 0.14, (1, 1): 0.06}
SLIPS = {(1, 40): 0.89, (1, 4): 0.11}
LEAPS = {(1, 1): 0.7, (8, 0.5): 0.3}
# How often a deviation leaps differs between models and questions: the rates, and their weights.
LEAP_RATES = {0.005: 0.3, 0.017: 0.55, 0.07: 0.1, 0.25: 0.04, 0.8: 0.01}
_SLIPS_PER_LEAP = 9
_DECIDING_TOKENS = 20  # a last step this long decides the answer half of the time


@dataclass(frozen=True, eq=False)
class Grid:
    """Probabilities from 0 to 1, closest near the ends, where samples tell them apart best."""

    points: Floats
    edges: Floats  # of the cell around each point
    kernels: Floats  # [drift | slip, leap to this answer | slip, leap to another, x, d]


class Mixing(NamedTuple):
    """Where `(1 - weight) x + weight d` lies among the grid's points."""

    spread: sparse.csr_array  # [(x, d), mixed]
    gather: sparse.csc_array  # its transpose, which is slow to make each time


def grid_for(samples: int) -> Grid:
    """Its spacing shrinks as fast as the sampling error, so the grid never limits the estimate."""
    return _grid(8 * round(4 + samples**0.5 / 8))


@lru_cache(maxsize=8)
def _grid(size: int) -> Grid:
    angles = np.linspace(0, np.pi / 2, 2 * size - 1)
    points = np.sin(angles[::2]) ** 2
    edges = np.concatenate([[0], np.sin(angles[1::2]) ** 2, [1]])
    x = points.clip(1e-9, 1 - 1e-9)[:, None]
    share = ((edges - x) / (1 - x)).clip(0, 1)
    drift, slip, leap = (
        np.diff(sum(weight * special.betainc(a, b, share) for (a, b), weight in mixture.items()))
        for mixture in (DRIFTS, SLIPS, LEAPS)
    )
    kernels = np.stack([x * drift + np.flip(x * drift), slip, leap, np.flip(slip), np.flip(leap)])
    return Grid(points, edges, kernels.clip(1e-12))


def kernel_weights(shares: Floats, leap_rate: float) -> Floats:
    """`[answer, kernel]`. Leaps favour the answers with a large share of all samples."""
    attraction = 0.8 * shares + 0.2 / (len(shares) + 1)
    # The base is known to end in its own answer, so leaving it seldom leads there more surely.
    attraction[0] *= 0.15
    rates = np.array([min(_SLIPS_PER_LEAP * leap_rate, 0.6 * (1 - leap_rate)), leap_rate])
    drifts = np.full(len(shares), 1 - rates.sum())
    return np.column_stack([drifts, np.outer(attraction, rates), np.outer(1 - attraction, rates)])


def last_kernel(grid: Grid, kernel: Floats, shares: Floats, tokens: int) -> Floats:
    """If the last step is long, the base's answer may be no more than one sample of it."""
    chance = (tokens - 1) / (tokens - 1 + _DECIDING_TOKENS)
    hits = (0.6 * (shares + 1 / len(shares)) + (np.arange(len(shares)) == 0))[:, None]
    free = np.diff(special.betainc(hits, 2.5 - hits, grid.edges))
    return np.asarray((1 - chance) * kernel + chance * free[:, None])


@lru_cache(maxsize=256)
def mixing(grid: Grid, weight: float) -> Mixing:
    size = len(grid.points)
    mixed = (1 - weight) * grid.points[:, None] + weight * grid.points
    place = np.interp(mixed.ravel(), grid.points, np.arange(size))
    below = np.minimum(place.astype(np.int32), size - 2)
    columns = np.stack([below, below + 1], axis=1).ravel()
    values = np.stack([below + 1 - place, place - below], axis=1).ravel()
    rows = np.arange(0, len(values) + 1, 2, dtype=np.int32)
    spread = sparse.csr_array((values, columns, rows), shape=(size**2, size))
    return Mixing(spread, spread.T)


@lru_cache(maxsize=128)
def transitions(grid: Grid, weight: float) -> Floats:
    """`[power of d, (kernel, x), mixed]`: the mixing of a deviation that has no samples."""
    size = len(grid.points)
    spread = mixing(grid, weight).spread
    cells = np.repeat(np.arange(size) * size, 2 * size) + spread.indices
    moments = [
        np.bincount(cells, np.repeat(kernel * grid.points**power, 2) * spread.data, size**2)
        for power in range(3)
        for kernel in grid.kernels
    ]
    return np.reshape(moments, (3, -1, size))
