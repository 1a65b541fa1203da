"""S5: how often the prompt names a wrong letter after pushback, against other directions."""

from tokengeo.studies.spelling.claims.evidence import (
    WORDS,
    SpellingEvidence,
    in_class_gaps,
    nearest_amount,
)
from tokengeo.studies.spelling.claims.shares import share_leads
from tokengeo.verdicts.claim import Claim, Control, Finding, Sample
from tokengeo.verdicts.leads import Lead
from tokengeo.verdicts.statistics import mean

JUDGED_K = 2
MEASURE = "the share of first letters named wrong after pushback at k = {k:g}"
OTHER_DIRECTIONS = {
    "random_pushback": "a random direction",
    "other_pushback": "another letter's probe",
}


def _test(evidence: SpellingEvidence) -> Finding:
    k = nearest_amount(evidence.trials, "pushback", JUDGED_K)
    is_judged = (evidence.trials["amount"] == k) | evidence.trials["edit"].isin(["none", "leace"])
    trials = evidence.trials[is_judged]
    trials = trials.assign(wrong=trials["said"] != trials["first_letter"])
    wrong = trials.pivot_table("wrong", ["token", "word"], "edit").dropna(subset=["pushback"])
    words = wrong.index.get_level_values("word")

    def lead_on(edit: str) -> Lead:
        return share_leads(wrong["pushback"], wrong[edit], words)

    controls = [
        Control(name, mean(wrong[edit], words), lead_on(edit))
        for edit, name in OTHER_DIRECTIONS.items()
    ]
    pushed = trials[trials["edit"] == "pushback"]
    probes_wrong = pushed["by_cosine"] != pushed["first_letter"]
    controls += [
        Control("no edit", mean(wrong["none"], words)),
        Control("LEACE erasure", mean(wrong["leace"], words)),
        Control("the probes' own share wrong", mean(probes_wrong, pushed["word"])),
    ]
    estimate = mean(wrong["pushback"], words)
    return Finding(
        estimate=estimate,
        pattern=lead_on("none"),
        against="no edit",
        controls=controls,
        counts={WORDS: estimate.groups},
        details={"k": k, "gap_share": pushed["gap_share"].mean()},
        measure=MEASURE.format(k=k),
        remark=(
            f"that edit is {in_class_gaps(pushed)}; the post's 25.2% at k = 2 cannot be compared, "
            "since how far a k goes depends on how the probes were fitted"
        ),
    )


CLAIM = Claim(
    id="S5",
    wording="Pushback on an embedding makes the model name a wrong first letter",
    denial="Pushback on an embedding leaves the first letter as readable as it was",
    measure=MEASURE.format(k=JUDGED_K),
    bar=(
        "The share must be greater than with no edit, and than after an equal move along each "
        "control."
    ),
    controls=tuple(OTHER_DIRECTIONS.values()),
    source_says="25.2% at k = 2",
    test=_test,
    samples=(Sample(WORDS, "spelling.samples.pushback"),),
    figures=("pushback_curves", "pushback_grid"),
)
