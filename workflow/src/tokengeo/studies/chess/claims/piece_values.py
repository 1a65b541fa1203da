"""Couplings by piece, against the pieces' values."""

from collections.abc import Callable, Sequence
from itertools import permutations

import numpy as np

from tokengeo.forks.claims.points import Draws
from tokengeo.forks.claims.spread import Array
from tokengeo.studies.chess.claims.board_points import BoardPoints
from tokengeo.verdicts.statistics import Estimate, bootstrap

PIECE_VALUES = {
    "mine_pawn": 1,
    "mine_knight": 3,
    "mine_bishop": 3.5,
    "mine_rook": 5,
    "mine_queen": 9,
}
VALUES = np.array(list(PIECE_VALUES.values()))


def valued_pieces(points: BoardPoints, coupling: Array) -> Array:
    """[point, piece], in the order of rising value; NaN for a piece with no probe."""
    return points.by_piece(coupling).reindex(columns=list(PIECE_VALUES)).to_numpy(float)


def rho(couplings: Array) -> float:
    """Spearman's, for couplings in the order of rising value."""
    # Centred ranks, doubled. In every resample, scipy's would take most of the time.
    ranks = np.sign(couplings[:, None] - couplings).sum(axis=1)
    in_order = np.sign(VALUES[:, None] - VALUES).sum(axis=1)
    with np.errstate(invalid="ignore"):
        return float(ranks @ in_order / np.sqrt((ranks @ ranks) * (in_order @ in_order)))


def exact_p(observed_rho: float) -> float:
    """Two-sided, over all 120 orders of five pieces."""
    every_rho = [rho(np.array(order)) for order in permutations(range(len(PIECE_VALUES)))]
    return float(np.mean(np.abs(every_rho) >= abs(observed_rho) - 1e-9))


def over_games_and_probes(
    statistic: Callable[[Array], float], pieces: Sequence[str], points: BoardPoints, chosen: Array
) -> Estimate:
    """Of Δq's mean coupling to each of those pieces, at the chosen points.

    Each piece's probes are resampled with the games, since other probes would give other couplings.
    """
    rng, games = points.rng(Draws.RANK_RESAMPLES), points.games[chosen]
    by_piece = [np.abs(points.delta_cosines[:, points.probes_of[name]][chosen]) for name in pieces]

    def with_resampled_probes(weights: Array) -> float:
        by_probe = [weights @ coupling / weights.sum() for coupling in by_piece]
        return statistic(np.array([rng.choice(means, len(means)).mean() for means in by_probe]))

    error = bootstrap(with_resampled_probes, games, rng).error
    value = statistic(np.array([coupling.mean() for coupling in by_piece]))
    return Estimate(value, error, len(np.unique(games)))
