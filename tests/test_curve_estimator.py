"""The estimator of answer curves and its allocation, in worlds whose curve is known exactly."""

import itertools
from dataclasses import replace

import curves as benchmark
import numpy as np
import pandas as pd
import pytest
from curve_worlds import names, planted, rough, sentence_steps, world

from tokengeo.forks.curves import prior
from tokengeo.forks.curves.allocation import next_starts
from tokengeo.forks.curves.base import Base, Sample, Start, Step
from tokengeo.forks.curves.estimate import estimate
from tokengeo.forks.curves.posterior import chain_of, posterior
from tokengeo.forks.curves.tally import tally
from tokengeo.models.backends.protocol import Candidate

A, B = Candidate(1, 0.3), Candidate(2, 0.5)
SHAPES = {
    "listed": [Step(0, 0.7, (A,)), Step(1, 1.0), Step(2, 0.2, (A, B)), Step(3, 1.0)],
    "mostly unlisted": [Step(0, 0.1, (A,)), Step(1, 0.4), Step(2, 0.1), Step(3, 0.9)],
    "improbable base": [Step(0, 0.0, (A, B)), Step(1, 1e-9, (B,)), Step(2, 0.0, (A,))],
    "one step": [Step(0, 0.5, (A,))],
    "sentences": sentence_steps(4, 2),
}


def arbitrary(shape, answers=("12", "10", None, "7")):
    """Every deviation has answers of its own, which is far from what the prior expects."""
    random = np.random.default_rng(0)

    def deviate(start, after_taken):
        return random.dirichlet(np.full(len(answers), 0.5))

    return world(SHAPES[shape], 4, answers, deviate, by_sentence=shape == "sentences")


def flat(rounds):
    return [sample for drawn in rounds for sample in drawn]


def assert_sound(base, curve):
    assert curve.probability.shape == (len(base.steps) + 1, len(curve.answers))
    np.testing.assert_allclose(curve.probability.sum(axis=1), 1)
    assert (curve.low >= 0).all()
    assert (curve.low <= curve.probability).all()
    assert (curve.probability <= curve.high).all()
    assert (curve.high <= 1 + 1e-12).all()
    assert curve.low[-1, curve.answers.index(base.answer)] == 1
    for contrast in curve.contrasts:
        assert 0 <= contrast.low <= contrast.size <= contrast.high <= 1
        np.testing.assert_allclose([contrast.after_taken.sum(), contrast.after_other.sum()], 1)


def test_the_posterior_is_the_sum_over_every_path():
    base = Base((Step(0, 0.5, (B,)), Step(1, 0.7, (A,))), 2, "a")
    drawn = {Start(1, 1): "abb", Start(0, 2): "bbba", Start(1): "aab", Start(0): "ab"}
    samples = [Sample(start, one, 1) for start, answers in drawn.items() for one in answers]
    chain = chain_of(base, tally(base, samples), np.eye(2))
    points = chain.grid.points
    kernel = np.tensordot(prior.kernel_weights(chain.shares, 0.5)[0], chain.grid.kernels, 1)

    def hats(values):
        return np.stack([np.interp(values, points, one) for one in np.eye(len(points))], axis=-1)

    def chance(start):
        return points ** drawn[start].count("a") * (1 - points) ** drawn[start].count("b")

    joint = np.einsum(
        "d,dx,x,xe,xey,y->dxey",
        kernel[-1] * chance(Start(1, 1)),
        hats(0.7 + 0.3 * points),
        chance(Start(1)),
        kernel * chance(Start(0, 2)),
        hats(0.5 * points[:, None] + 0.5 * points),
        chance(Start(0)),
    )
    means = [np.einsum(f"dxey,{axis}", joint, points).sum() / joint.sum() for axis in "dexy"]
    found = posterior(chain, 0.5)
    np.testing.assert_allclose([*found.d[:, 0], *found.x[1:, 0]], means, rtol=1e-6)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_estimate_converges_to_the_exact_curve(shape):
    model = arbitrary(shape)
    few, many = model.run(30, 0), model.run(15_000, 0)
    assert_sound(model.base, many)
    assert model.error(many).max() < min(0.035, model.error(few).max() / 2)


def test_it_converges_where_every_step_leaves_a_little_unlisted():
    steps = [Step(place, 0.99) for place in range(100)]
    model = world(steps, 100, names(2), lambda start, after_taken: np.array([0.0, 1.0]))
    assert model.error(model.run(2000, 0)).max() < 0.06


@pytest.mark.parametrize("by_sentence", [False, True])
def test_intervals_cover_a_rough_curve_with_many_answers(by_sentence):
    covered = []
    for seed in range(4):
        model = rough(seed, 30, length=30, alternatives=10, by_sentence=by_sentence)
        curve = model.run(200, seed)
        assert_sound(model.base, curve)
        truth = model.truth(curve)[:-1]
        covered += [*((curve.low[:-1] <= truth) & (truth <= curve.high[:-1]))[truth > 0.05]]
        assert (curve.high - curve.low).max(axis=1).mean() < 0.4
    assert np.mean(covered) > 0.85


@pytest.mark.parametrize("answers", [("1", "2"), (None, "1", "2"), (None,), ("1",)])
def test_any_base_and_budget_give_a_sound_curve(answers):
    for shape, multiple in itertools.product(SHAPES, [0, 0.5, 4, 60]):
        model = arbitrary(shape, answers)
        curve = model.run(multiple, 0)
        assert_sound(model.base, curve)
        if multiple <= 4:
            assert curve.detectable_size is None
            assert not any(contrast.is_fork for contrast in curve.contrasts)


@pytest.mark.parametrize("steps", [(), (Step(0, 1.0), Step(1, 1.0))])
def test_a_base_without_a_choice_needs_no_samples(steps):
    base = Base(steps, len(steps), "4")
    assert next_starts(base, [], 1000) == []
    assert (estimate(base, []).low == 1).all()


def test_without_samples_only_the_base_s_probabilities_are_sure():
    curve = estimate(Base((Step(0, 0.1), Step(1, 0.5), Step(2, 1.0)), 3, "4"), [])
    assert 0.05 <= curve.low[0, 0] < 0.8
    assert 0.5 <= curve.low[1, 0] < 1
    assert curve.low[2, 0] == 1


@pytest.mark.parametrize("extra_tokens", [0, 40, 400])
def test_the_budget_is_spent_in_a_few_rounds_whatever_a_sample_costs(extra_tokens):
    shares = []
    for seed in range(4):
        model = replace(
            planted(seed, 0.5, length=30, alternatives=10)[0], extra_tokens=extra_tokens
        )
        rounds = model.sample(1000, seed)
        assert 5 <= len(rounds) <= 12
        shares.append(sum(sample.tokens for sample in flat(rounds)) / 30_000)
    assert min(shares) > 0.95
    assert np.mean(shares) <= 1


def test_free_samples_still_end_the_rounds():
    base, samples = arbitrary("listed").base, []
    while starts := next_starts(base, samples, 200):
        samples += [Sample(start, "12", 0) for start in starts]
    assert len(samples) <= 200


def test_the_spelling_of_answers_changes_nothing():
    model = rough(0, 8, length=20, alternatives=8)
    respelled = [str(100 - int(answer)) for answer in model.answers]
    other = replace(model, answers=respelled, base=replace(model.base, answer=respelled[0]))
    first, second = flat(model.sample(200, 0)), flat(other.sample(200, 0))
    assert [sample.start for sample in first] == [sample.start for sample in second]
    np.testing.assert_array_equal(
        estimate(model.base, first).probability, estimate(other.base, second).probability
    )


@pytest.mark.parametrize(("start", "cause"), [(Start(4), "step 4"), (Start(1, 9), "token 9")])
def test_samples_of_another_base_are_refused(start, cause):
    with pytest.raises(ValueError, match=cause):
        estimate(arbitrary("listed").base, [Sample(start, "12", 1)])


@pytest.fixture
def recorded(shared_data):
    table = pd.read_parquet(shared_data / "outcomes/llama3_8b_mmlu.parquet")
    return table[table["question"].isin([2, 8, 34, 58, 72, 74])]


def test_recorded_samples_give_the_reference_s_curve(recorded):
    figures = benchmark.replay(recorded, 15_000)
    assert figures["spent"] <= 15_000
    assert figures["error"] < min(0.07, benchmark.replay(recorded, 0)["error"] / 3)
    assert figures["coverage"] >= 0.9
    assert figures["small_forks"] == 0


def test_the_replay_never_draws_from_the_reference(recorded):
    rows = recorded[recorded["question"] == 72].reset_index(drop=True)
    model = benchmark.Replay(rows.assign(answers=rows["answers"].str[:100] + "X" * 100), seed=1)
    assert "X" not in {model.draw(Start(step)).answer for step in (0, 5) for _ in range(250)}
