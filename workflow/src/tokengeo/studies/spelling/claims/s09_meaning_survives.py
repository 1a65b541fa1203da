"""S9: how much of a word's definition is left when its letter is lost, and at the largest k."""

import pandas as pd

from tokengeo.studies.spelling.analysis.meaning import with_themes
from tokengeo.studies.spelling.claims.evidence import WORDS, SpellingEvidence, in_class_gaps
from tokengeo.studies.spelling.claims.shares import MARGIN
from tokengeo.verdicts.claim import Claim, Control, Finding, Sample
from tokengeo.verdicts.leads import paired, within
from tokengeo.verdicts.statistics import Estimate, mean

DIRECTION_MARGIN = 0.15


def _test(evidence: SpellingEvidence) -> Finding:
    edited = evidence.edited_words
    pushed = edited[edited["edit"] == "pushback"].sort_values("amount", kind="stable")
    when_lost = pushed[pushed["letter_changed"]].drop_duplicates("token").set_index("token")
    if when_lost.empty:
        return Finding.unmeasured({WORDS: 0}, "pushback changes the letter of no defined word")
    largest_k = pushed["amount"].max()
    words, kept, other = (
        when_lost["word"],
        when_lost["similarity"],
        when_lost["similarity_to_other"],
    )

    def similarity_at_largest_k(edit: str) -> "pd.Series[float]":
        rows = edited[(edited["edit"] == edit) & (edited["amount"] == largest_k)]
        similarity: pd.Series[float] = rows.set_index("token")["similarity"]
        return similarity.reindex(when_lost.index)

    far, random = similarity_at_largest_k("pushback"), similarity_at_largest_k("random_pushback")
    themes = with_themes(edited[edited["edit"].isin(["none", "pushback"])])
    themed_by_k = themes.groupby("amount")["any_theme"].mean()
    alike = within(mean(far - random, words), 0, DIRECTION_MARGIN)
    estimate = mean(kept, words)
    return Finding(
        estimate=estimate,
        pattern=paired(kept, far, words, margin=MARGIN),
        against=f"pushback at k = {largest_k:g}",
        controls=[
            Control(
                "another word's definition",
                mean(other, words),
                paired(kept, other, words, margin=MARGIN),
            ),
            Control(f"pushback at k = {largest_k:g}", mean(far, words)),
            Control(
                f"a random direction at k = {largest_k:g}, against pushback ± {DIRECTION_MARGIN}",
                mean(random, words),
                alike.of("the similarity after pushback minus that after a random move as long"),
                is_condition=True,
                denial="Meaning decays differently along the probe and in a random direction",
            ),
            Control("share with a stock theme, unedited", Estimate(themed_by_k.iloc[0])),
            Control(
                f"share with a stock theme at k = {largest_k:g}", Estimate(themed_by_k.iloc[-1])
            ),
        ],
        counts={WORDS: estimate.groups},
        remark=(
            f"on average the letter is lost at {in_class_gaps(when_lost)}, and k = {largest_k:g} "
            f"is {in_class_gaps(pushed[pushed['amount'] == largest_k])}"
        ),
    )


CLAIM = Claim(
    id="S9",
    wording=(
        "A word's meaning outlasts its first letter under pushback, then fades as under a random "
        "edit"
    ),
    denial="Under pushback a word's meaning is gone as soon as its first letter is",
    measure="the definition's similarity to the unedited one when the letter is lost",
    bar=(
        "The similarity must be greater than at the largest pushback, and than the control's. A "
        "random edit as long as that pushback must end within 0.15 of it."
    ),
    controls=("another word's definition",),
    source_says="examples, with no figure",
    test=_test,
    samples=(Sample(WORDS, "spelling.samples.definitions"),),
    figures=("trade_off", "meaning"),
)
