"""A test that could not have found the effect contradicts nothing."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from calibration.blind_worlds import BLIND, board_and_its_probes, verdict_with_premises
from calibration.cases import CLAIMS

from tokengeo.forks.claims.premises import noise_premise
from tokengeo.studies.chess.claims.evidence import ChessEvidence
from tokengeo.studies.chess.claims.judging import judge_claims
from tokengeo.verdicts.claim import Finding
from tokengeo.verdicts.leads import above
from tokengeo.verdicts.statistics import Estimate
from tokengeo.verdicts.verdict import judge

COUPLINGS = {"C3", "C5", "C6", "C8", "C10"}


def answers(noise_floor, changed=0.4, checked=True):
    places = np.arange(100) / 100
    columns = {"significant": places < changed, "noise_changed": places < noise_floor}
    return pd.DataFrame(columns).assign(noise_checked=checked)


def judged(failing=(), at_branches=0.9, noise_floor=0):
    """Every chess claim finds a large lead, except that the `failing` find none."""

    def with_test(claim):
        estimate = Estimate(0 if claim.id in failing else 1, 0.01, 50)
        pattern = None if claim.descriptive else above(estimate, margin=0.1)
        return replace(claim, test=lambda _: Finding(estimate=estimate, pattern=pattern))

    class Evidence(ChessEvidence):
        has_points = True

        def accuracy_at_branches(self, negatives):
            return Estimate(at_branches, 0.01, 50)

    forks = SimpleNamespace(answers=answers(noise_floor))
    claims = [with_test(claim) for claim in CLAIMS.values() if claim.id.startswith("C")]
    evidence = Evidence(forks=forks, charge_mode="frozen", negatives="random")
    return {verdict.claim.id: verdict for verdict in judge_claims(claims, evidence, lambda _: None)}


@pytest.mark.parametrize(
    ("run", "open_claims", "words"),
    [
        ({}, set(), ""),
        ({"at_branches": 0.5}, COUPLINGS, "do not read the board at branch points"),
        ({"at_branches": 0.61}, COUPLINGS, "0.61, against the 0.6"),
        ({"at_branches": np.nan}, COUPLINGS, "is unknown"),
        ({"failing": ["C2"]}, COUPLINGS | {"C13"}, "not shown to read the board (C2)"),
        ({"noise_floor": 0.2}, COUPLINGS | {"C4", "C11", "C12"}, "20.0% of the steps"),
    ],
)
def test_a_claim_is_inconclusive_and_names_the_premise_that_fails(run, open_claims, words):
    verdicts = judged(**run)
    assert {id for id, one in verdicts.items() if one.outcome == "inconclusive"} == open_claims
    for claim in open_claims:
        assert words in verdicts[claim].reason
        assert {one.outcome for one in verdicts[claim].charge_modes.values()} <= {"inconclusive"}


def test_poor_moves_are_said_once_and_stop_nothing():
    verdicts = judged(failing=["C14"])
    assert [claim for claim, verdict in verdicts.items() if verdict.flags] == ["C14"]
    assert verdicts["C3"].outcome == "holds"
    assert not judged()["C14"].flags


@pytest.mark.parametrize(
    "table", [answers(0.19), answers(0, changed=0), answers(0.9, checked=False)]
)
def test_noise_that_is_lower_than_the_signal_or_unknown_fails_no_premise(table):
    assert noise_premise(table) == ""


@pytest.mark.parametrize(("name", "world"), BLIND)
def test_a_blind_test_would_contradict_a_claim_but_for_its_premise(name, world):
    claim, evidence = CLAIMS[name], world(np.random.default_rng(1))
    assert judge({claim: claim.find(evidence)})[name].outcome == "contradicted"
    assert verdict_with_premises(claim, evidence).outcome == "inconclusive"


@pytest.mark.parametrize("name", ["C3", "C10"])
def test_the_same_board_is_found_with_probes_that_read_it(name):
    evidence = board_and_its_probes(np.random.default_rng(1))
    assert verdict_with_premises(CLAIMS[name], evidence).outcome == "holds"
