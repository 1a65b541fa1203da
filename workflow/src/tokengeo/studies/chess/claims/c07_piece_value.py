"""C7: how Δq's coupling to the mover's pieces goes with their value.

Five pieces cannot tell a trend from pieces that differ at random, so this is only described.
"""

from dataclasses import replace

import numpy as np
from scipy import stats

from tokengeo.forks.claims.points import branch_minus_greedy
from tokengeo.forks.claims.spread import Array
from tokengeo.studies.chess.claims.claim import GAMES, ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.line_points import on_line_points
from tokengeo.studies.chess.claims.piece_values import (
    PIECE_VALUES,
    VALUES,
    exact_p,
    over_games_and_probes,
    rho,
    valued_pieces,
)
from tokengeo.verdicts.claim import Finding
from tokengeo.verdicts.reasons import number

SHUFFLES = 100


def _test(evidence: ChessEvidence) -> Finding:
    points = evidence.points
    if missing := [name for name in PIECE_VALUES if name not in points.probes_of]:
        why = f"no probe was trained for {', '.join(missing)}"
        return Finding.unmeasured({GAMES: 0}, why, a_piece_has_no_probe=True)
    couplings = valued_pieces(points, np.abs(points.delta_cosines))
    shuffled = points.shuffled_couplings(branch_minus_greedy(points.q), SHUFFLES)
    by_chance = np.array([valued_pieces(points, coupling) for coupling in shuffled])

    def on(chosen: Array) -> Finding:
        estimate = over_games_and_probes(rho, list(PIECE_VALUES), points, chosen)
        chance_rhos = [rho(by_piece) for by_piece in by_chance[:, chosen].mean(axis=1)]
        reached = float(np.mean(np.abs(chance_rhos) >= abs(estimate.value) - 1e-9))
        paper_p = stats.spearmanr(VALUES, couplings[chosen].mean(axis=0)).pvalue
        exact = exact_p(estimate.value)
        return Finding(
            estimate=replace(estimate, limits=(-1, 1)),
            details={
                "exact_permutation_p": exact,
                "p_as_in_the_paper": paper_p,
                "share_of_shuffled_probes_that_reach_it": reached,
            },
            remark=(
                f"for a ρ of {number(estimate.value)} the paper's approximation gives p = "
                f"{paper_p:.2g}, where the paper has 0.037; the exact p is {exact:.2g}, and "
                f"shuffled probes give as large a ρ {reached:.0%} of the time"
            ),
        )

    return on_line_points(evidence, on)


CLAIM = ChessClaim(
    id="C7",
    wording="A swap's effect on the holonomy follows the pieces' value",
    measure="the rank correlation of five pieces' values with their couplings to Δq",
    source_value=0.9,
    source_says="0.90 (Qwen), −0.90 (Mistral)",
    test=_test,
    figures=("piece_couplings",),
    descriptive=True,
    uses_couplings=True,
)
