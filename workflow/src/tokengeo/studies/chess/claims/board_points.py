"""Branch points together with their boards and the piece probes."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tokengeo.forks.claims.points import Draws, Points, branch_minus_greedy
from tokengeo.forks.claims.spread import Array
from tokengeo.geometry.ablations import unit
from tokengeo.studies.chess.claims.boards import Boards

RANDOM_PROBE_SETS = 40
COORDINATE_SHUFFLES = 20
SMALL_SHARE = 0.05  # of the mean coupling
SHUFFLED_PROBES = "the probes with their coordinates shuffled"
DEPARTED = "pieces that have since left"


@dataclass(frozen=True, kw_only=True)
class BoardPoints(Points):
    """A coupling is the absolute cosine with a probe. Only trained probes are here."""

    plies: "pd.Series[int]"  # by game, including the games with no point
    boards: Boards  # [game, probe], in the order of `plies`
    weights: Array  # [probe, n]
    labels: pd.DataFrame  # per probe: label, owner, piece, square

    @cached_property
    def games(self) -> Array:
        """Each point's game."""
        return self.table["problem"].to_numpy()

    @cached_property
    def board_of_point(self) -> Array:
        """Each point's row in `plies` and `boards`."""
        return self.plies.index.get_indexer(pd.Index(self.games))

    @cached_property
    def active(self) -> Array:
        """[point, probe]: whether its piece is on the point's board. The rest are the bulk."""
        active: Array = self.boards.on_board[self.board_of_point]
        return active

    @cached_property
    def standing_and_departed(self) -> tuple[Array, Array]:
        """Each [point, probe], as in `Boards`."""
        standing, departed = self.boards.standing_and_departed()
        return standing[self.board_of_point], departed[self.board_of_point]

    @cached_property
    def directions(self) -> Array:
        """The probes at unit length."""
        return unit(self.weights).astype(np.float32)

    def cosines(self, vectors: Array) -> Array:
        """Signed, with the probe as the last dimension."""
        found: Array = unit(vectors.reshape(-1, vectors.shape[-1])) @ self.directions.T
        return found.reshape(*vectors.shape[:-1], -1)

    @cached_property
    def q_cosines(self) -> Array:
        """[point, greedy or branch, probe]"""
        return self.cosines(self.q)

    @cached_property
    def small_coupling(self) -> float:
        """The least difference in coupling that would matter."""
        return SMALL_SHARE * float(np.abs(self.q_cosines).mean())

    @cached_property
    def delta_cosines(self) -> Array:
        """[point, probe], of Δq."""
        return self.cosines(branch_minus_greedy(self.q))

    @cached_property
    def probes_of(self) -> dict[str, Array]:
        """Each piece's probes, by "mine_pawn" and so on."""
        pieces = self.labels.groupby(self.labels["owner"] + "_" + self.labels["piece"], sort=False)
        return {str(name): np.asarray(probes) for name, probes in pieces.indices.items()}

    def of_other_games(self, values: Array) -> Array:
        """Per point, the mean over other games' points with its token pair, or NaN."""
        flat = values.reshape(len(values), -1)
        means = np.empty_like(flat)
        for rows in self.rows_by_pair:
            games = self.games[rows]
            means[rows] = as_weights(games[:, None] != games).astype(flat.dtype) @ flat[rows]
        return means.reshape(values.shape)

    def by_piece(self, coupling: Array) -> pd.DataFrame:
        """[point, piece]: the mean over that piece's probes."""
        return pd.DataFrame(
            {name: coupling[:, probes].mean(axis=1) for name, probes in self.probes_of.items()}
        )

    def delta_coupling(self, vectors: Array) -> Array:
        """Per point, the coupling of branch minus greedy, with each piece weighing the same."""
        coupling = np.abs(self.cosines(branch_minus_greedy(vectors)))
        return self.by_piece(coupling).mean(axis=1).to_numpy()

    def shuffled_couplings(
        self, vectors: Array, shuffles: int = COORDINATE_SHUFFLES
    ) -> Iterator[Array]:
        """Couplings to the probes with their coordinates shuffled, which keeps their angles.

        A few directions that many points share may meet the probes by chance, in all games alike.
        """
        directions = unit(vectors.reshape(-1, vectors.shape[-1]))
        rng = self.rng(Draws.COORDINATE_SHUFFLES)
        for _ in range(shuffles):
            cosines = directions @ rng.permutation(self.directions.T)
            yield np.abs(cosines).reshape(*vectors.shape[:-1], -1)

    def random_couplings(self, cosines: Array) -> Iterator[Array]:
        """Couplings to sets of random directions with the trained probes' mean and covariance.

        Each is a mixture of the trained directions, so no vector of length n is needed.
        """
        count, rng = len(self.weights), self.rng(Draws.RANDOM_PROBES)
        overlaps = self.directions @ self.directions.T
        for _ in range(RANDOM_PROBE_SETS):
            noise = rng.standard_normal((count, count), np.float32)
            mix = 1 / count + (noise - noise.mean(axis=1, keepdims=True)) / max(1, count - 1) ** 0.5
            mix /= np.sqrt(np.sum(mix @ overlaps * mix, axis=1, keepdims=True))  # to unit length
            yield np.abs(cosines.reshape(-1, count) @ mix.T).reshape(cosines.shape)


def as_weights(members: Array) -> Array:
    """Rows that sum to one; NaN for an empty one."""
    with np.errstate(invalid="ignore"):
        weights: Array = members / members.sum(axis=1, keepdims=True)
    return weights


def mean_coupling(coupling: Array, members: Array) -> Array:
    """Per point, over both residuals and the probes in `members`; NaN if there is none."""
    total = np.where(members, coupling.mean(axis=1), 0).sum(axis=1)
    with np.errstate(invalid="ignore"):
        found: Array = total / np.count_nonzero(members, axis=1)
    return found
