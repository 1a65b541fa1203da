"""S2: how often the probe with the greatest cosine, bias folded in, names the first letter."""

from tokengeo.studies.spelling.claims.evidence import RELIABLE, WORDS, SpellingEvidence
from tokengeo.studies.spelling.claims.shares import share_above
from tokengeo.verdicts.claim import Claim, Control, Finding
from tokengeo.verdicts.statistics import mean


def _test(evidence: SpellingEvidence) -> Finding:
    tokens = evidence.roman_tokens
    right = tokens["by_cosine"] == tokens["first_letter"]
    right_by_logit = tokens["by_logit"] == tokens["first_letter"]
    unseen, words = tokens["held_out"], tokens["word"]
    held_out = mean(right[unseen], words[unseen])
    return Finding(
        estimate=mean(right, words),
        pattern=share_above(right, RELIABLE, words),
        controls=[
            Control(
                "held-out words",
                held_out,
                share_above(right[unseen], RELIABLE, words[unseen]).of(
                    "accuracy on held-out words"
                ),
                is_condition=True,
                denial="The nearest probe names the first letter too seldom on new words",
            ),
            Control("the logit rule, held out", mean(right_by_logit[unseen], words[unseen])),
        ],
        counts={WORDS: held_out.groups},
        details={"median_run_length": evidence.nearest_tokens["run_length"].median()},
    )


CLAIM = Claim(
    id="S2",
    wording="The probe nearest to a token's embedding names its first letter",
    denial="The probe nearest to a token's embedding too seldom names its first letter",
    measure="the cosine rule's accuracy on all tokens",
    bar="Accuracy must be above 90%, and so must that on held-out words.",
    source_value=0.987,
    source_says="98.7%",
    test=_test,
    figures=("nearest_tokens", "confusion"),
)
