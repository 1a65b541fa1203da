"""How easy a step is to confirm: the sampler favours likely alternatives and cheap, late steps.

Only what it knew beforehand counts. The number of samples does not, since a step that looks like
a fork draws more of them.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import SplineTransformer, StandardScaler

EASE = ["log_probability", "log_likeliest", "log_remaining", "share_written"]
STRATA = 20
LEAST_PROBABILITY = 1e-6


def with_ease(steps: pd.DataFrame) -> pd.DataFrame:
    """`CurveEvidence.sampled_steps`, with the columns `EASE`."""
    return steps.assign(
        log_probability=np.log(steps["probability"].clip(lower=LEAST_PROBABILITY)),
        log_likeliest=np.log(steps["likeliest"].clip(lower=LEAST_PROBABILITY)),
        log_remaining=np.log(steps["length"] - steps["step"]),
        share_written=steps["step"] / steps["length"],
    )


def strata(steps: pd.DataFrame) -> NDArray[np.intp]:
    """Groups of steps in which those columns give a like chance of a confirmed fork.

    Each expects equally many forks, so they are narrowest where the forks are.
    """
    if steps["significant"].nunique() < 2:
        return np.zeros(len(steps), np.intp)
    terms = make_union(StandardScaler(), SplineTransformer(n_knots=3))
    model = make_pipeline(terms, LogisticRegression(max_iter=1000))
    chance = model.fit(steps[EASE], steps["significant"]).predict_proba(steps[EASE])[:, 1]
    _, rank = np.unique(chance, return_inverse=True)
    expected = np.bincount(rank, chance)
    below = (expected.cumsum() - expected) / expected.sum()
    return np.asarray(STRATA * below, np.intp)[rank]
