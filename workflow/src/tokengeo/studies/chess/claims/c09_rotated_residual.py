"""C9: the couplings of Hy, beside those of y, which the holonomy hardly moves."""

import numpy as np

from tokengeo.forks.claims.points import Draws, branch_minus_greedy
from tokengeo.forks.claims.spread import Array, Spread
from tokengeo.studies.chess.claims.active_sets import best, best_on_similar_boards
from tokengeo.studies.chess.claims.board_points import BoardPoints
from tokengeo.studies.chess.claims.claim import ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.piece_values import rho, valued_pieces
from tokengeo.verdicts.claim import Control, Finding
from tokengeo.verdicts.statistics import Estimate, bootstrap, mean


def _test(evidence: ChessEvidence) -> Finding:
    points = evidence.points
    q_scale = points.angle.max()  # the unit of `points.q`
    ratios = np.linalg.norm(points.q, axis=-1) * q_scale / np.linalg.norm(points.y, axis=-1)

    def median_ratio(weights: Array) -> float:
        return float(np.median(np.repeat(ratios, weights.astype(int), axis=0)))

    ratio = bootstrap(median_ratio, points.games, points.rng(Draws.LENGTH_RESAMPLES))
    of_rotated = _statistics(points, "Hy", points.y + points.q * np.float32(q_scale))
    of_residual = _statistics(points, "y", points.y)
    return Finding(
        estimate=of_rotated[0].estimate,
        controls=[*of_rotated[1:], *of_residual, Control("median |q| / |y|", ratio)],
    )


def _statistics(points: BoardPoints, name: str, vectors: Array) -> list[Control]:
    """The measures of C3, C4, C6 and C7, with these vectors in q's place."""
    coupling, games = np.abs(points.cosines(vectors)), points.games
    beyond_pair = coupling - points.of_other_games(coupling)
    excess = best(beyond_pair, points.active) - best_on_similar_boards(points, beyond_pair)
    branch_lead = branch_minus_greedy(coupling.mean(axis=-1))
    by_piece = valued_pieces(points, np.abs(points.cosines(branch_minus_greedy(vectors))))
    return [
        Control(f"{name}: best coupling on its own board minus similar ones", mean(excess, games)),
        Control(f"{name}: variance in two components", Estimate(Spread(vectors).share())),
        Control(f"{name}: branch minus greedy mean coupling", mean(branch_lead, games)),
        Control(f"Δ{name}: ρ of coupling and piece value", Estimate(rho(by_piece.mean(axis=0)))),
    ]


CLAIM = ChessClaim(
    id="C9",
    wording="The rotated hidden state shows none of the holonomy's patterns",
    measure="Hy's best coupling to a piece on its own board minus that on similar boards",
    source_says="no structure",
    test=_test,
    descriptive=True,
    uses_couplings=True,
)
