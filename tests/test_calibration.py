"""The verdicts on planted signal and on noise. benchmarks/calibrate.py has the full run."""

import re

import numpy as np
import pytest
from calibration.cases import CASES, CLAIMS, SAME_RULE_AS
from calibration.error_rate import keeps_its_level
from threadpoolctl import threadpool_limits

from tokengeo.verdicts.verdict import judge

QUICK_MISS, THOROUGH_MISS = 0.1, 0.03
TRUE_CASES = [case for case in CASES if case.true]
FALSE_CASES = [case for case in CASES if not case.true]
# The last false world of each claim. One seed of C4 takes as long as one of all the others.
QUICK_CASES = {case.claim.id: case for case in FALSE_CASES if case.claim.id != "C4"}


def name(case):
    return f"{case.claim.id}, {case.world}"


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def test_every_tested_claim_is_calibrated_both_ways():
    tested = {CLAIMS[SAME_RULE_AS.get(c.id, c.id)] for c in CLAIMS.values() if not c.descriptive}
    assert {case.claim for case in TRUE_CASES} == {case.claim for case in FALSE_CASES} == tested


@pytest.mark.parametrize(("borrower", "owner"), SAME_RULE_AS.items())
def test_a_claim_that_borrows_its_worlds_finds_what_their_owner_finds(borrower, owner):
    case = next(case for case in TRUE_CASES if case.claim.id == owner)
    evidence = case.evidence(np.random.default_rng(0))
    ours, theirs = (CLAIMS[claim].find(evidence) for claim in (borrower, owner))

    def numbers(finding):
        tests = [(h.name, h.lead.p_value, h.lead.absent_p) for h in finding.hurdles]
        return finding.estimate, tests, [(u.needed, count) for u, count in finding.counts.items()]

    assert numbers(ours) == numbers(theirs)


@pytest.mark.parametrize("case", TRUE_CASES, ids=name)
def test_a_planted_effect_is_found(case):
    assert case.passes(0)


@pytest.mark.parametrize("case", QUICK_CASES.values(), ids=name)
def test_a_false_claim_is_rarely_found(case):
    assert keeps_its_level(case.passes, QUICK_MISS)


@pytest.mark.slow
@pytest.mark.parametrize("case", FALSE_CASES, ids=name)
def test_a_false_claim_is_rarely_found_in_any_world(case):
    assert keeps_its_level(case.passes, THOROUGH_MISS)


@pytest.mark.parametrize("case", TRUE_CASES, ids=name)
def test_a_reason_has_the_two_numbers_whose_distance_is_the_lead(case):
    found = case.find(0)
    for hurdle in found.hurdles:
        lead = hurdle.lead
        assert abs(lead.ours - lead.theirs) == pytest.approx(abs(lead.size), abs=1e-6)
    plain, numbers = judge({case.claim: found})[case.claim.id].reason.split(". ")[:2]
    assert plain == case.claim.wording
    ours, theirs = re.search(r" is (\S+), against (\S+) for ", numbers.replace("−", "-")).groups()
    expected = [found.pattern.ours, found.pattern.theirs]
    assert [float(ours), float(theirs)] == pytest.approx(expected, rel=0.006)


def test_a_real_rule_loosened_to_20_percent_fails_the_quick_check():
    # This world lies at the claim's boundary, so its p-values are uniform.
    case = QUICK_CASES["C13"]
    assert not keeps_its_level(lambda seed: case.find(seed).p_value <= 0.2, QUICK_MISS)


@pytest.mark.parametrize(("rate", "least", "most"), [(0.05, 0.99, 1), (0.2, 0, 0.11)])
def test_how_often_the_quick_check_passes_a_rule(rate, least, most):
    rng = np.random.default_rng(0)
    passed = [keeps_its_level(lambda _: rng.random() < rate, QUICK_MISS) for _ in range(4000)]
    assert least <= np.mean(passed) <= most
