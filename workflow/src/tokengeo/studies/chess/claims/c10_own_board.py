"""C10: q's coupling to its own board, against other games' boards at exactly its ply."""

import numpy as np

from tokengeo.geometry.ablations import unit
from tokengeo.studies.chess.claims.board_points import (
    DEPARTED,
    BoardPoints,
    as_weights,
    mean_coupling,
)
from tokengeo.studies.chess.claims.claim import GAMES, PAIRS_DO_NOT_RECUR, ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.verdicts import leads
from tokengeo.verdicts.claim import Control, Finding
from tokengeo.verdicts.statistics import Estimate, mean

SAME_PAIR = "other games' q of the same token pair"


def _test(evidence: ChessEvidence) -> Finding:
    points = evidence.points
    coupling, games = np.abs(points.q_cosines), points.games
    # A probe that couples more at every point says nothing of any one board.
    coupling -= coupling.mean(axis=0)
    own_board = as_weights(points.active)
    usual_board = as_weights(points.boards.usual[points.board_of_point])
    by_probe = coupling.mean(axis=1)
    own, usual = np.vecdot(by_probe, own_board), np.vecdot(by_probe, usual_board)
    borrowed = np.vecdot(points.of_other_games(by_probe), own_board - usual_board)
    standing, departed = (mean_coupling(coupling, each) for each in points.standing_and_departed)

    estimate, games_with_pairs = (
        mean(own - usual, games),
        mean(own - usual - borrowed, games).groups,
    )
    pattern = leads.paired(own, usual, games, margin=points.small_coupling)
    over_departed = leads.paired(standing, departed, games, margin=pattern.quarter)
    lacks_pairs = games_with_pairs < GAMES.needed <= estimate.groups
    return Finding(
        estimate=estimate,
        pattern=pattern.of("beyond each probe's usual coupling, q's mean one on its own board"),
        against="other games' boards at that ply",
        controls=[
            Control(
                SAME_PAIR,
                mean(borrowed, games),
                leads.paired(own - usual, borrowed, games, margin=pattern.quarter),
            ),
            Control(
                DEPARTED,
                mean(departed, games),
                over_departed.of("that mean coupling among pieces that came and still stand"),
            ),
            Control(
                "share of q's variance that the token pair explains",
                Estimate(_share_explained_by_pair(points)),
            ),
        ],
        counts={GAMES: games_with_pairs},
        why_unmeasured=PAIRS_DO_NOT_RECUR if lacks_pairs else "",
    )


def _share_explained_by_pair(points: BoardPoints) -> float:
    """Adjusted R² of the token pair for the direction of greedy q."""
    directions = unit(points.q[:, 0])
    groups = [directions[rows] for rows in points.rows_by_pair if len(rows) > 1]
    if not groups:
        return np.nan
    squares_within = sum(len(group) * group.var(axis=0).sum() for group in groups)
    variance_within = squares_within / sum(len(group) - 1 for group in groups)
    return float(1 - variance_within / directions.var(axis=0, ddof=1).sum())


CLAIM = ChessClaim(
    id="C10",
    wording="The holonomy matches its own game's board better than other games' boards",
    denial="The holonomy matches its own game's board no better than other games' boards",
    measure="q's mean coupling to its own board minus that to other games' at the same ply",
    bar=(
        "The difference must be above zero, and above that for other games' q. Pieces that still "
        "stand must also couple more than those that have left."
    ),
    controls=(SAME_PAIR, DEPARTED),
    test=_test,
    uses_couplings=True,
)
