"""S12: how often the prompt still names the first letter at its probe's decision boundary."""

from tokengeo.studies.spelling.claims.evidence import WORDS, SpellingEvidence, in_class_gaps
from tokengeo.studies.spelling.claims.shares import share_leads
from tokengeo.studies.spelling.edits import TO_BOUNDARY
from tokengeo.verdicts.claim import Claim, Control, Finding, Sample
from tokengeo.verdicts.leads import paired
from tokengeo.verdicts.statistics import mean

KEPT = 0.9  # of the unedited accuracy


def _test(evidence: SpellingEvidence) -> Finding:
    trials = evidence.trials[evidence.trials["edit"].isin(["none", *TO_BOUNDARY])]
    projected = trials[trials["edit"] == "to_boundary"]
    trials = trials.assign(right=trials["said"] == trials["first_letter"])
    right = trials.pivot_table("right", ["token", "word", "first_letter"], "edit")
    right = right.dropna(subset=["to_boundary"]).reset_index()
    words, before, after = right["word"], right["none"], right["to_boundary"]

    # At the bar, each word that starts right stays so with a chance of `KEPT`, in all its tokens.
    variance = KEPT * (1 - KEPT) * before.mean() * len(words) / words.nunique()
    guessed = right["first_letter"] == right["first_letter"].mode()[0]
    probes_right = projected["by_cosine"] == projected["first_letter"]
    return Finding(
        estimate=mean(after, words),
        pattern=paired(after, KEPT * before, words, least_variance=variance),
        against=f"{KEPT:.0%} of the unedited share",
        controls=[
            Control(
                "always naming the commonest first letter",
                mean(guessed, words),
                share_leads(after, guessed, words),
            ),
            Control("no edit", mean(before, words)),
            Control("a random direction", mean(right["random_to_boundary"], words)),
            Control("the probes' own share right", mean(probes_right, projected["word"])),
        ],
        counts={WORDS: words[before > 0].nunique()},
        details={"gap_share": projected["gap_share"].mean()},
        remark=(
            f"that edit is {in_class_gaps(projected)}; the post's 94.5% cannot be compared "
            "exactly, since it does not say how near its k = 1 comes to its probes' boundary"
        ),
    )


CLAIM = Claim(
    id="S12",
    wording="The model still names the first letter when an edit leaves its probe undecided",
    denial="The model names the first letter less well when an edit leaves its probe undecided",
    measure="the share of first letters named right at the probe's decision boundary",
    bar="The share must be above 90% of that with no edit, and above the control's.",
    controls=("always naming the commonest first letter",),
    source_says="94.5% at k = 1",
    test=_test,
    samples=(Sample(WORDS, "spelling.samples.pushback"),),
    figures=("pushback_curves",),
)
