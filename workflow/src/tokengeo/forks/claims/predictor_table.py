"""The table of fork predictors: the geometry beside cheaper ways of choosing which swaps to try."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, unique
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tokengeo.forks.claims.fork_probe import probe_scores
from tokengeo.forks.claims.predictors import FOLDS, TOO_FEW_CHANGES, problems_with_rarer_outcome
from tokengeo.forks.claims.ranking import folds_of, matched_auroc, merit
from tokengeo.forks.outputs import CHARGE_MODES
from tokengeo.progress import track
from tokengeo.randomness import Stream, generator
from tokengeo.store.arrays import Arrays
from tokengeo.verdicts.reasons import sentence
from tokengeo.verdicts.statistics import Estimate, Floats

STEADY_PROBLEMS = 20  # with fewer, resampling them understates the error
# Resamples do not train the probe again. Two folds each train the probe that scores the other, so
# their errors go together, which with no signal doubles the variance.
PROBE_ERROR_FACTOR = 2**0.5
MEASURES = ("auroc", "forks_per_1000_tokens", "share_of_forks")


@unique
class Draws(IntEnum):
    """The parts of `Stream.FORK_PREDICTORS`. Part 0 would repeat the claim's own draws."""

    FOLDS = 1
    TRAINING_SWAPS = 2
    RESAMPLES = 3
    TRAINING_STATES = 4


@dataclass(frozen=True)
class Predictor:
    """A way to score swaps before their branches are generated."""

    name: str
    needs: str
    scores: Callable[[pd.DataFrame], ArrayLike]
    learns_sign: bool = True
    error_factor: float = 1


def column(name: str) -> Callable[[pd.DataFrame], ArrayLike]:
    """The scores of a predictor that is one of the table's columns."""
    return lambda swaps: swaps[name]


_TOP_TWO = "the top two probabilities"
SINGLE = (
    Predictor("p2", _TOP_TWO, column("p2")),
    Predictor("margin", _TOP_TWO, lambda swaps: swaps["p1"] - swaps["p2"]),
    Predictor("entropy", "all probabilities", column("entropy")),
    Predictor("position", "nothing", column("step")),
    Predictor("blurriness", "z and the two tokens' embeddings", column("blurriness")),
    *(
        Predictor(f"|q|, {mode} charge", "z, y and the holonomy", column(f"q_norm_{mode}_greedy"))
        for mode in CHARGE_MODES
    ),
)
# With every swap tied, the measures are their means over all orders.
_RANDOM = Predictor("random order", "nothing", lambda swaps: np.zeros(len(swaps)), False)


def draws(seed: int, part: Draws) -> np.random.Generator:
    """The same each time, so that all predictors get the same folds and resamples."""
    return generator(seed, Stream.FORK_PREDICTORS, part)


def predictor_rows(
    swaps: pd.DataFrame, shards: Sequence[Arrays], of_user: Mapping[str, Floats], seed: int
) -> pd.DataFrame:
    """`swaps` is from `candidates`, and `of_user` has their scores by the function's name."""
    swaps = swaps.assign(fold=folds_of(swaps["problem"], draws(seed, Draws.FOLDS)))
    probe = Predictor(
        "probe on y",
        "y, and other problems' branches",
        partial(probe_scores, shards=shards, rng=draws(seed, Draws.TRAINING_SWAPS)),
        learns_sign=False,
        error_factor=PROBE_ERROR_FACTOR,
    )
    rows = ranked(swaps, [*SINGLE, probe], of_user, seed, TOO_FEW_CHANGES)
    return rows.assign(swaps=len(swaps))


def ranked(
    swaps: pd.DataFrame,
    predictors: Sequence[Predictor],
    of_user: Mapping[str, Floats],
    seed: int,
    too_few: str,
) -> pd.DataFrame:
    """A row for each predictor, the user's and random order. `swaps` is as for `merit`.

    If it has a `stratum`, the rows have the matched AUROC too.
    """
    swaps = swaps.assign(**of_user)
    own = [Predictor(name, "what the function reads", column(name)) for name in of_user]
    with_rarer_outcome = problems_with_rarer_outcome(swaps)
    rows = [
        _row(predictor, swaps, seed, is_measured=with_rarer_outcome >= FOLDS)
        for predictor in track([*predictors, *own, _RANDOM], "predictors")
    ]
    return pd.DataFrame(rows).assign(
        forks=int(swaps["significant"].sum()),
        problems=swaps["problem"].nunique(),
        note=_note(with_rarer_outcome, too_few),
    )


def _row(
    predictor: Predictor, swaps: pd.DataFrame, seed: int, is_measured: bool
) -> dict[str, str | float]:
    estimates = dict.fromkeys(MEASURES, Estimate(np.nan))
    orders = {"auroc_order": "", "budget_order": ""}
    if is_matched := "stratum" in swaps:
        estimates["matched_auroc"], orders["matched_order"] = Estimate(np.nan), ""
    scores = np.asarray(predictor.scores(swaps) if is_measured else [], np.float64)
    if not np.isnan(scores).all():  # as |q| is where the model has none
        learns_sign = predictor.learns_sign
        found = merit(swaps, scores, draws(seed, Draws.RESAMPLES), learns_sign=learns_sign)
        estimates = {measure: getattr(found, measure) for measure in MEASURES}
        orders = {"auroc_order": found.auroc_order, "budget_order": found.budget_order}
        if is_matched:
            estimates["matched_auroc"], orders["matched_order"] = matched_auroc(
                swaps, scores, draws(seed, Draws.RESAMPLES), learns_sign=learns_sign
            )
    row: dict[str, str | float] = {"predictor": predictor.name, "needs": predictor.needs}
    for measure, estimate in estimates.items():
        row |= interval_cells(measure, estimate, predictor.error_factor)
    return row | (dict.fromkeys(orders, "") if predictor is _RANDOM else orders)


def interval_cells(measure: str, estimate: Estimate, error_factor: float) -> dict[str, float]:
    """The values of the columns `with_interval`."""
    low, high = replace(estimate, error=estimate.error * error_factor).interval or (np.nan, np.nan)
    return {measure: estimate.value, f"{measure}_low": low, f"{measure}_high": high}


def _note(with_rarer_outcome: int, too_few: str) -> str:
    count = f"The rarer outcome occurs in {with_rarer_outcome} of the problems"
    if with_rarer_outcome < FOLDS:
        return f"{sentence(too_few)} {count}; {FOLDS} are needed."
    if with_rarer_outcome < STEADY_PROBLEMS:
        return f"{count}. Below {STEADY_PROBLEMS}, the intervals may be too narrow."
    return ""
