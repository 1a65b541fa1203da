"""`tokengeo plan` names the claims that a config is too small for."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from calibration.cases import CLAIMS, LARGEST_FAMILY
from in_process import tiny_graph
from test_plan import SIZE, plan

from tokengeo.cli.plan import describe_plan
from tokengeo.config.loading import parse_config
from tokengeo.forks.claims.steering import steering_changes_answers
from tokengeo.store.files import read_record
from tokengeo.studies.chess.claims.claim import GAMES
from tokengeo.studies.registry import Config
from tokengeo.verdicts.claim import Sample, Unit
from tokengeo.verdicts.shortfalls import shortfalls
from tokengeo.verdicts.statistics import PERMUTATIONS
from tokengeo.verdicts.verdict import LEVEL


def warned(name="tiny", **changes):
    return dict(re.findall(r"^  ([CQS]\d+) (needs .*)", plan(name, **changes), re.MULTILINE))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_tiny_config_is_warned():
    lines = warned()
    assert lines["C3"] == "needs 20 games, and can expect 4 at best. Raise branching.positions."
    assert lines["C2"] == "needs 20 games, and can expect 12 at best. Raise games.count."
    assert lines["C12"].endswith("2 at best. Raise branching.positions and claims.steering_shards.")
    assert lines["S8"].endswith("3 at best. Raise spelling.samples.addition.")
    assert "C9" not in lines  # it is only described


@pytest.mark.parametrize("name", ["paper", "reference"])
def test_the_full_configs_are_not(name):
    assert "too small" not in plan(name)


def test_the_default_sizes_are_enough_for_every_claim():
    model = {"source": "x", "studies": ["chess", "spelling"], **SIZE}
    assert "too small" not in describe_plan(parse_config({"models": {"m": model}}, Config), None)


@pytest.mark.parametrize(
    ("changes", "claims"),
    [
        ({"claims": {"removal_shards": 0}}, {"C13"}),
        ({"claims": {"steering_shards": 1}}, set()),
        ({"claims": {"steering_shards": 1}, "branching": {"positions_per_shard": 19}}, {"C12"}),
        ({"claims": {"max_points": 12}}, {"C3", "C6", "C8", "C10"}),
        ({"spelling": {"samples": {"definitions": 9}}}, {"S9"}),
    ],
)
def test_a_key_warns_of_the_claims_that_it_limits(changes, claims):
    assert set(warned("paper", **changes)) == claims


def test_a_study_that_no_model_is_in_is_not_warned_of():
    assert {claim[0] for claim in warned(models={"llama": {"studies": ["chess"]}})} == {"C"}


def test_the_minimum_is_that_of_the_claims_own_unit():
    sample = Sample(Unit("openings", needed=5), "branching.positions")
    (line,) = shortfalls([replace(CLAIMS["C3"], samples=(sample,))], tiny_graph().config)
    assert line.startswith("C3 needs 5 openings, and can expect 4")


def test_a_permutation_test_can_pass_the_harshest_correction():
    assert 1 / (1 + PERMUTATIONS) < LEVEL / LARGEST_FAMILY


def test_no_claim_that_is_warned_of_gets_judged(finished):
    stored = finished.results.glob("models/llama/**/claims.json")
    verdicts = {c["id"]: c for path in stored for c in read_record(path)["claims"]}
    judged = {(verdicts[id]["outcome"], verdicts[id]["pattern_appears"]) for id in warned()}
    assert judged - {("not applicable", None)} == {("inconclusive", None)}


def test_the_paper_config_finds_steering_that_changes_15_percent_against_11():
    config = tiny_graph(config="paper").config
    steering, search = config.claims, config.branching
    games = min(search.positions, steering.steering_shards * search.positions_per_shard)
    rates = {"varying": 0.15, "in_span": 0.11, "out_of_span": 0.11, "zero": 0}
    levels = [range(games), range(steering.steered_per_position), rates, steering.steering_sizes]
    names = ["problem", "step", "direction", "size"]
    trials = pd.MultiIndex.from_product(levels, names=names).to_frame(index=False)
    rng, chance = np.random.default_rng(0), trials["direction"].map(rates)
    draws = [trials.assign(changed=rng.binomial(1, chance)) for _ in range(20)]
    p_values = [steering_changes_answers(draw, "varying", GAMES).p_value for draw in draws]
    assert np.mean(np.array(p_values) <= LEVEL / LARGEST_FAMILY) >= 0.8
