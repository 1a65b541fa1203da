"""Forks are confirmed where they were planted, and neither in noise nor in missing answers."""

import itertools

import numpy as np
import pytest
from curve_worlds import planted, world

from tokengeo.forks.curves.base import Base, Sample, Start, Step
from tokengeo.forks.curves.confirmation import distance, log_wealth
from tokengeo.forks.curves.estimate import estimate
from tokengeo.models.backends.protocol import Candidate

SMALL = {"length": 24, "alternatives": 10}
STEPS = (Step(0, 0.6, (Candidate(1, 0.4),)), Step(1, 0.0))


def forks(curve):
    return [contrast.other for contrast in curve.contrasts if contrast.is_fork]


def contrast_of(taken, other):
    """Each side is a text of answers, with `-` for none, that is repeated for 120 samples."""
    samples = [
        Sample(start, None if answer == "-" else answer, 1)
        for start, answers in ((Start(1), taken), (Start(0, 1), other))
        for answer in itertools.islice(itertools.cycle(answers), 120)
    ]
    (contrast,) = estimate(Base(STEPS, 2, "a"), samples).contrasts
    return contrast


@pytest.mark.parametrize("chances", [(0.5, 0.5, 0), (0.1, 0.6, 0.3), (0.9, 0.05, 0.05)])
def test_bets_on_like_sides_gain_nothing_on_average(chances):
    mean = 0
    for outcome in map(np.array, itertools.product(range(3), repeat=6)):
        mean += np.take(chances, outcome).prod() * np.exp(log_wealth(outcome[:3], outcome[3:]))
    assert mean[0] == pytest.approx(1)
    assert 0.5 < mean[2] <= mean[1] <= 1 + 1e-12


@pytest.mark.parametrize("answers", [2, 5, 50])
def test_stopping_at_the_best_moment_keeps_the_error_rate(answers):
    draws = np.random.default_rng(0).integers(answers, size=(400, 2, 200))
    assert np.mean([log_wealth(*sides).max() >= np.log(20) for sides in draws]) <= 0.05


@pytest.mark.parametrize("answers", [2, 5, 50])
def test_noise_has_no_forks(answers):
    curves = [planted(seed, 0, answers, **SMALL)[0].run(300, seed) for seed in range(8)]
    assert sum(bool(forks(curve)) for curve in curves) <= 1


@pytest.mark.parametrize("shape", [{"answers": 2}, {"answers": 50}, {"by_sentence": True}])
def test_a_planted_fork_is_sampled_on_both_sides_and_confirmed(shape):
    found = 0
    for seed in range(6):
        model, fork = planted(seed, 0.5, **SMALL, **shape)
        samples = [sample for drawn in model.sample(400, seed) for sample in drawn]
        if fork in forks(estimate(model.base, samples)):
            found += 1
            starts = [sample.start for sample in samples]
            assert min(starts.count(fork), starts.count(Start(fork.step + 1))) >= 6
    assert found >= 5


def test_a_fork_of_the_detectable_size_is_mostly_found_and_half_of_it_is_not():
    size = planted(0, 0, **SMALL)[0].run(200, 0).detectable_size

    def found(size):
        worlds = [planted(seed, size, **SMALL) for seed in range(12)]
        return sum(fork in forks(one.run(200, seed)) for seed, (one, fork) in enumerate(worlds))

    assert found(size) >= 8
    assert found(size / 2) <= 6


def test_a_fork_at_the_last_step_needs_no_samples_of_the_base():
    steps = [Step(0, 1.0), Step(1, 0.6, (Candidate(1, 0.4),))]
    model = world(steps, 2, ["a", "b"], lambda start, after_taken: np.array([0.0, 1.0]))
    assert forks(model.run(200, 0)) == [Start(1, 1)]


@pytest.mark.parametrize(("answers", "size"), [(2, 0), (50, 0), (2, 0.5), (50, 0.5)])
def test_sizes_are_not_inflated_by_rare_answers(answers, size):
    random = np.random.default_rng(0)
    first = np.full(answers, 1 / answers)
    second = first * np.where(np.arange(answers) % 2, 1 + 2 * size, 1 - 2 * size)
    sizes = [
        distance(*(random.choice(answers, 40, p=side) for side in (first, second)))
        for _ in range(200)
    ]
    assert (
        np.mean([one.value for one in sizes]) < size + 0.1
    )  # counts alone give 0.6 for 50 like answers
    assert np.mean([one.low <= size <= one.high for one in sizes]) >= 0.93


@pytest.mark.parametrize(
    ("taken", "other", "is_fork", "differs_in_answering"),
    [
        ("aaab", "abbb", True, False),
        ("aab", "a-a-b-", False, True),
        ("ab", "a-", False, True),  # those that would have said b were cut off
        ("a", "b" + "-" * 14, False, True),  # its few answers differ, and say little
        ("a", "-", False, True),
        ("a", "b-", True, True),
        ("a-", "b-", True, False),
        ("-", "-", False, False),
    ],
)
def test_no_answer_is_no_fork(taken, other, is_fork, differs_in_answering):
    contrast = contrast_of(taken, other)
    assert (contrast.is_fork, contrast.differs_in_answering) == (is_fork, differs_in_answering)


def test_a_side_that_never_answers_has_a_size_near_0_that_could_be_anything():
    contrast = contrast_of("ab", "-")
    assert contrast.size < 0.02
    assert (contrast.low, contrast.high) == (0, 1)
