"""S7: the k at which the prompt first goes wrong, against the k at which the probes do."""

import numpy as np

from tokengeo.studies.spelling.claims.evidence import WORDS, SpellingEvidence, in_class_gaps
from tokengeo.verdicts.claim import Claim, Control, Finding, Sample
from tokengeo.verdicts.leads import Lead, paired
from tokengeo.verdicts.statistics import Estimate, Floats, bootstrap

RATIO_MARGIN = 0.1
COARSE_GRID = "trying the model at fewer sizes of pushback than the probes"


def _test(evidence: SpellingEvidence) -> Finding:
    ks = evidence.prompt_ks
    both = evidence.prompt_switches.merge(
        evidence.probe_switches, on="token", suffixes=("_prompt", "_probe")
    )
    both = both[both["k_probe"] <= ks.max()]
    if both.empty:
        return Finding.unmeasured(
            {WORDS: 0},
            f"the probes switch by k = {ks.max():g} on no token that the model starts right",
        )
    prompt = both["k_prompt"].fillna(ks.max()).to_numpy()  # NaN: it never switches
    probe, words = both["k_probe"].to_numpy(), both["word"]
    # The prompt is tried at few k, which alone makes its switches look later.
    coarse_probe = ks[np.searchsorted(ks, probe - 1e-9)]

    def ratio_to(theirs: Floats) -> Estimate:
        return bootstrap(
            lambda weights: float(weights @ prompt / (weights @ theirs)), words, evidence.shared_rng
        )

    def lead_on(theirs: Floats) -> Lead:
        scale = probe.mean()
        return paired(prompt / scale, theirs / scale, words, margin=RATIO_MARGIN)

    controls = [
        Control(
            "the ratio with the probes tried at the model's sizes alone", ratio_to(coarse_probe)
        ),
        Control(
            COARSE_GRID,
            Estimate(float(coarse_probe.mean() / probe.mean())),
            lead_on(coarse_probe),
        ),
    ]
    return Finding(
        estimate=ratio_to(probe),
        pattern=lead_on(probe),
        against="a model that errs when the probes do",
        controls=controls,
        counts={WORDS: words.nunique()},
        details={"largest_k": ks.max()},
        remark=(
            f"the model first switches at {in_class_gaps(evidence.trials_at_first_switch)} on "
            "average; the post's ratio of about 4 cannot be compared, since the k at which probes "
            "switch depends on how they were fitted"
        ),
    )


CLAIM = Claim(
    id="S7",
    wording="The model withstands more pushback than the probes do",
    denial="Under pushback the model goes wrong as soon as the probes do",
    measure="the ratio of the model's first switch to the probes'",
    bar="The ratio must be above 1, and above the control's.",
    controls=(COARSE_GRID,),
    source_says="about 4",
    test=_test,
    samples=(Sample(WORDS, "spelling.samples.pushback"),),
    figures=("first_switch",),
)
