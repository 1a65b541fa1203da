"""The table of fork predictors, on worlds whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from calibration import predictor_worlds
from hypothesis import given, settings
from hypothesis import strategies as st
from legibility import legibly
from matplotlib.text import Text
from sklearn.metrics import roc_auc_score

from tokengeo.config.user_code import UserFunction
from tokengeo.errors import UserError
from tokengeo.forks.claims import fork_probe
from tokengeo.forks.claims.fork_probe import probe_scores
from tokengeo.forks.claims.predictor_table import predictor_rows
from tokengeo.forks.claims.ranking import folds_of, merit
from tokengeo.forks.claims.user_predictor import user_scores
from tokengeo.report.predictors import IN_WORDS, ORDERS
from tokengeo.store import arrays
from tokengeo.store.arrays import Arrays, write_arrays
from tokengeo.studies.chess.figures.predictors.fork_predictors import draw


def rng(seed=0):
    return np.random.default_rng(seed)


def with_folds(world, seed=0):
    swaps, shards = world(rng(seed))
    return swaps.assign(fold=folds_of(swaps["problem"], rng(seed))), shards


def merit_of(swaps, scores, learns_sign=True):
    return merit(swaps, np.asarray(scores, float), rng(), learns_sign=learns_sign)


def table_of(world, **of_user):
    return predictor_rows(*world(rng()), of_user, seed=0).set_index("predictor")


@settings(max_examples=8)
@given(st.integers(0, 1000), st.integers(2, 30))
def test_both_measures_equal_their_oracles(seed, levels):
    swaps, _ = with_folds(predictor_worlds.noise, seed)
    swaps["score"] = rng(seed + 1).integers(levels, size=len(swaps))
    areas, pairs, found = [], [], 0
    for _, fold in swaps.groupby("fold"):
        areas.append(roc_auc_score(fold["significant"], fold["score"]))
        pairs.append(fold["significant"].sum() * (~fold["significant"]).sum())
        left = fold["branch_tokens"].sum() / 4
        for _, tied in reversed(list(fold.groupby("score"))):
            affordable = min(1, left / tied["branch_tokens"].sum())
            found += affordable * tied["significant"].sum()
            left -= affordable * tied["branch_tokens"].sum()

    ours = merit_of(swaps, swaps["score"], learns_sign=False)
    assert ours.auroc.value == pytest.approx(np.average(areas, weights=pairs))
    assert ours.share_of_forks.value == pytest.approx(found / swaps["significant"].sum())
    spent = swaps["branch_tokens"].sum() / 4
    assert ours.forks_per_1000_tokens.value == pytest.approx(1000 * found / spent)


def test_a_score_that_only_tells_the_folds_apart_is_at_chance():
    swaps, _ = with_folds(predictor_worlds.noise)
    base_rate = swaps.groupby("fold")["significant"].transform("mean")
    assert roc_auc_score(swaps["significant"], base_rate) > 0.55
    assert merit_of(swaps, base_rate).auroc.value == 0.5


def test_a_fold_does_not_choose_its_own_sign():
    swaps, _ = with_folds(predictor_worlds.noise)
    is_odd_one = swaps["fold"] == 0
    found = merit_of(swaps, swaps["significant"] ^ ~is_odd_one)
    pairs = swaps.groupby("fold")["significant"].agg(lambda fork: fork.sum() * (~fork).sum())
    assert found.auroc_order == "low first"
    assert found.auroc.value == pytest.approx(1 - pairs[0] / pairs.sum())


def test_copies_of_a_problems_swaps_add_no_certainty():
    swaps, _ = with_folds(predictor_worlds.planted)
    copied = pd.concat([swaps] * 4, ignore_index=True)
    once, often = (merit_of(table, table["entropy"]) for table in (swaps, copied))
    assert often.auroc.interval == pytest.approx(once.auroc.interval)
    assert often.share_of_forks.interval == pytest.approx(once.share_of_forks.interval)


def test_planted_signals_are_found_and_drawn():
    swaps, _ = predictor_worlds.planted(rng())
    table = table_of(
        predictor_worlds.planted, **{"$a_$.py:f": swaps["significant"].to_numpy(float)}
    )
    for name in ("entropy", "probe on y"):
        assert table.loc[name, "auroc_low"] > 0.65
        assert table.loc[name, "share_of_forks_low"] > 0.3
    assert table.loc["entropy", "auroc_order"] == "low first"
    assert table.loc["$a_$.py:f", "auroc"] == 1
    assert table.loc["blurriness", "auroc_low"] < 0.5 < table.loc["blurriness", "auroc_high"]
    assert (table["note"] == "").all()

    figure = legibly(draw, table.reset_index())
    assert not [text for text in figure.findobj(Text) if "fork" in text.get_text()]
    names = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert names == [IN_WORDS.get(name, name) for name in table.index]
    assert IN_WORDS.keys() <= set(table.index)
    marks = [marks.get_offsets().tolist() for marks in figure.axes[0].collections[1:]]
    dots = dict(zip(ORDERS, marks, strict=True))
    assert sum(map(len, dots.values())) == len(table)
    assert [table.loc["entropy", "auroc"], table.index.get_loc("entropy")] in dots["low first"]


def test_in_noise_only_the_cheapness_of_late_swaps_helps():
    swaps, _ = predictor_worlds.noise(rng())
    table = table_of(predictor_worlds.noise)
    random, position = table.loc["random order"], table.loc["position"]
    assert (table["auroc_low"] <= 0.5).all()
    assert (random["auroc"], random["share_of_forks"]) == pytest.approx((0.5, 0.25))
    overall = 1000 * swaps["significant"].sum() / swaps["branch_tokens"].sum()
    assert random["forks_per_1000_tokens"] == pytest.approx(overall)
    # The later half of the swaps costs a quarter of the tokens.
    assert position["share_of_forks_low"] < 0.5 < position["share_of_forks_high"]
    assert position["budget_order"] == "high first"
    assert (table.drop("position")["share_of_forks_low"] <= 0.2501).all()


def test_a_probe_gains_nothing_from_knowing_the_problem():
    by_problem, by_swap = [], []
    for seed in range(5):
        swaps, shards = with_folds(predictor_worlds.y_names_the_problem, seed)
        leaky = swaps.assign(fold=np.arange(len(swaps)) % 5)
        for areas, table in ((by_problem, swaps), (by_swap, leaky)):
            areas.append(merit_of(table, probe_scores(table, shards, rng()), False).auroc.value)
    assert np.mean(by_problem) == pytest.approx(0.5, abs=0.07)
    assert np.mean(by_swap) > 0.7


def test_a_folds_probe_scores_ignore_its_own_outcomes(monkeypatch):
    monkeypatch.setattr(fork_probe, "MAX_TRAINING_SWAPS", 300)
    swaps, shards = with_folds(predictor_worlds.planted)
    held_out = swaps["fold"] == 2
    changed = swaps.assign(significant=swaps["significant"] ^ held_out)
    before, after = (probe_scores(table, shards, rng()) for table in (swaps, changed))
    np.testing.assert_array_equal(before[held_out], after[held_out])
    assert not np.allclose(before[~held_out], after[~held_out])


def test_the_probe_streams_stored_chunks_and_trains_on_a_capped_sample(tmp_path, monkeypatch):
    swaps, (whole,) = with_folds(predictor_worlds.planted)
    monkeypatch.setattr(arrays, "CHUNK_BYTES", 100 * whole.y[0].nbytes)
    monkeypatch.setattr(fork_probe, "MAX_TRAINING_SWAPS", 300)
    sizes, fit = [], fork_probe.fit_probe
    monkeypatch.setattr(fork_probe, "fit_probe", lambda y, *a: sizes.append(len(y)) or fit(y, *a))
    for number, y in enumerate(np.split(whole.y, [550])):
        with write_arrays(tmp_path / f"{number}.zarr") as store:
            store.put("y_greedy", ["swap", "dim"], y)
    shards = [Arrays(tmp_path / f"{number}.zarr") for number in range(2)]
    some = swaps[swaps["step"] % 3 > 0]
    stored = some.assign(shard=some["row"] // 550, row=some["row"] % 550)
    np.testing.assert_allclose(
        probe_scores(stored, shards, rng()), probe_scores(some, [whole], rng())
    )
    assert 200 < max(sizes) < 300


@pytest.mark.parametrize("kept", ["problem < 0", "not significant", "significant", "problem < 4"])
def test_too_few_forks_give_no_number_and_say_why(kept):
    swaps, shards = predictor_worlds.noise(rng())
    table = predictor_rows(swaps.query(kept), shards, {}, seed=0)
    assert table.filter(regex="^(auroc|forks_per|share)(?!_order)").isna().all(axis=None)
    (ax,) = legibly(draw, table).axes
    assert ax.texts[0].get_text().startswith("Too few swaps change the answer")


def test_forks_that_all_fall_in_one_fold_are_not_predicted():
    swaps, shards = with_folds(predictor_worlds.planted)
    swaps["significant"] &= swaps["fold"] == 0
    assert merit_of(swaps, probe_scores(swaps, shards, rng()), False).auroc.value == 0.5


SWAPS = pd.DataFrame({"problem": [4, 4, 7], "step": [0, 9, 3], "p2": [0.3, 0.1, 0.2]})


def scores_of(folder, expression):
    (folder / "own.py").write_text(f"def score(swaps):\n    return {expression}\n")
    return user_scores(UserFunction.named(f"{folder}/own.py:score"), SWAPS)


@pytest.mark.parametrize(
    "expression",
    ["swaps.p2", "list(swaps.p2)", "swaps.p2.sort_values()", "swaps.pop('p2').to_numpy()"],
)
def test_a_users_scores_stay_with_their_swaps(tmp_path, expression):
    assert scores_of(tmp_path, expression).tolist() == SWAPS["p2"].tolist() == [0.3, 0.1, 0.2]


@pytest.mark.parametrize(
    ("expression", "complaint"),
    [
        ("swaps.p2[:2]", r"each of 3 swaps, and returned the shape \(2,\)"),
        ("swaps", r"returned the shape \(3, 3\)"),
        ("None", "returned None"),
        ("swaps.p2.where(swaps.step < 9)", "NaN for 1 of 3 swaps, first at step 9 of problem 4"),
        ("['a', 'b', 'c']", "must return numbers"),
        ("swaps['significant']", r"raised KeyError\('significant'\)"),
    ],
)
def test_a_faulty_function_is_named(tmp_path, expression, complaint):
    with pytest.raises(UserError, match=f"own.py:score .*{complaint}"):
        scores_of(tmp_path, expression)
