"""How well a score ranks the swaps of held-out problems: its AUROC, and the forks that it finds.

Swaps are compared only within a fold. Each fold has its own sign or probe, so pooled scores would
be ranked by fold as much as by swap.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tokengeo.forks.claims.predictors import FOLDS
from tokengeo.verdicts.statistics import SHARE, Estimate, Floats, auroc, resamples

BUDGET = 0.25  # of the branch tokens
ORDERS = ("high first", "low first")
MIXED = "mixed"


def folds_of(problems: ArrayLike, rng: np.random.Generator) -> NDArray[np.intp]:
    """A fold for each swap, which all swaps of its problem share."""
    codes, names = pd.factorize(np.asarray(problems))
    return np.asarray(rng.permutation(len(names))[codes] % FOLDS)


@dataclass(frozen=True)
class Merit:
    """What one predictor achieves on held-out problems."""

    auroc: Estimate
    forks_per_1000_tokens: Estimate
    share_of_forks: Estimate
    auroc_order: str
    budget_order: str


def merit(
    swaps: pd.DataFrame, scores: Floats, rng: np.random.Generator, *, learns_sign: bool
) -> Merit:
    """`swaps` has `problem`, `fold`, `significant` and `branch_tokens`.

    A sign is learned for each measure, since late swaps may be rarely forks and yet cheap ones.
    It is learned again in each resample of whole problems. Without one, high scores come first.
    """
    folds = [
        _Fold(swaps, scores, np.asarray(rows)) for rows in swaps.groupby("fold").indices.values()
    ]
    is_fork, tokens = swaps["significant"].to_numpy(float), swaps["branch_tokens"].to_numpy(float)

    def measured(weights: Floats) -> tuple[list[float], list[str]]:
        pairs = np.array([fold.pairs_in_order(weights) for fold in folds])
        in_order, auroc_order = _held_out_total(pairs, learns_sign)
        found, budget_order = _held_out_total(
            np.array([fold.forks_found(weights) for fold in folds]), learns_sign
        )
        measures = [
            _ratio(in_order, pairs.sum()),
            _ratio(1000 * found, BUDGET * (weights @ tokens)),
            _ratio(found, weights @ is_fork),
        ]
        return measures, [auroc_order, budget_order]

    values, orders = measured(np.ones(len(swaps)))
    errors = pd.DataFrame([measured(w)[0] for w in resamples(swaps["problem"], rng)]).std()
    area, rate, recall = (
        Estimate(value, error, swaps["problem"].nunique(), limits)
        for value, error, limits in zip(values, errors, (SHARE, (0, np.inf), SHARE), strict=True)
    )
    return Merit(area, rate, recall, *orders)


def matched_auroc(
    swaps: pd.DataFrame, scores: Floats, rng: np.random.Generator, *, learns_sign: bool
) -> tuple[Estimate, str]:
    """The share that a fork outranks of the other swaps of its fold and `stratum`, and the order.

    Every fork counts alike, as in the covariate-adjusted AUROC.
    """
    is_fork = swaps["significant"].to_numpy(bool)
    keys = swaps[["fold", "stratum"]].assign(
        cell=swaps.groupby(["fold", "stratum"]).ngroup(), score=scores
    )
    by_tie = keys.groupby(["cell", "score"])
    tie = by_tie.ngroup().to_numpy()
    cell, fold = (by_tie[name].first().to_numpy() for name in ("cell", "fold"))

    def measured(weights: Floats) -> tuple[float, str]:
        forks, others = (np.bincount(tie, weights * side) for side in (is_fork, ~is_fork))
        in_cell = np.bincount(cell, others)
        below = others.cumsum() - others / 2 - (in_cell.cumsum() - in_cell)[cell]
        per_other = forks / np.where(in_cell, in_cell, np.inf)[cell]
        gains = [np.bincount(fold, per_other * part) for part in (below, in_cell[cell] - below)]
        in_order, order = _held_out_total(np.column_stack(gains), learns_sign)
        return _ratio(in_order, float(np.sum(gains))), order

    value, order = measured(np.ones(len(swaps)))
    error = pd.Series([measured(w)[0] for w in resamples(swaps["problem"], rng)]).std()
    return Estimate(value, error, swaps["problem"].nunique(), SHARE), order


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


def _held_out_total(gains: Floats, learns_sign: bool) -> tuple[float, str]:
    """`gains` is [fold, order]. Each fold takes the order that does better on the other folds."""
    on_other_folds = gains.sum(axis=0) - gains
    chosen = on_other_folds.argmax(axis=1) if learns_sign else np.zeros(len(gains), int)
    order = ORDERS[chosen[0]] if (chosen == chosen[0]).all() else MIXED
    return float(gains[np.arange(len(gains)), chosen].sum()), order


class _Fold:
    """One fold's swaps. Each measure takes a weight for every swap, and gives one per order."""

    def __init__(self, swaps: pd.DataFrame, scores: Floats, rows: NDArray[np.intp]) -> None:
        self._rows = rows
        self._is_fork = swaps["significant"].to_numpy(bool)[rows]
        self._tokens = swaps["branch_tokens"].to_numpy(float)[rows]
        self._area = auroc(scores[rows], self._is_fork)
        _, self._rank = np.unique(scores[rows], return_inverse=True)

    def pairs_in_order(self, weights: Floats) -> tuple[float, float]:
        """The pairs of a fork and another swap in which the fork comes first."""
        weights = weights[self._rows]
        pairs = (weights @ self._is_fork) * (weights @ ~self._is_fork)
        high_first = pairs * self._area(weights) if pairs else 0
        return high_first, pairs - high_first

    def forks_found(self, weights: Floats) -> tuple[float, float]:
        """Within the budget. Tied swaps, and the one at which it runs out, count in proportion."""
        weights = weights[self._rows]
        spent, found = (
            np.append(0, np.bincount(self._rank, weights * amount).cumsum())
            for amount in (self._tokens, self._is_fork)
        )
        low_first, missed = np.interp([BUDGET * spent[-1], (1 - BUDGET) * spent[-1]], spent, found)
        return found[-1] - missed, low_first
