"""Whether the geometry predicts which swaps change the answer, or which steps are forks."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler

from tokengeo.randomness import Stream, generator
from tokengeo.verdicts import leads
from tokengeo.verdicts.claim import Control, Finding, Unit
from tokengeo.verdicts.statistics import Floats, auroc, bootstrap

FOLDS = 5
MARGIN, GAIN_MARGIN = 0.05, 0.01  # in AUROC
GEOMETRY = ["log_blurriness", "log_q_norm"]
PLAIN = ["log_p2", "log_charge", "entropy", "step"]
TOKENS = ["token1", "token2", "pair"]
BASELINES = {
    "p2, the charge, entropy and position": PLAIN,
    "p2, the charge, entropy, position and the two tokens": PLAIN + TOKENS,
}
TOO_FEW_CHANGES = "too few swaps change the answer, or too few leave it"


def problems_with_rarer_outcome(swaps: pd.DataFrame) -> int:
    """Those with a swap that changes the answer, or those with one that leaves it, if fewer."""
    significant, problems = swaps["significant"].to_numpy(bool), swaps["problem"].to_numpy()
    return min(len(set(problems[significant])), len(set(problems[~significant])))


def predicts_significance(
    swaps: pd.DataFrame,
    unit: Unit,
    seed: int,
    baselines: Mapping[str, list[str]] = BASELINES,
    too_few: str = TOO_FEW_CHANGES,
) -> Finding:
    """`swaps` is as `ForkEvidence.comparable_swaps`, and `unit` is what its problems count as."""
    significant, problems = swaps["significant"].to_numpy(bool), swaps["problem"].to_numpy()
    with_rarer_outcome = problems_with_rarer_outcome(swaps)
    if with_rarer_outcome < FOLDS:
        return Finding.unmeasured({unit: with_rarer_outcome}, too_few)

    features = swaps.assign(
        **{f"log_{name}": np.log(swaps[name]) for name in ("blurriness", "q_norm", "p2", "charge")},
        pair=swaps.groupby(["token1", "token2"]).ngroup(),
    )
    folds, rng = pd.factorize(problems)[0] % FOLDS, generator(seed, Stream.FORK_PREDICTORS)

    def area_of(columns: list[str]) -> Callable[[Floats], float]:
        return auroc(_held_out_scores(features[columns], significant, folds), significant)

    def added_to(name: str, columns: list[str]) -> Control:
        without, joint = area_of(columns), area_of(GEOMETRY + columns)
        gain = bootstrap(lambda weights: joint(weights) - without(weights), problems, rng)
        baseline = bootstrap(without, problems, rng)
        # No baseline has exactly the right form, so a gain below the margin may be its misfit.
        lead = leads.by_gap(gain, baseline.value, margin=GAIN_MARGIN).only_beyond_its_margin()
        return Control(name, baseline, lead.of("with the geometry added, the held-out AUROC"))

    estimate = bootstrap(area_of(GEOMETRY), problems, rng)
    return Finding(
        estimate=estimate,
        pattern=leads.above(estimate, 0.5, margin=MARGIN),
        against="chance",
        controls=[added_to(name, columns) for name, columns in baselines.items()],
        counts={unit: with_rarer_outcome},
    )


def _held_out_scores(
    features: pd.DataFrame, truth: NDArray[np.bool_], folds: NDArray[np.intp]
) -> Floats:
    # Splines, so that the geometry gains nothing from being a curved function of p2.
    # Each step has a term too, since in completions of one pattern the geometry tells the step.
    is_plain = ~features.columns.isin(GEOMETRY + TOKENS)
    encoders = [
        ("steps", OneHotEncoder(), features.columns.isin(["step"])),
        ("geometry", StandardScaler(), features.columns.isin(GEOMETRY)),
        ("plain", SplineTransformer(n_knots=3), is_plain),
        ("lines", StandardScaler(), is_plain),
        ("tokens", OneHotEncoder(), features.columns.isin(TOKENS)),
    ]
    encoded = ColumnTransformer(encoders).fit_transform(features)
    scores = np.zeros(len(truth))
    for fold in range(FOLDS):
        test, train = folds == fold, folds != fold
        if truth[train].any() and not truth[train].all():
            # Balanced, so that a fold's scores do not carry the other folds' base rate.
            model = LogisticRegression(class_weight="balanced", max_iter=1000)
            scores[test] = model.fit(encoded[train], truth[train]).decision_function(encoded[test])
    return scores
