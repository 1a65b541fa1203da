"""benchmarks/power.py: what it plants arrives and is found, and its size 0 is a false world."""

from types import SimpleNamespace

import numpy as np
import power
import pytest
from calibration import geometry_worlds
from calibration.planting import PLANTINGS
from calibration.stored_run import stored_evidence
from in_process import run, tiny_graph
from threadpoolctl import threadpool_limits

from tokengeo.errors import UserError

FORTY_GAMES = {
    "models": {"llama": {"studies": ["chess"], "layer": 2}, "neox": {"studies": ["spelling"]}},
    "branching": {"positions": 40, "positions_per_shard": 40, "max_new_tokens": 6},
}
IN_POINTS = [(c, place) for c in PLANTINGS if c not in ("C11", "C12") for place in PLANTINGS[c]]


@pytest.fixture(autouse=True)
def one_thread():
    with threadpool_limits(1):
        yield


def as_stored_run(world):
    """A tiny model never meets a token pair twice, which most of these claims need."""
    points = world(np.random.default_rng(0))
    return SimpleNamespace(points=points, forks=None, charge_mode="varying", negatives="")


def found(stored, claim, size, seeds):
    (plant, *_) = PLANTINGS[claim].values()
    outcomes = power.trials(stored, claim, plant, size, seeds).outcomes
    return outcomes["holds"] + outcomes["real but small"]


def test_every_tested_claim_about_q_has_a_planting():
    claims = power.CLAIMS.values()
    about_q = {c.id for c in claims if getattr(c, "uses_q", False) and not c.descriptive}
    assert PLANTINGS.keys() == about_q | {"Q5"}


@pytest.mark.parametrize(("claim", "place"), IN_POINTS)
def test_a_large_effect_arrives_and_is_found(claim, place, monkeypatch):
    monkeypatch.setattr(power, "HARSHEST_LEVEL", 0.05)  # this world has only 60 games
    stored = as_stored_run(geometry_worlds.meaningless_probes)
    trials = power.trials(
        stored, claim, PLANTINGS[claim][place], size=3 if claim == "Q5" else 1, seeds=1
    )
    assert trials.degrees > 15
    assert trials.outcomes == {"holds": 1}


def test_size_zero_is_false_even_in_a_run_where_the_claim_is_true():
    stored = as_stored_run(geometry_worlds.board_in_z)
    assert power.CLAIMS["C10"].find(geometry_worlds.Evidence(stored.points)).p_value < 1e-3
    assert found(stored, "C10", 0, seeds=20) <= 3


@pytest.mark.slow
def test_the_table_of_a_stored_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "results/tiny"
    run(tiny_graph(FORTY_GAMES), folder, "transport", "steer")
    stored = stored_evidence(folder, "llama")
    for claim in ("C5", "C11", "C12"):
        assert found(stored, claim, 1, seeds=1) == 1
    assert found(stored, "C12", 0, seeds=10) <= 2

    too_few = stored_evidence(folder, "llama", games=10)
    *_, row = power.table(too_few, ["C12"], [1], seeds=2)
    assert row.startswith("| C12 | the answers | 1 | – |")
    assert row.endswith("| 0 | 0 | 0 |")
    with pytest.raises(UserError, match="no chess study of a model named neox"):
        stored_evidence(folder, "neox")
