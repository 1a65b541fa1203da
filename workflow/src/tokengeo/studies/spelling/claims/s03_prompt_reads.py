"""S3: the first-letter prompt on unedited tokens, beside the probes and the yes/no prompt."""

from tokengeo.studies.spelling.claims.evidence import RELIABLE, WORDS, SpellingEvidence
from tokengeo.studies.spelling.claims.shares import share_above
from tokengeo.studies.spelling.config import SpellingConfig
from tokengeo.verdicts.claim import Claim, Control, Finding, Sample
from tokengeo.verdicts.leads import within
from tokengeo.verdicts.statistics import mean

CHANCE_MARGIN = 0.1


def _test(evidence: SpellingEvidence) -> Finding:
    unedited, presence = evidence.trials[evidence.trials["edit"] == "none"], evidence.presence
    right = unedited["said"] == unedited["first_letter"]
    failures = unedited[~right]
    probes_right = failures["by_cosine"] == failures["first_letter"]
    rescued = share_above(probes_right, 0.5, failures["word"]).in_another_unit()
    yes_no = mean(presence["says_yes"] == presence["present"], presence["token"])
    return Finding(
        estimate=mean(right, unedited["word"]),
        pattern=share_above(right, RELIABLE, unedited["word"]),
        controls=[
            Control(
                "the model's failures that the probes get right",
                mean(probes_right, failures["word"]),
                rescued.of("the share of its failures that the probes get right"),
                is_condition=True,
                denial="The model and the probes fail on the same tokens",
            ),
            Control(
                f"yes/no questions, against chance ± {CHANCE_MARGIN}",
                yes_no,
                within(yes_no, 0.5, CHANCE_MARGIN).of("its accuracy on yes/no questions"),
                is_condition=True,
                denial="Asked whether a token contains a letter, the model is far from chance",
            ),
        ],
        counts={WORDS: min(failures["word"].nunique(), yes_no.groups)},
    )


def _unedited_tokens(config: SpellingConfig) -> int:
    """Each token that is edited is also asked as it is."""
    samples = config.spelling.samples
    return max(samples.first_letter, samples.pushback, samples.addition)


CLAIM = Claim(
    id="S3",
    wording=(
        "The model names first letters, errs where probes do not, and fails yes/no letter questions"
    ),
    denial="The model too seldom names a token's first letter",
    measure="the share of first letters that the model names",
    bar=(
        "The share must be above 90%, and the probes must get most of the rest right. Asked "
        "whether a token contains a letter, the model must be within 0.1 of chance."
    ),
    source_value=0.967,
    source_says="96.7%",
    test=_test,
    samples=(
        Sample(WORDS, "spelling.samples.first_letter", _unedited_tokens),
        Sample(WORDS, "spelling.samples.presence"),
    ),
    figures=("confusion", "presence_prompt"),
)
