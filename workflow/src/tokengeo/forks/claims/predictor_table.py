"""The table of fork predictors: the geometry beside cheaper ways of choosing which swaps to try."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, unique
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from tokengeo.forks.claims.fork_probe import probe_scores
from tokengeo.forks.claims.predictors import FOLDS, problems_with_rarer_outcome
from tokengeo.forks.claims.ranking import folds_of, merit
from tokengeo.forks.outputs import CHARGE_MODES
from tokengeo.progress import track
from tokengeo.randomness import Stream, generator
from tokengeo.store.arrays import Arrays
from tokengeo.verdicts.statistics import Estimate, Floats

STEADY_PROBLEMS = 20  # with fewer, resampling them understates the error
# Resamples do not train the probe again. Two folds each train the probe that scores the other, so
# their errors go together, which with no signal doubles the variance.
PROBE_ERROR_FACTOR = 2**0.5
MEASURES = ("auroc", "forks_per_1000_tokens", "share_of_forks")


@unique
class _Draws(IntEnum):
    """The parts of `Stream.FORK_PREDICTORS`. Part 0 would repeat the claim's own draws."""

    FOLDS = 1
    TRAINING_SWAPS = 2
    RESAMPLES = 3


@dataclass(frozen=True)
class Predictor:
    """A way to score swaps before their branches are generated."""

    name: str
    needs: str
    scores: Callable[[pd.DataFrame], ArrayLike]
    learns_sign: bool = True
    error_factor: float = 1


def _column(name: str) -> Callable[[pd.DataFrame], ArrayLike]:
    return lambda swaps: swaps[name]


_TOP_TWO = "the top two probabilities"
_SINGLE = (
    Predictor("p2", _TOP_TWO, _column("p2")),
    Predictor("margin", _TOP_TWO, lambda swaps: swaps["p1"] - swaps["p2"]),
    Predictor("entropy", "all probabilities", _column("entropy")),
    Predictor("position", "nothing", _column("step")),
    Predictor("blurriness", "z and the two tokens' embeddings", _column("blurriness")),
    *(
        Predictor(f"|q|, {mode} charge", "z, y and the holonomy", _column(f"q_norm_{mode}_greedy"))
        for mode in CHARGE_MODES
    ),
)
# With every swap tied, the measures are their means over all orders.
_RANDOM = Predictor("random order", "nothing", lambda swaps: np.zeros(len(swaps)), False)


def predictor_rows(
    swaps: pd.DataFrame, shards: Sequence[Arrays], of_user: Mapping[str, Floats], seed: int
) -> pd.DataFrame:
    """`swaps` is from `candidates`, and `of_user` has their scores by the function's name."""
    rng = partial(generator, seed, Stream.FORK_PREDICTORS)
    swaps = swaps.assign(fold=folds_of(swaps["problem"], rng(_Draws.FOLDS)))
    swaps = swaps.assign(**of_user)
    probe = Predictor(
        "probe on y",
        "y, and other problems' branches",
        partial(probe_scores, shards=shards, rng=rng(_Draws.TRAINING_SWAPS)),
        learns_sign=False,
        error_factor=PROBE_ERROR_FACTOR,
    )
    own = [Predictor(name, "what the function reads", _column(name)) for name in of_user]
    with_rarer_outcome = problems_with_rarer_outcome(swaps)

    rows = []
    for predictor in track([*_SINGLE, probe, *own, _RANDOM], "predictors"):
        estimates, orders = dict.fromkeys(MEASURES, Estimate(np.nan)), ("", "")
        if with_rarer_outcome >= FOLDS:
            scores = np.asarray(predictor.scores(swaps), np.float64)
            found = merit(swaps, scores, rng(_Draws.RESAMPLES), learns_sign=predictor.learns_sign)
            estimates = {measure: getattr(found, measure) for measure in MEASURES}
            if predictor is not _RANDOM:
                orders = found.auroc_order, found.budget_order
        rows.append(_row(predictor, estimates, *orders))
    return pd.DataFrame(rows).assign(
        swaps=len(swaps),
        forks=int(swaps["significant"].sum()),
        problems=swaps["problem"].nunique(),
        note=_note(with_rarer_outcome),
    )


def _row(
    predictor: Predictor, estimates: Mapping[str, Estimate], auroc_order: str, budget_order: str
) -> dict[str, str | float]:
    row: dict[str, str | float] = {"predictor": predictor.name, "needs": predictor.needs}
    for measure, estimate in estimates.items():
        widened = replace(estimate, error=estimate.error * predictor.error_factor)
        row[measure] = estimate.value
        row[f"{measure}_low"], row[f"{measure}_high"] = widened.interval or (np.nan, np.nan)
    return row | {"auroc_order": auroc_order, "budget_order": budget_order}


def _note(with_rarer_outcome: int) -> str:
    count = f"The rarer outcome occurs in {with_rarer_outcome} of the problems"
    if with_rarer_outcome < FOLDS:
        return f"Too few swaps change the answer, or too few leave it. {count}; {FOLDS} are needed."
    if with_rarer_outcome < STEADY_PROBLEMS:
        return f"{count}. Below {STEADY_PROBLEMS}, the intervals may be too narrow."
    return ""
