"""C3: q's strongest coupling to a piece on its board, against that on other games' boards.

Absent pieces outnumber present ones, so the paper's separation is negative with no board at all.
Points whose token pair recurs in no other game are left out.
"""

import numpy as np

from tokengeo.studies.chess.claims.active_sets import best, best_on_similar_boards
from tokengeo.studies.chess.claims.board_points import DEPARTED, mean_coupling
from tokengeo.studies.chess.claims.claim import GAMES, PAIRS_DO_NOT_RECUR, ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.verdicts import leads
from tokengeo.verdicts.claim import Control, Finding
from tokengeo.verdicts.reasons import number
from tokengeo.verdicts.statistics import mean
from tokengeo.verdicts.verdict import LEVEL

OVERLAP_MARGIN = 0.5  # in standard deviations


def _test(evidence: ChessEvidence) -> Finding:
    points = evidence.points
    raw, games, active = np.abs(points.q_cosines), points.games, points.active
    # The token pair sets most of a coupling, and favours some probes whatever the board.
    coupling = raw - points.of_other_games(raw)
    own, similar = best(coupling, active), best_on_similar_boards(points, coupling)
    standing, departed = (best(coupling, pieces) for pieces in points.standing_and_departed)

    estimate = mean(own - similar, games)
    pattern = leads.paired(own, similar, games, margin=points.small_coupling)
    over_departed = leads.paired(standing, departed, games, margin=pattern.quarter)
    best_active, best_bulk = best(raw, active), best(raw, ~active)
    mean_gap = mean_coupling(raw, active) - mean_coupling(raw, ~active)
    overlap_p = mean(mean_gap / raw.std(), games).within(0, OVERLAP_MARGIN)
    lacks_pairs = estimate.groups < GAMES.needed <= len(np.unique(games))
    return Finding(
        estimate=estimate,
        pattern=pattern.of("beyond what its token pair gives, q's best coupling on its own board"),
        against="similar boards of other games",
        controls=[
            Control(
                DEPARTED,
                mean(departed, games),
                over_departed.of("that best coupling among pieces that came and still stand"),
            ),
            Control(
                "the paper's separation: best active minus best of all bulk",
                mean(best_active - best_bulk, games),
            ),
        ],
        counts={GAMES: estimate.groups},
        details={"distributions_overlap": overlap_p <= LEVEL},
        why_unmeasured=PAIRS_DO_NOT_RECUR if lacks_pairs else "",
        remark=(
            f"in the paper's own comparison, the best coupling is "
            f"{number(mean(best_active, games).value)} to a piece that is there and "
            f"{number(mean(best_bulk, games).value)} to one that is not; absent pieces are more, "
            "so these differ with no board at all"
        ),
    )


CLAIM = ChessClaim(
    id="C3",
    wording="The holonomy points at a piece that is on the board",
    denial="The holonomy points no more at a piece on its own board than at one of another game",
    measure="q's best coupling to a piece on its own board minus that on similar boards",
    bar=(
        "With each token pair's usual coupling taken off, the difference must be above zero. "
        "Pieces that still stand must also couple more than those that have left."
    ),
    controls=(DEPARTED,),
    source_says="present and absent pieces differ in their best coupling (figure 5b)",
    test=_test,
    figures=("coupling_distribution", "coupling_maxima"),
    uses_couplings=True,
)
