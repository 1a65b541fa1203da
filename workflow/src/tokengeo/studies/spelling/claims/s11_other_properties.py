"""S11: linear probes for a token's other properties, against chance and random embeddings."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tokengeo.studies.spelling.claims.evidence import LEAST_EXAMPLES, PROPERTIES, SpellingEvidence
from tokengeo.studies.spelling.claims.shares import MARGIN
from tokengeo.verdicts.claim import Claim, Control, Finding
from tokengeo.verdicts.leads import Lead, by_gap
from tokengeo.verdicts.statistics import Estimate, mean


def _test(evidence: SpellingEvidence) -> Finding:
    scores = evidence.scores.query(
        "tokens == 'held_out' and property not in ['presence', 'first letter']"
    )
    scores = scores[scores[["positives", "negatives"]].min(axis=1) >= LEAST_EXAMPLES]
    linear, random = _accuracies(scores, "linear"), _accuracies(scores, "random")
    if not linear:
        why = f"no property has a class with {LEAST_EXAMPLES} held-out tokens"
        return Finding.unmeasured({PROPERTIES: 0}, why)
    gains = {
        name: Estimate(ours.value - random[name].value, ours.error * 2**0.5, ours.groups)
        for name, ours in linear.items()
    }
    over_half = {name: replace(ours, value=ours.value - 0.5) for name, ours in linear.items()}
    _, over_chance = _weakest(over_half, dict.fromkeys(linear, 0.5))
    nearest_random, over_random = _weakest(
        gains, {name: theirs.value for name, theirs in random.items()}
    )
    against_random = Control(
        f"random embeddings ({nearest_random})",
        random[nearest_random],
        over_random,
    )
    return Finding(
        estimate=_overall(linear),
        pattern=over_chance,
        against="chance",
        controls=[
            against_random,
            Control("random embeddings, for every property", _overall(random)),
            *(Control(name, accuracy) for name, accuracy in linear.items()),
        ],
        counts={PROPERTIES: len(linear)},
    )


def _weakest(gaps: dict[str, Estimate], baselines: dict[str, float]) -> tuple[str, Lead]:
    """The property that is least surely above its baseline. Its lead stands for them all."""
    leads = {name: by_gap(gap, baselines[name], margin=MARGIN) for name, gap in gaps.items()}
    name = max(leads, key=lambda name: leads[name].p_value)
    noisiest = max(gaps, key=lambda name: gaps[name].error)
    return name, replace(
        leads[name].of(f"the accuracy on the weakest property, {name},"),
        margin_p=max(lead.margin_p for lead in leads.values()),
        # It was picked from several, so the test against it is corrected for their number.
        absent_p=min(1.0, len(leads) * gaps[name].below(MARGIN)),
        detectable=leads[noisiest].detectable,
    )


def _accuracies(scores: pd.DataFrame, probe: str) -> dict[str, Estimate]:
    """Per property, that kind of probe's balanced accuracy over the property's classes."""
    accuracies = {}
    for name, classes in scores[scores["probe"] == probe].groupby("property", sort=False):
        # The largest binomial error, with a property's classes taken as fully dependent.
        errors = np.sqrt(1 / classes["positives"] + 1 / classes["negatives"]) / 4
        value = float(np.average(classes["balanced_accuracy"], weights=errors**-2))
        error = float(np.average(errors, weights=errors**-2))
        accuracies[str(name)] = Estimate(value, error, int(classes["positives"].max()))
    return accuracies


def _overall(accuracies: dict[str, Estimate]) -> Estimate:
    return mean([accuracy.value for accuracy in accuracies.values()], list(accuracies))


CLAIM = Claim(
    id="S11",
    wording="Linear probes also read a token's other properties, such as its length and case",
    denial="Some property of a token cannot be read by a linear probe",
    measure="the probes' mean balanced accuracy on held-out words",
    bar="For every property accuracy must be above chance, and above the control's.",
    controls=("random embeddings",),
    source_says="to varying degrees",
    test=_test,
    figures=("property_scores",),
)
