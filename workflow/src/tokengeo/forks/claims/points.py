"""One model's branch points under one charge mode, with q and the rotations set beside it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum, unique
from functools import cached_property

import numpy as np
import pandas as pd

from tokengeo.forks.claims.spread import Array, Spread
from tokengeo.geometry import ablations
from tokengeo.geometry.ablations import unit
from tokengeo.geometry.rotation import Holonomy, holonomy
from tokengeo.randomness import Stream, generator

PER_POINT = "a random rotation per point"
ONE_ROTATION = "one shared random rotation"
RESCALED = "the shared rotation, rescaled by each point's angle"
RANDOM_PLANE = "a random plane"
IN_SPAN = "a random rotation inside span(z, v1, v2)"
ONTO_TOKENS = "z onto v1 and v2"
RANDOM_TOKENS = "the holonomy with random token embeddings"
OTHER_ROTATIONS = (ONE_ROTATION, RANDOM_PLANE, IN_SPAN, ONTO_TOKENS)
ABLATIONS = (PER_POINT, *OTHER_ROTATIONS, RANDOM_TOKENS)
Y_SHUFFLED = "hidden states shuffled within a token pair"


@unique
class Draws(IntEnum):
    """The parts of `Stream.GEOMETRY_CONTROLS`. Changing a number changes stored results."""

    RANDOM_PROBES = 0
    RANDOM_ROTATIONS = 1
    SPREAD_RESAMPLES = 2
    EAR_RESAMPLES = 3
    LENGTH_RESAMPLES = 4
    RIVAL_PROBE_SETS = 5
    RESIDUAL_SHUFFLES = 6
    RANK_RESAMPLES = 7
    COORDINATE_SHUFFLES = 8
    TREND_RESAMPLES = 9
    CONTEXTS = 10
    REDRAWING_RESAMPLES = 11
    RANDOM_PLOTS = 12


@dataclass(frozen=True)
class AblatedSpreads:
    """How q spreads when another rotation takes the holonomy's place."""

    by_rotation: dict[str, Spread]
    in_span_at_unit_length: Spread
    random_tokens_without_z: Spread


@dataclass(frozen=True, kw_only=True)
class Points:
    """Swaps that change the answer, and the rotation at each."""

    # problem, step, charge, token1, token2, their text as `tokens`, and `pair`, which numbers them
    table: pd.DataFrame
    span: tuple[Array, Array, Array]  # z, v1, v2, each [point, n]
    y: Array  # [point, greedy or branch, n]
    gradient: Array | None  # of the log charge, [point, n]; None freezes it
    epsilon: float
    seed: int

    def _holonomy(self, contexts: Array | slice = slice(None), scale: float = 1) -> Holonomy:
        z, v1, v2 = self.span
        if scale != 1:
            v1, v2 = scale * v1, scale * v2
        return holonomy(z[contexts], v1, v2, self.table["charge"], self.gradient, self.epsilon)

    @cached_property
    def _own_holonomy(self) -> Holonomy:
        return self._holonomy()

    @property
    def angle(self) -> Array:
        """Of each point's rotation."""
        return self._own_holonomy.angle

    def displace(self, y: Array) -> Array:
        """From y to q, both [point, n]."""
        return self._own_holonomy.displace(y)

    def rng(self, draws: Draws) -> np.random.Generator:
        """That stream, from its start."""
        return generator(self.seed, Stream.GEOMETRY_CONTROLS, draws)

    def q_of(self, y: Array) -> Array:
        """Had the points these residuals."""
        return self._displaced(self.displace, y)

    def q_in_context_of(self, donors: Array) -> Array:
        """Each point takes its donor's z and y, and keeps its tokens and all about its charge."""
        return self._displaced(self._holonomy(donors).displace, self.y[donors])

    def q_with_embeddings_times(self, scale: float) -> Array:
        """A model whose embeddings and residuals are that much longer gives the same answers."""
        return self._displaced(self._holonomy(scale=scale).displace, self.y)

    def _displaced(self, displace: Callable[[Array], Array], y: Array) -> Array:
        """In units of the largest angle, since q's squares could underflow in float32."""
        moved = [displace(y[:, i]) / self.angle.max() for i in range(y.shape[1])]
        return np.stack(moved, axis=1).astype(np.float32)

    def without_z(self, q: Array) -> Array:
        """The part of each vector that is at right angles to its point's z."""
        along = unit(self.span[0])[:, None]
        rest: Array = q - np.vecdot(q, along)[..., None] * along
        return rest

    @cached_property
    def q(self) -> Array:
        """[point, greedy or branch, n]"""
        return self.q_of(self.y)

    @cached_property
    def rows_by_pair(self) -> list[Array]:
        """The points of each token pair."""
        return [np.asarray(rows) for rows in self.table.groupby("pair").indices.values()]

    @cached_property
    def spread(self) -> Spread:
        """Of q."""
        return Spread(self.q)

    def ablated(self) -> Iterator[tuple[str, Array]]:
        """Each other rotation's name and q, the same at every call. One at a time, for memory."""
        z, v1, v2 = self.span
        rng = self.rng(Draws.RANDOM_ROTATIONS)
        # Small, so that the first-order and the exact rotations agree; shares ignore the scale.
        angle = 1e-6 * self.angle / self.angle.max()
        yield PER_POINT, ablations.random_per_point(angle, self.y, rng)
        shared = ablations.random_shared(np.full_like(angle, angle.max()), self.y, rng)
        yield ONE_ROTATION, shared
        yield RESCALED, shared * (angle / angle.max()).astype(shared.dtype)[:, None, None]
        del shared
        yield RANDOM_PLANE, ablations.random_plane(angle, self.y, rng)
        yield IN_SPAN, ablations.random_in_span(ablations.span_frame(z, v1, v2), angle, self.y, rng)
        onto = [ablations.onto(z, v1, self.y[:, [0]]), ablations.onto(z, v2, self.y[:, [1]])]
        yield ONTO_TOKENS, np.concatenate(onto, axis=1)
        yield RANDOM_TOKENS, ablations.with_other_tokens(self.q, z, (v1, v2), self._embed(rng))

    def _embed(self, rng: np.random.Generator) -> tuple[Array, Array]:
        """v1 and v2, had each token a random embedding."""
        tokens, rows = np.unique(self.table[["token1", "token2"]], return_inverse=True)
        embeddings = rng.standard_normal((len(tokens), self.y.shape[-1]), np.float32)
        first, second = rows.reshape(-1, 2).T
        return embeddings[first], embeddings[second]

    def q_with_shuffled_y(self) -> Array:
        """Each point turns another's residuals, of the same token pair. NaN if there is none."""
        own = np.arange(len(self.table))
        donors, rng = own.copy(), self.rng(Draws.RESIDUAL_SHUFFLES)
        for rows in self.rows_by_pair:
            cycle = rng.permutation(rows)
            donors[cycle] = np.roll(cycle, 1)
        q = self.q_of(self.y[donors])
        q[donors == own] = np.nan
        return q

    @cached_property
    def ablated_spreads(self) -> AblatedSpreads:
        """Of each other rotation's q."""
        by_rotation = {}
        for name, q in self.ablated():
            by_rotation[name] = Spread(q)
            if name == IN_SPAN:
                in_span_at_unit_length = Spread(unit(q))
            if name == RANDOM_TOKENS:
                random_tokens_without_z = Spread(self.without_z(q))
        return AblatedSpreads(by_rotation, in_span_at_unit_length, random_tokens_without_z)


def branch_minus_greedy(vectors: Array) -> Array:
    """Δq or Δy, from [point, greedy or branch, ...]."""
    difference: Array = vectors[:, 1] - vectors[:, 0]
    return difference
