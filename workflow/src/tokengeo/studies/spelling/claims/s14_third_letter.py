"""S14: where a long token's first switch goes when its second letter is erased as well."""

import numpy as np

from tokengeo.studies.spelling.claims.evidence import (
    NO_LONG_TOKENS,
    WORDS,
    SpellingEvidence,
    in_class_gaps,
)
from tokengeo.studies.spelling.claims.shares import PREFERENCE, share_beats_chance, share_leads
from tokengeo.studies.spelling.long_tokens import answers_at_first_switch
from tokengeo.studies.spelling.places import Choices, Floats, named_places
from tokengeo.verdicts.claim import Claim, Control, Finding, Sample
from tokengeo.verdicts.statistics import mean, share

FOURTH_LETTER = "the same distance along the fourth letter"
LATER_LETTER = "a random letter from place 3 on"


def _test(evidence: SpellingEvidence) -> Finding:
    if evidence.long_token_trials.empty:
        return Finding.not_applicable(NO_LONG_TOKENS)
    answers = answers_at_first_switch(evidence.long_token_trials)
    words = answers["pushback"]["word"]
    if words.empty:
        return Finding.unmeasured({WORDS: 0}, "no long token starts right and then switches")
    alone, erased, control = (
        named_places(words, answers[edit]["predicted"].to_numpy())
        for edit in ("pushback", "erase_second", "erase_fourth")
    )
    both_edits = evidence.long_token_trials.query("edit == 'erase_second'")
    names_third = erased == 3
    later = Choices.among(answers["erase_second"], first_place=3)

    # Losing the second letter raises every later one's share, so the third must gain more.
    def blind_to_place(name: str, chances: Floats) -> Control:
        chance = np.zeros(len(words))
        chance[erased >= 3] = later.chance_of(3, chances)
        return Control(name, share(chance, words), share_beats_chance(names_third, chance, words))

    return Finding(
        estimate=mean(names_third, words),
        pattern=share_leads(names_third, alone == 3, words),
        against="pushback alone",
        controls=[
            Control(
                FOURTH_LETTER,
                mean(control == 3, words),
                share_leads(names_third, control == 3, words),
            ),
            blind_to_place(LATER_LETTER, later.by_letter()),
            blind_to_place(PREFERENCE, later.by_preference()),
            Control("the second letter's share, before its erasure", mean(alone == 2, words)),
            Control("the second letter's share, after it", mean(erased == 2, words)),
        ],
        counts={WORDS: words.nunique()},
        remark=f"the two edits together come to {in_class_gaps(both_edits)} on average",
    )


CLAIM = Claim(
    id="S14",
    wording="The model names the third letter once the first two are removed",
    denial="Removing the second letter as well as the first does not bring out the third",
    measure="the third letter's share of answers",
    bar=(
        "In long tokens the share must be greater than after pushback alone, and than under each "
        "control."
    ),
    controls=(FOURTH_LETTER, LATER_LETTER, PREFERENCE),
    test=_test,
    samples=(Sample(WORDS, "spelling.samples.long_tokens"),),
    figures=("switch_decay",),
)
