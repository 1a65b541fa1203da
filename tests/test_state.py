"""The probes and predictors of curves and confirmed forks, on worlds whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from calibration import step_worlds
from hypothesis import given, settings
from hypothesis import strategies as st
from legibility import legibly
from scipy import stats
from sklearn.metrics import roc_auc_score

from tokengeo.forks.claims import fork_probe
from tokengeo.forks.claims.ranking import matched_auroc
from tokengeo.forks.state.claim import predicts_forks
from tokengeo.forks.state.curve_probe import BOTH, probe_curves
from tokengeo.forks.state.evidence import curve_summary, sampled_steps
from tokengeo.forks.state.predictors import candidate_steps
from tokengeo.studies.questions.claims.samples import QUESTIONS
from tokengeo.studies.questions.figures.geometry import curve_probe, fork_predictors
from tokengeo.studies.questions.stages.questions_step_states import Params

PROBE = "fork probe, layer 1"


def rng(seed=0):
    return np.random.default_rng(seed)


def scores_of(world):
    return probe_curves(*world(rng()), seed=0)[0].set_index("predictor")


def test_the_default_layers_are_evenly_spaced_and_end_at_the_last():
    default = Params("float32", None, None, False)
    assert [default.layers_of(depth) for depth in (2, 30)] == [[1, 2], [8, 15, 23, 30]]


def test_a_curve_is_summarised_by_its_own_answer_and_its_entropy():
    rows = [
        *((0, 0, "7", 0.5), (0, 0, "9", 0.2), (0, 0, None, 0.3)),
        *((0, 4, "7", 0.0), (0, 4, "9", 1.0), (0, 4, None, 0.0)),
        *((1, 0, "9", 0.6), (1, 0, None, 0.4), (1, 2, "9", 0.0), (1, 2, None, 1.0)),
    ]
    found = curve_summary(pd.DataFrame(rows, columns=["problem", "step", "answer", "probability"]))
    np.testing.assert_allclose(found["own"], [0.2, 1, np.nan, np.nan])
    entropies = [stats.entropy([0.5, 0.2, 0.3]), 0, stats.entropy([0.6, 0.4]), 0]
    np.testing.assert_allclose(found["curve_entropy"], entropies)


def test_a_step_is_a_fork_by_any_alternative_and_is_left_out_if_it_got_no_sample():
    columns = ["step", "probability", "samples", "mean_tokens", "high", "fork"]
    rows = [
        *((0, 0.3, 2, 10, 0.2, False), (0, 0.1, 8, 5, 0.9, True)),
        *((1, 0.2, 0, 9, 0.9, False), (2, 0.2, 9, 3, 0.1, False), (3, 0.2, 1, 2, 0.6, False)),
    ]
    steps = sampled_steps(pd.DataFrame(rows, columns=columns).assign(problem=0))
    assert steps[["step", "significant", "undecided", "branch_tokens"]].to_numpy().tolist() == [
        [0, True, False, 60],
        [2, False, False, 27],
        [3, False, True, 2],
    ]
    assert steps.loc[0, ["probability", "likeliest"]].tolist() == pytest.approx([0.4, 0.3])


def test_a_step_gets_the_jump_and_the_entropy_that_follow_it_in_its_own_question():
    states = pd.DataFrame({"problem": [0, 0, 0, 1, 1], "step": [0, 3, 8, 0, 5]})
    probed = pd.concat(
        states.assign(layer=layer, probability=np.array([0.5, 0.1, 0.9, 0.2, 0.5]) / layer)
        for layer in (1, 2)
    ).reset_index(drop=True)
    sampled = states.iloc[[0, 1, 3]]
    steps = candidate_steps(sampled, states.assign(curve_entropy=[5, 4, 0, 3, 0]), probed)
    assert steps["jump_1"].tolist() == pytest.approx([0.4, 0.8, 0.3])
    assert steps["jump_2"].tolist() == pytest.approx([0.2, 0.4, 0.15])
    assert steps["curve_entropy"].tolist() == [5, 4, 3]
    assert steps["curve_entropy_after"].tolist() == [4, 0, 0]


@settings(max_examples=8)
@given(st.integers(0, 1000), st.integers(2, 30))
def test_the_matched_auroc_equals_its_oracle(seed, levels):
    problem, stratum, score, draw = rng(seed).integers([[20], [9], [levels], [3]], size=(4, 150))
    steps = pd.DataFrame({"problem": problem, "stratum": stratum, "score": score})
    steps = steps.assign(fold=problem % 5, significant=draw == 0)
    cells = [c for _, c in steps.groupby(["fold", "stratum"]) if c["significant"].nunique() == 2]
    areas = [roc_auc_score(cell["significant"], cell["score"]) for cell in cells]
    expected = np.average(areas, weights=[cell["significant"].sum() for cell in cells])
    found, _ = matched_auroc(steps, score.astype(float), rng(), learns_sign=False)
    assert found.value == pytest.approx(expected)


def test_what_only_tells_where_the_sampler_looked_is_at_chance_among_like_steps():
    table = step_worlds.the_sampler_only(rng()).predictor_rows().set_index("predictor")
    assert (table.loc[["p2", "blurriness", PROBE], "auroc"] > 0.55).all()
    assert (table["matched_auroc_low"] <= 0.5).all()


def test_a_planted_state_is_found_among_like_steps_and_drawn_whole():
    table = step_worlds.state_marks_forks(rng()).predictor_rows()
    rows = table.set_index("predictor")
    assert rows.loc[PROBE, "matched_auroc_low"] > 0.7
    assert rows.loc[PROBE, "share_of_forks_low"] > 0.3
    assert (rows.drop(PROBE)["matched_auroc_low"] <= 0.5).all()
    figure = legibly(fork_predictors.draw, table.assign(note="A note. " * 40))
    assert len(figure.axes) == 4


def test_a_capped_training_sample_keeps_the_rare_forks(monkeypatch):
    world = step_worlds.state_marks_forks(rng())
    steps = world.sampled_steps.merge(world.states).assign(fold=lambda s: s["problem"] % 2)
    forks, fit = [], fork_probe.fit_probe
    monkeypatch.setattr(fork_probe, "MAX_TRAINING_SWAPS", 3 * steps["significant"].sum())
    monkeypatch.setattr(fork_probe, "fit_probe", lambda *a: forks.append(a[1]) or fit(*a))
    fork_probe.probe_scores(steps, world.shards, rng(), forks_are_rare=True)
    assert np.concatenate(forks).sum() == steps["significant"].sum()
    assert np.concatenate(forks).mean() == pytest.approx(1 / 3)


@pytest.mark.parametrize("kept", ["problem < 0", "not significant", "problem < 4"])
def test_too_few_forks_give_no_number_and_say_so(kept):
    world = step_worlds.geometry_marks_forks(rng())
    steps = world.sampled_steps.query(kept)
    table = step_worlds.World(steps, world.states, world.shards, 0).predictor_rows()
    assert table.filter(regex="auroc($|_low|_high)").isna().all(axis=None)
    assert table["note"][0].startswith("Too few forks are confirmed")
    finding = predicts_forks(steps, "frozen", QUESTIONS, 0)
    assert not finding.has_enough_data
    assert finding.why_unmeasured.startswith("too few forks are confirmed")


def test_sentences_that_are_never_repeated_can_be_judged_and_ranked():
    world = step_worlds.geometry_marks_forks(rng())
    steps = world.sampled_steps.query("problem < 30").assign(probability=1.0, likeliest=1.0)
    assert predicts_forks(steps, "frozen", QUESTIONS, 0).estimate.value > 0.6
    table = step_worlds.World(steps, world.states, world.shards, 0).predictor_rows()
    assert table.set_index("predictor").loc["chance of an alternative", "matched_auroc"] == 0.5


def test_a_planted_curve_is_read_and_drawn_whole():
    states, shards, layers = step_worlds.state_holds_the_curve(rng())
    table, probed = probe_curves(states, shards, layers, seed=0)
    rows = table.set_index("predictor")
    assert rows.loc["layer 1", "r2_low"] > 0.85 > 0.6 > rows.loc[BOTH, "r2_high"]
    assert rows.loc["layer 1", "gain_low"] > 0.2
    assert rows.loc["entropy", "r2_low"] < 0 < rows.loc["position", "r2_low"]

    steps = states.assign(predicted=probed["probability"]).query(f"step < {step_worlds.STEPS}")
    constant = [steps["own"][steps["fold"] != fold].mean() for fold in range(5)]
    errors = steps["own"] - steps["predicted"], steps["own"] - np.take(constant, steps["fold"])
    ours, theirs = ((error**2).mean() for error in errors)
    assert rows.loc["layer 1", "r2"] == pytest.approx(1 - ours / theirs)
    legibly(curve_probe.draw, table.assign(note="A note. " * 40))


@pytest.mark.parametrize(
    ("world", "predicts"),
    [
        (step_worlds.state_is_noise, False),
        (step_worlds.state_names_the_question, False),
        (step_worlds.state_holds_the_position, True),
    ],
)
def test_a_state_without_the_curve_adds_nothing(world, predicts):
    layer = scores_of(world).loc["layer 1"]
    assert (layer["r2_low"] > 0) == predicts
    assert layer["gain_low"] <= 0
    assert abs(layer["gain"]) < 0.05


def test_a_folds_predicted_curves_ignore_its_own_curves():
    states, *rest = step_worlds.state_holds_the_curve(rng())
    held_out = states["fold"] == 2
    changed = states.assign(own=states["own"].mask(held_out, 1 - states["own"]))
    before, after = (probe_curves(each, *rest, 0)[1]["probability"] for each in (states, changed))
    np.testing.assert_array_equal(before[held_out], after[held_out])
    assert not np.allclose(before[~held_out], after[~held_out])


@pytest.mark.parametrize(
    ("own", "note"),
    [
        (lambda states: states["own"].where(states["problem"] < 9), "Too few curves end in an"),
        (lambda states: states["own"].where(states["fold"] < 2), "Too few curves end in an"),
        (1.0, "No curve moves"),
    ],
)
def test_curves_that_cannot_be_probed_say_why(own, note):
    states, *rest = step_worlds.state_holds_the_curve(rng())
    table, probed = probe_curves(states.assign(own=own), *rest, 0)
    assert probed.empty
    assert table["r2"].isna().all()
    assert curve_probe.draw(table).axes[0].texts[0].get_text().startswith(note)
