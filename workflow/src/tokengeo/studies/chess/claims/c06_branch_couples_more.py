"""C6: the mean coupling of branch q, against that of greedy q."""

import numpy as np

from tokengeo.forks.claims.points import Y_SHUFFLED, branch_minus_greedy
from tokengeo.forks.claims.spread import Array
from tokengeo.studies.chess.claims.board_points import SHUFFLED_PROBES
from tokengeo.studies.chess.claims.claim import GAMES, PAIRS_DO_NOT_RECUR, ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.line_points import on_line_points
from tokengeo.verdicts import leads
from tokengeo.verdicts.claim import Control, Finding
from tokengeo.verdicts.statistics import mean, null_draws


def _test(evidence: ChessEvidence) -> Finding:
    points = evidence.points
    greedy, branch = np.abs(points.q_cosines).mean(axis=-1).T
    real = branch - greedy
    with_other_y = _excess(points.cosines(points.q_with_shuffled_y()))
    by_chance = np.array([_excess(coupling) for coupling in points.shuffled_couplings(points.q)])

    def on(chosen: Array) -> Finding:
        games, chance = points.games[chosen], by_chance[:, chosen].mean(axis=1)
        estimate, lead = mean(real[chosen], games), mean((real - with_other_y)[chosen], games)
        pattern = leads.paired(branch[chosen], greedy[chosen], games, margin=points.small_coupling)
        over_other_y = leads.paired(
            real[chosen], with_other_y[chosen], games, margin=pattern.quarter
        )
        over_chance = leads.over_draws(estimate.value, chance, margin=pattern.quarter)
        above_diagonal = np.mean(by_chance[:, chosen] > 0, axis=1)
        lacks_pairs = lead.groups < GAMES.needed <= estimate.groups
        return Finding(
            estimate=estimate,
            pattern=pattern.of("q's mean coupling with the swap"),
            against="q without it",
            controls=[
                Control(Y_SHUFFLED, mean(with_other_y[chosen], games), over_other_y),
                Control(SHUFFLED_PROBES, null_draws(chance), over_chance),
            ],
            counts={GAMES: lead.groups},
            why_unmeasured=PAIRS_DO_NOT_RECUR if lacks_pairs else "",
            remark=(
                "counted as in the paper, branch q couples more at "
                f"{np.mean(real[chosen] > 0):.0%} of these points; with shuffled probes that is "
                f"{above_diagonal.min():.0%} to {above_diagonal.max():.0%}"
            ),
        )

    return on_line_points(evidence, on)


def _excess(cosines: Array) -> Array:
    return branch_minus_greedy(np.abs(cosines).mean(axis=-1))


CLAIM = ChessClaim(
    id="C6",
    wording="The holonomy points at the board probes more after a swap than without one",
    denial="The holonomy points at the board probes no more after a swap than without one",
    measure="q's mean coupling with the swap minus that without it",
    bar="At the line points the difference must be above zero, and above each control's.",
    controls=(Y_SHUFFLED, SHUFFLED_PROBES),
    source_says="systematically more (figure 8a)",
    test=_test,
    figures=("greedy_branch",),
    uses_couplings=True,
)
