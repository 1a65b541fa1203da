"""S8: how often the prompt names the letter whose probe was added."""

from tokengeo.studies.spelling.claims.evidence import (
    WORDS,
    SpellingEvidence,
    in_class_gaps,
    nearest_amount,
)
from tokengeo.studies.spelling.claims.shares import share_above, share_leads
from tokengeo.verdicts.claim import Claim, Control, Finding, Sample
from tokengeo.verdicts.reasons import sentences
from tokengeo.verdicts.statistics import share

JUDGED_SIZE = 0.61
MEASURE = "the share of answers that name the added letter at size {size:g}"


def _test(evidence: SpellingEvidence) -> Finding:
    trials = evidence.trials
    size = nearest_amount(trials, "add_equal", JUDGED_SIZE)
    added = trials[(trials["amount"] == size) & trials["edit"].str.startswith("add_")]
    added = added.assign(installed=added["said"] == added["letter"])
    rates = added.pivot_table("installed", ["token", "word"], "edit")
    words, installed = rates.index.get_level_values("word"), rates["add_equal"]
    along_probe = added[added["edit"] == "add_equal"]
    beside_post = f"the post installs 98% at size {JUDGED_SIZE}, " + (
        f"and this run {installed.mean():.0%}" if size == JUDGED_SIZE else "which this run lacks"
    )
    lead_on_random = share_leads(installed, rates["add_random"], words)
    return Finding(
        estimate=share(installed, words),
        pattern=share_above(installed, 0.5, words),
        controls=[
            Control("a random direction", share(rates["add_random"], words), lead_on_random),
            Control("raw, unequal norms", share(rates["add_raw"], words)),
        ],
        counts={WORDS: words.nunique()},
        details={"size": size, "gap_share": along_probe["gap_share"].mean()},
        remark=sentences(f"that edit is {in_class_gaps(along_probe)}", beside_post),
        measure=MEASURE.format(size=size),
    )


CLAIM = Claim(
    id="S8",
    wording="Adding a letter's probe to an embedding makes the model name that letter",
    denial=(
        "Adding a letter's probe to an embedding mostly fails to make the model name that letter"
    ),
    measure=MEASURE.format(size=JUDGED_SIZE),
    bar="The share must be above one half, and above the control's.",
    controls=("a random direction",),
    source_says="98% at size 0.61",
    test=_test,
    samples=(Sample(WORDS, "spelling.samples.addition"),),
    figures=("addition",),
)
