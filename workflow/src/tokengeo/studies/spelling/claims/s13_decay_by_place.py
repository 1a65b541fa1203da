"""S13: how the first switches of long tokens thin out from each place to the next."""

import numpy as np

from tokengeo.studies.spelling.claims.evidence import NO_LONG_TOKENS, WORDS, SpellingEvidence
from tokengeo.studies.spelling.claims.shares import PREFERENCE
from tokengeo.studies.spelling.long_tokens import answers_at_first_switch
from tokengeo.studies.spelling.places import RATIO_LIMITS, Choices
from tokengeo.verdicts.claim import Claim, Control, Finding, Sample
from tokengeo.verdicts.leads import Lead, above
from tokengeo.verdicts.statistics import Estimate, mean

RATIO_MARGIN = 0.1


def _test(evidence: SpellingEvidence) -> Finding:
    if evidence.long_token_trials.empty:
        return Finding.not_applicable(NO_LONG_TOKENS)
    switched = answers_at_first_switch(evidence.long_token_trials)["pushback"]
    choices, later = Choices.among(switched), Choices.among(switched, first_place=3)
    if not len(choices):
        return Finding.unmeasured({WORDS: 0}, "no long token switches to one of its own letters")
    preferred = choices.fitted_ratio(choices.mean_place(choices.by_preference()).mean())
    return Finding(
        estimate=_ratio(choices),
        pattern=_ratio_below(choices, 1),
        against="no decay",
        controls=[
            Control(
                "the ratio from place 3 on, against 1",
                _ratio(later),
                _ratio_below(later, 1).of("the ratio from place 3 on"),
                is_condition=True,
                denial="Switches do not decay after the second letter",
            ),
            Control(
                PREFERENCE,
                Estimate(preferred),
                _ratio_below(choices, preferred),
            ),
        ],
        counts={WORDS: choices.words.nunique()},
        details={"first_switches": len(switched), "within_the_token": len(choices)},
    )


def _score(choices: Choices, ratio: float) -> tuple[Estimate, float]:
    """How much earlier the named places are than that ratio predicts, and the slope of this."""
    chances = choices.by_decay(ratio)
    expected = choices.mean_place(chances)
    variance = float(np.mean((chances * choices.places**2).sum(axis=1) - expected**2))
    earlier = mean(expected - choices.place, choices.words)
    return earlier.no_surer_than(variance, len(choices)), variance / ratio


def _ratio(choices: Choices) -> Estimate:
    ratio = choices.fitted_ratio()
    if not len(choices) or ratio in RATIO_LIMITS:
        return Estimate(ratio)
    score, slope = _score(choices, ratio)
    return Estimate(ratio, score.error / slope, score.groups, limits=(0, np.inf))


def _ratio_below(choices: Choices, bar: float) -> Lead:
    """Score tests, which hold even when every switch is to one place."""
    if not len(choices):
        return above(Estimate(np.nan), bar)  # with no estimate, there is no lead either way
    at_bar, slope = _score(choices, bar)
    at_margin, _ = _score(choices, max(bar - RATIO_MARGIN, RATIO_LIMITS[0]))
    return Lead(
        ours=choices.fitted_ratio(),
        theirs=bar,
        size=bar - choices.fitted_ratio(),
        margin=RATIO_MARGIN,
        p_value=at_bar.above(),
        margin_p=at_margin.above(),
        absent_p=at_margin.below(),
        detectable=above(Estimate(0, at_bar.error / slope, at_bar.groups)).detectable,
    )


CLAIM = Claim(
    id="S13",
    wording="Letters later in a token are named less often after pushback",
    denial="Letters later in a token are named no less often after pushback",
    measure="the ratio of each place's first switches to those of the place before",
    bar="In long tokens the ratio must be below 1, also from place 3 on, and below the control's.",
    controls=(PREFERENCE,),
    source_value=0.5,
    source_says="roughly halving",
    test=_test,
    samples=(Sample(WORDS, "spelling.samples.long_tokens"),),
    figures=("switch_decay",),
)
