"""Blurriness and q from stored activations."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tokengeo.forks.outputs import RESIDUALS
from tokengeo.forks.spaces import has_q
from tokengeo.geometry.rotation import holonomy
from tokengeo.store.arrays import Arrays

SWAPS_AT_ONCE = 256


@dataclass(frozen=True)
class Block:
    """The geometry of some consecutive swaps."""

    blurriness: NDArray[Any]
    degenerate: NDArray[Any]
    q: NDArray[Any]  # [swap, charge mode, residual, dim]


def displacements(shard: Arrays, rows: str, epsilon: float) -> Iterator[Block]:
    """Every swap of a shard of branch activations. `rows` names the matrix of `v1` and `v2`."""
    matrix, charge = shard[rows], 4 * shard["p1"] * shard["p2"]
    first_rows = np.searchsorted(shard["token"], shard["token1"])
    second_rows = np.searchsorted(shard["token"], shard["token2"])
    for start in range(0, len(charge), SWAPS_AT_ONCE):
        block = slice(start, start + SWAPS_AT_ONCE)
        size = len(charge[block])
        # JAX compiles once per shape, so a short block is padded with its own rows.
        padded = np.arange(SWAPS_AT_ONCE) % size
        z, gradient = shard.read("z", block)[padded], shard.read("g", block)[padded]
        residuals = [shard.read(f"y_{name}", block)[padded] for name in RESIDUALS]
        v1, v2 = matrix[first_rows[block][padded]], matrix[second_rows[block][padded]]
        varying = holonomy(z, v1, v2, charge[block][padded], gradient, epsilon)
        frozen = holonomy(z, v1, v2, charge[block][padded], None, epsilon)
        modes = varying, frozen
        if has_q(shard):
            q = np.array([[mode.displace(y)[:size] for y in residuals] for mode in modes])
        else:
            q = np.full((len(modes), len(residuals), size, residuals[0].shape[1]), np.nan)
        yield Block(varying.blurriness[:size], varying.degenerate[:size], q.transpose(2, 0, 1, 3))
