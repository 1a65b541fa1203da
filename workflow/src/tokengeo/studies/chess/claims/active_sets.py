"""A q's strongest coupling within a set of probes."""

import numpy as np

from tokengeo.forks.claims.points import Draws
from tokengeo.forks.claims.spread import Array
from tokengeo.studies.chess.claims.board_points import BoardPoints

SIMILAR_BOARDS = 5
NEAREST_GAMES = 5
SIMILAR_PLIES = 10


def best(coupling: Array, members: Array) -> Array:
    """Per point, the greatest coupling among `members`, averaged over greedy and branch."""
    greatest = np.where(members[:, None], coupling, -np.inf).max(axis=-1).mean(axis=1)
    return np.where(members.any(axis=1), greatest, np.nan)


def best_on_similar_boards(points: BoardPoints, coupling: Array) -> Array:
    """Per point, the mean of `best` over a few other games' boards; NaN if none is similar."""
    rng = points.rng(Draws.RIVAL_PROBE_SETS)
    draws = [best(coupling, _similar_boards(points, rng)) for _ in range(SIMILAR_BOARDS)]
    return np.asarray(np.mean(draws, axis=0))


def _similar_boards(points: BoardPoints, rng: np.random.Generator) -> Array:
    """Per point, the active set of another game at its side and a similar ply, or none."""
    plies = points.plies.to_numpy()
    chosen = np.zeros_like(points.active)
    for own in np.unique(points.board_of_point):
        gap = np.abs(plies - plies[own])
        is_similar = (gap % 2 == 0) & (gap <= SIMILAR_PLIES)
        is_similar[own] = False
        if is_similar.any():
            widest_gap = np.sort(gap[is_similar])[:NEAREST_GAMES].max()
            nearest = np.flatnonzero(is_similar & (gap <= widest_gap))
            rows = np.flatnonzero(points.board_of_point == own)
            chosen[rows] = points.boards.on_board[rng.choice(nearest, len(rows))]
    return chosen
