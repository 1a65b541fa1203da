"""Which kind of answer a verdict is, why, and what the run could have found."""

from dataclasses import replace

import numpy as np
import pytest

from tokengeo.verdicts import leads
from tokengeo.verdicts.claim import Claim, Control, Finding, Unit
from tokengeo.verdicts.statistics import Estimate, holm, holm_level, mean
from tokengeo.verdicts.verdict import judge

GAMES = Unit("games", needed=20)


def verdicts(*findings, descriptive=False):
    claims = [
        Claim(
            id=f"X{number}",
            wording="Probes read",
            denial="Probes guess",
            measure="accuracy",
            test=lambda found: found,
            descriptive=descriptive,
        )
        for number in range(len(findings))
    ]
    family = {claim: claim.find(found) for claim, found in zip(claims, findings, strict=True)}
    return list(judge(family).values())


def finding(value, lead, error=0.01, lead_error=0.01, games=100, is_condition=False):
    estimate = Estimate(value, error, games)
    over_rival = leads.by_gap(Estimate(lead, lead_error, games), value - lead, margin=0.05)
    denial = "A part fails" if is_condition else ""
    return Finding(
        estimate=estimate,
        pattern=leads.above(estimate, 0.5, margin=0.05),
        against="chance",
        controls=[Control("a rival", Estimate(value - lead), over_rival, is_condition, denial)],
        counts={GAMES: games},
    )


@pytest.mark.parametrize(
    ("found", "outcome", "words"),
    [
        (finding(0.8, 0.1), "holds", "Probes read. Accuracy is 0.8, against 0.5 for chance. In"),
        (
            finding(0.8, 0.045),
            "real but small",
            "Probes read, but not surely by enough to matter. Accuracy is 0.8, against 0.755 for",
        ),
        (finding(0.5, 0), "contradicted", "Probes guess. Accuracy is 0.5, against 0.5 for chance."),
        (
            finding(0.8, 0.0004),
            "explained by a control",
            "A duller explanation gives the same: a rival. Accuracy is 0.8, against 0.7996 for",
        ),
        (
            finding(0.8, -0.1, is_condition=True),
            "contradicted",
            "A part fails. Accuracy is 0.8, against 0.9 for the bar.",
        ),
        (
            finding(0.8, 0.001, lead_error=0.1),
            "inconclusive",
            "The run cannot tell whether probes read. Accuracy is 0.8, against 0.799 for a rival.",
        ),
        (
            finding(0.4, 0, games=7),
            "inconclusive",
            "The run is too small to tell. The run has 7 of",
        ),
        (
            finding(0.4, 0).given("the ruler is bent"),
            "inconclusive",
            "The run cannot test this, because the ruler is bent.",
        ),
        (Finding.unmeasured({GAMES: 30}, "no ears"), "inconclusive", "No ears."),
        (Finding.not_applicable("steering is off"), "not applicable", "Steering is off."),
    ],
)
def test_each_kind_of_answer_says_the_plain_thing_and_then_the_numbers(found, outcome, words):
    (verdict,) = verdicts(found)
    record = verdict.as_record()
    assert record["outcome"] == outcome
    assert "verdict" not in record
    assert record["reason"].startswith(words)


@pytest.mark.parametrize(
    ("lead", "outcome"),
    [(0.0024, "real but small"), (0.0028, "real but small"), (0.005, "holds"), (0, "contradicted")],
)
def test_one_margin_serves_both_directions(lead, outcome):
    estimate = Estimate(lead, 0.0004, 500)
    found = Finding(estimate=estimate, pattern=leads.above(estimate, margin=0.0026))
    assert verdicts(found)[0].outcome == outcome


def test_a_claim_with_no_margin_is_never_small_for_the_sake_of_others():
    estimate = Estimate(0.52, 0.01, 100)
    no_margin = Finding(estimate=estimate, pattern=leads.above(estimate, 0.5))
    first, *others = verdicts(no_margin, *[finding(0.8, 0.045)] * 5)
    assert first.outcome == "holds"
    assert {verdict.outcome for verdict in others} == {"real but small"}


def test_a_failed_premise_lets_nothing_hold_and_reaches_the_variants():
    found = replace(finding(0.8, 0.1), variants={"with_more": finding(0.4, 0)}).given("it fails")
    record = verdicts(found)[0].as_record()
    assert {record["outcome"], record["with_more"]["outcome"]} == {"inconclusive"}
    assert record["detectable"] is None


def test_a_paired_lead_quotes_the_means_of_the_observations_that_have_both():
    lead = leads.paired([1, 3, 9, np.nan], [0, 1, np.nan, 7], range(4))
    assert (lead.ours, lead.theirs, lead.size) == (2, 0.5, 1.5)


def test_a_claim_lost_to_the_correction_says_so():
    verdict = verdicts(finding(0.8, 0.02), *[finding(0.5, 0)] * 5)[0]
    assert verdict.outcome == "inconclusive"
    assert "would count (p = 0.024), but not after Holm's correction" in verdict.reason


def test_tests_against_claims_are_corrected_too():
    barely_absent = finding(0.5, 0, error=0.022, lead_error=1)
    assert verdicts(barely_absent)[0].outcome == "contradicted"
    for verdict in verdicts(*[barely_absent] * 5):
        assert verdict.outcome == "inconclusive"
        assert "would count against the claim" in verdict.reason


def test_a_claim_that_does_not_apply_costs_the_others_nothing():
    alone = verdicts(finding(0.8, 0.02))[0]
    beside = verdicts(finding(0.8, 0.02), Finding.not_applicable("off"))[0]
    assert (beside.adjusted_p, beside.detectable) == (alone.adjusted_p, alone.detectable)


def test_a_descriptive_claim_needs_a_value():
    measured, empty, unmeasured = verdicts(
        Finding(estimate=Estimate(0.25), measure="accuracy at k = 3"),
        Finding(estimate=Estimate(np.nan)),
        Finding.unmeasured({GAMES: 0}),
        descriptive=True,
    )
    assert (measured.outcome, measured.detectable) == ("descriptive", None)
    assert measured.reason.endswith("Accuracy at k = 3 is 0.25.")
    for verdict in (empty, unmeasured):
        assert verdict.outcome == "inconclusive"


def test_outcomes_agree_with_the_p_values():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(40):
        family = [
            finding(
                rng.normal(0.55, 0.08),
                rng.normal(0.04, 0.05),
                error=rng.uniform(0.005, 0.05),
                games=rng.integers(10, 100),
            )
            for _ in range(4)
        ]
        for verdict in verdicts(*family):
            seen.add(verdict.outcome)
            is_real = verdict.outcome in ("holds", "real but small")
            assert is_real == (verdict.finding.p_value <= verdict.level)
            assert (verdict.detectable is None) == (verdict.finding.counts[GAMES] < 20)
            assert "nan" not in verdict.reason
    assert len(seen) == 5


def test_holm_level_is_where_the_correction_tips():
    rng = np.random.default_rng(0)
    for _ in range(200):
        others = list(rng.uniform(0, 0.04, rng.integers(0, 6)))
        level = holm_level(others, 0.05)
        assert holm([level * 0.999, *others])[0] <= 0.05 < holm([level * 1.001, *others])[0]


def test_the_detectable_effect_is_found_four_times_in_five():
    rng, level, games = np.random.default_rng(0), 0.005, np.arange(30)
    noise = [mean(rng.standard_normal(30), games) for _ in range(400)]
    effect = np.mean([leads.above(one).detectable(level) for one in noise])
    shifted = [Estimate(one.value + effect, one.error, one.groups) for one in noise]
    power = np.mean([leads.above(one).p_value <= level for one in shifted])
    assert power == pytest.approx(0.8, abs=0.06)


def test_a_permutation_test_has_a_detectable_effect_only_at_levels_it_can_reach():
    lead = leads.over_permutations(0, np.random.default_rng(0).standard_normal(1999))
    assert lead.detectable(0.05) == pytest.approx(1.645 + 0.842, abs=0.1)
    assert np.isnan(lead.detectable(1e-4))
