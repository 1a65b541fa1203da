"""C8: whether Δq's coupling is large where Δy's is small, and shows no trend with it."""

from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from tokengeo.forks.claims.points import ABLATIONS, RESCALED, Y_SHUFFLED, Draws, branch_minus_greedy
from tokengeo.forks.claims.spread import Array
from tokengeo.studies.chess.claims.board_points import SHUFFLED_PROBES
from tokengeo.studies.chess.claims.claim import GAMES, ChessClaim
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.line_points import on_line_points
from tokengeo.verdicts import leads
from tokengeo.verdicts.claim import Control, Finding
from tokengeo.verdicts.reasons import number
from tokengeo.verdicts.statistics import Estimate, bootstrap, mean, null_draws

SMALL = 1 / 3  # the share of points at which Δy's coupling counts as small
NO_TREND = 0.3  # in rank correlation


def _test(evidence: ChessEvidence) -> Finding:
    points = evidence.points
    of_q, of_y = points.delta_coupling(points.q), points.delta_coupling(points.y)
    # Rescaling a rotation changes no coupling.
    rivals = {name: points.delta_coupling(q) for name, q in points.ablated() if name != RESCALED}
    rivals[Y_SHUFFLED] = points.delta_coupling(points.q_with_shuffled_y())
    shuffled = points.shuffled_couplings(branch_minus_greedy(points.q))
    by_chance = np.array([points.by_piece(coupling).mean(axis=1) for coupling in shuffled])

    def on(chosen: Array) -> Finding:
        small = chosen & (of_y <= np.quantile(of_y[chosen], SMALL))
        games, chance = points.games[small], by_chance[:, small].mean(axis=1)
        estimate = mean(of_q[small], games)
        pattern = leads.over_draws(estimate.value, chance, margin=points.small_coupling)
        rng = points.rng(Draws.TREND_RESAMPLES)
        trend = _trend(of_q[chosen], of_y[chosen], points.games[chosen], rng)
        no_trend = leads.within(trend, 0, NO_TREND).of("the rank correlation of the two couplings")
        controls = [
            Control(SHUFFLED_PROBES, null_draws(chance)),
            Control(
                f"no trend with Δy: ρ within ±{NO_TREND}",
                trend,
                no_trend,
                is_condition=True,
                denial="Δq's coupling has a trend with Δy's",
            ),
        ]
        for name, of_rival in rivals.items():
            lead = leads.paired(of_q[small], of_rival[small], games, margin=pattern.quarter)
            controls.append(Control(name, mean(of_rival[small], games), lead))
        gap = mean((of_q - of_y)[chosen], points.games[chosen])
        return Finding(
            estimate=estimate,
            pattern=pattern,
            against=SHUFFLED_PROBES,
            controls=[*controls, Control("Δq minus Δy mean coupling, whatever Δy's", gap)],
            counts={GAMES: estimate.groups},
            remark=(
                "the paper finds no trend by eye; here the two couplings have a rank correlation "
                f"of {number(trend.value)}"
            ),
        )

    return on_line_points(evidence, on)


def _trend(of_q: Array, of_y: Array, games: Array, rng: np.random.Generator) -> Estimate:
    """Spearman's rank correlation."""
    ranks = rankdata([of_q, of_y], axis=1)

    def correlation(weights: Array) -> float:
        centred = ranks - np.average(ranks, axis=1, weights=weights, keepdims=True)
        products = (centred * weights) @ centred.T
        with np.errstate(invalid="ignore"):
            return float(products[0, 1] / np.sqrt(products[0, 0] * products[1, 1]))

    return replace(bootstrap(correlation, games, rng), limits=(-1, 1))


CLAIM = ChessClaim(
    id="C8",
    wording=(
        "The holonomy's change at a swap points at the board probes where the hidden state's does "
        "not"
    ),
    denial=(
        "Where the hidden state's change at a swap misses the board probes, so does the holonomy's"
    ),
    measure="Δq's coupling at the third of points where Δy's is least",
    bar=(
        "At the line points Δq's coupling must be greater than with shuffled probes, and than "
        "under each control. Its rank correlation with Δy's must lie within ±0.3."
    ),
    controls=(*ABLATIONS, Y_SHUFFLED),
    source_says="large, with no trend (figure 7b)",
    test=_test,
    figures=("delta_couplings",),
    uses_couplings=True,
)
