"""docs/claims.md says what the declarations say, and they say what the tests do."""

import pytest
import yaml
from calibration.cases import CASES, CLAIMS, SAME_RULE_AS
from calibration.planting import PLANTINGS
from threadpoolctl import threadpool_limits
from workspace import ROOT

from tokengeo.cli.claim_reference import claim_page

MEASURED_FILE = "benchmarks/calibration/measured.yaml"
MEASURED = yaml.safe_load((ROOT / MEASURED_FILE).read_text())
TESTED = [name for name, claim in CLAIMS.items() if not claim.descriptive]
# C5 has another control where a few token pairs draw the ears.
OTHER_ROUTES = {("C5", "few pairs draw ears")}
# These take a tokenizer or a model, which no synthetic world has.
NOT_IN_A_WORLD = {"C2": {"a bag of prompt tokens", "a randomly initialised model"}}


def test_the_page_is_current_and_has_every_claim():
    page = claim_page(MEASURED)
    assert page == (ROOT / "docs/claims.md").read_text(), (
        f"run python -m tokengeo.cli.claim_reference {MEASURED_FILE} > docs/claims.md"
    )
    assert [line[4:] for line in page.splitlines() if line.startswith("### ")] == list(CLAIMS)


@pytest.mark.parametrize("name", TESTED)
def test_the_declared_controls_are_those_that_the_test_must_beat(name):
    owner = SAME_RULE_AS.get(name, name)
    own = [case for case in CASES if case.claim.id == owner]
    cases = [own[0], *(case for case in own if (owner, case.world) in OTHER_ROUTES)]
    with threadpool_limits(1):
        rivals = {one.name for case in cases for one in case.find(0).hurdles if one.is_rival}
    declared = CLAIMS[name].controls
    assert [rival for rival in rivals if not rival.startswith(declared)] == []
    unused = {start for start in declared if not any(one.startswith(start) for one in rivals)}
    assert unused == NOT_IN_A_WORLD.get(name, set())


def test_the_measured_figures_are_of_todays_worlds_and_plantings():
    assert list(MEASURED["claims"]) == TESTED
    for name, rule in MEASURED["claims"].items():
        worlds = {case.world for case in CASES if case.claim.id == name and not case.true}
        assert rule.get("same_as") == SAME_RULE_AS.get(name)
        assert set(rule.get("false_worlds", {})) == worlds
        assert set(rule.get("planted_in", {})) == set(PLANTINGS.get(name, {}))


def test_a_wording_is_one_short_sentence_with_no_symbol_or_private_word():
    private = {"q", "k", "y", "z", "δq", "δy", "hy", "mlp", "f1", "lead", "margin", "pool"}
    for claim in CLAIMS.values():
        for text in (claim.wording, claim.denial):
            words = text.lower().replace("'s", "").replace(",", "").split()
            assert not private & set(words), text
            assert len(words) <= 18, text
            assert not set(text) & set(".;:|"), text
