"""S6: which of the token's letters the prompt names when it first goes wrong."""

from tokengeo.studies.spelling.claims.evidence import WORDS, SpellingEvidence, in_class_gaps
from tokengeo.studies.spelling.claims.shares import PREFERENCE, share_beats_chance
from tokengeo.studies.spelling.places import Choices
from tokengeo.studies.spelling.switches import switch_places
from tokengeo.verdicts.claim import Claim, Control, Finding, Sample
from tokengeo.verdicts.statistics import Estimate, mean, share

OTHER_LETTER = "a random one of the token's other letters"


def _test(evidence: SpellingEvidence) -> Finding:
    switched = evidence.prompt_switches.dropna(subset=["k"])
    choices = Choices.among(switched)
    if not len(choices):
        return Finding.unmeasured({WORDS: 0}, "no first switch names a letter of its token")
    words, names_second = choices.words, choices.place == 2
    by_place = choices.chance_of(2, choices.by_occurrence())
    rivals = {
        OTHER_LETTER: choices.chance_of(2, choices.by_letter()),
        PREFERENCE: choices.chance_of(2, choices.by_preference()),
    }
    controls = [
        Control(name, share(chance, words), share_beats_chance(names_second, chance, words))
        for name, chance in rivals.items()
    ]
    of_all = switch_places(switched).set_index("place")
    controls += [
        Control("a random later place of the token", share(by_place, words)),
        Control("switches to the third letter", mean(choices.place == 3, words)),
        Control("the second letter's share of all first switches", Estimate(of_all["share"]["2"])),
        Control(
            "the same, shuffled among tokens with one first letter",
            Estimate(of_all["shuffled"]["2"]),
        ),
    ]
    offers_a_choice = (by_place > 0) & (by_place < 1)
    return Finding(
        estimate=mean(names_second, words),
        pattern=share_beats_chance(names_second, by_place, words),
        against="a random later place of the token",
        controls=controls,
        counts={WORDS: words[offers_a_choice].nunique()},
        details={"first_switches": len(switched), "within_the_token": len(choices)},
        remark=f"a first switch takes {in_class_gaps(evidence.trials_at_first_switch)} on average",
    )


CLAIM = Claim(
    id="S6",
    wording="The model names the second letter once pushback removes the first",
    denial="After pushback the model names the second letter no more often than any later one",
    measure="the second letter's share of first switches to a letter of the token",
    bar=(
        "The share must be greater than for a random later place in the token, and than under each "
        "control."
    ),
    controls=(OTHER_LETTER, PREFERENCE),
    source_value=0.485,
    source_says="about 48%: 41.7% of all switches, 86% of which are within the token",
    test=_test,
    samples=(Sample(WORDS, "spelling.samples.pushback"),),
    figures=("switch_positions",),
)
