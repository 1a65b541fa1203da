"""Whether the geometry predicts the forks that sampling confirms."""

import pandas as pd

from tokengeo.forks.claims.predictors import PLAIN, TOKENS, predicts_significance
from tokengeo.forks.state.ease import EASE, with_ease
from tokengeo.verdicts.claim import Finding, Unit

TOO_FEW_FORKS = "too few forks are confirmed, or too few steps have none"
_KNOWN = "p2, the charge, entropy, position and what the sampler favours"
BASELINES = {
    # Forks are few, so a term for each step or token overfits. This baseline has none.
    "p2, the charge, entropy and what the sampler favours": [
        name for name in PLAIN + EASE if name != "step"
    ],
    _KNOWN: PLAIN + EASE,
    f"{_KNOWN}, with the two tokens": PLAIN + EASE + TOKENS,
}


def predicts_forks(steps: pd.DataFrame, charge_mode: str, unit: Unit, seed: int) -> Finding:
    """`steps` is as `CurveEvidence.sampled_steps`, and `unit` is what its problems count as."""
    steps = with_ease(steps).assign(q_norm=steps[f"q_norm_{charge_mode}"])
    return predicts_significance(steps, unit, seed, BASELINES, TOO_FEW_FORKS)
