"""Outcomes, their distance, and the screen's precision and recall, where the truth is known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sampling_worlds import EQUAL, PLANTED, distance_trials, screen_trials, screened_swaps
from scipy import stats

from tokengeo.forks.comparison import Answer
from tokengeo.forks.sampling.distance import total_variation
from tokengeo.forks.sampling.draws import Shares
from tokengeo.forks.sampling.outcomes import count_outcomes
from tokengeo.forks.sampling.screen import assess


def distance(first, second):
    return total_variation(first, second, np.random.default_rng(0))


def counted(greedy, branch, use_forced=True):
    """Each continuation is given as its parsed answer and its forced one."""
    sides = [[Answer("", *answers) for answers in side] for side in (greedy, branch)]
    found = count_outcomes(*sides, lambda a, b: float(a) == float(b), use_forced)
    counts = zip(found.greedy, found.branch, strict=True)
    return found.basis, dict(zip(found.answers, counts, strict=True))


def screen(swaps, shares=Shares(1, 0.1)):  # noqa: B008
    rng = np.random.default_rng(0)
    return assess(swaps, shares, greedy_tokens=10, branch_tokens=1000, rng=rng)


def test_a_swap_that_could_not_be_compared_is_in_neither_precision_nor_recall():
    swaps = screened_swaps(np.random.default_rng(0), 0.5, 0.1, Shares(1, 0.1))
    unread = swaps.assign(step=swaps["step"] + 1000, flagged=None, confirmed=swaps["sampled"])
    found, expected = (
        screen(pd.concat([swaps, unread]).astype({"flagged": "boolean"})),
        screen(swaps),
    )
    assert (found.precision, found.recall) == (expected.precision, expected.recall)
    assert found.tokens.sampled == 2 * expected.tokens.sampled


def test_spellings_of_one_answer_are_one_outcome():
    greedy, branch = [("7.0", "1"), ("7", "1")], [("7.0", "1"), ("8", "1")]
    assert counted(greedy, branch) == ("parsed", {"7.0": (2, 1), "8": (0, 1)})


def test_a_side_that_is_cut_off_is_not_set_against_parsed_answers():
    greedy, branch = [("7", "1"), ("7", "1")], [(None, "1"), (None, None)]
    assert counted(greedy, branch) == ("forced", {"1": (2, 1), None: (0, 1)})
    assert counted(greedy, branch, use_forced=False) == ("parsed", {"7": (2, 0), None: (0, 2)})


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=30))
def test_the_distance_is_the_share_that_cannot_be_paired_off(pairs):
    first, second = (np.bincount(side, minlength=5) for side in zip(*pairs, strict=True))
    found = distance(first, second)
    assert found.value == pytest.approx(1 - np.minimum(first, second).sum() / len(pairs))
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert found.p_value <= 0.05 or not found.confirmed


@pytest.mark.parametrize("table", [[[12, 4], [7, 9]], [[8, 0], [3, 5]], [[5, 5], [5, 5]]])
def test_with_two_answers_the_p_value_is_fishers(table):
    assert distance(*table).p_value == pytest.approx(stats.fisher_exact(table).pvalue, abs=0.03)


def test_the_cases_where_a_bootstrap_fails():
    agreeing = distance([16], [16])
    assert (agreeing.value, agreeing.confirmed) == (0, False)
    assert (1 - agreeing.high) ** 16 == pytest.approx(0.05)
    scattered = distance([1] * 16 + [0] * 16, [0] * 16 + [1] * 16)
    assert (scattered.value, scattered.by_chance, scattered.low) == (1, 1, 0)


def test_it_takes_four_continuations_to_confirm_anything():
    assert [distance([n, 0], [0, n]).confirmed for n in (1, 2, 3, 4)] == [False] * 3 + [True]


@pytest.mark.parametrize("name", EQUAL)
def test_equal_distributions_are_seldom_confirmed(name):
    *_, confirmed = distance_trials(EQUAL[name], 16, 80)
    assert confirmed <= 0.075


@pytest.mark.parametrize("name", PLANTED)
def test_the_interval_covers_a_planted_distance(name):
    _, _, coverage, _ = distance_trials(PLANTED[name], 16, 60)
    assert coverage >= 0.9


def test_a_large_planted_distance_is_confirmed():
    *_, confirmed = distance_trials(PLANTED["0.75 against 0.25"], 32, 60)
    assert confirmed >= 0.9


def test_a_sampled_swap_stands_for_those_of_its_kind_that_were_not():
    flagged = [(True, True, confirmed) for confirmed in (True, True, True, False)]
    others = [(False, True, True), (False, True, False)] + [(False, False, False)] * 18
    swaps = pd.DataFrame(flagged + others, columns=["flagged", "sampled", "confirmed"])
    tokens = np.where(swaps["sampled"], np.where(swaps["flagged"], 50, 200), np.nan)
    found = screen(
        swaps.assign(problem=range(24), step=0, greedy_tokens=tokens, branch_tokens=tokens)
    )
    assert (found.precision.value, found.recall.value) == (3 / 4, 3 / (3 + 10))
    jeffreys = stats.beta.ppf([0.025, 0.975], 3.5, 1.5)
    assert found.precision.interval == pytest.approx(jeffreys, abs=0.03)
    assert found.tokens.sampled == 400 + 800
    assert (found.tokens.with_screen, found.tokens.without_screen) == (1010 + 400, 10 + 400 + 8000)


def test_copies_of_a_problems_swaps_do_not_narrow_the_intervals():
    swaps = screened_swaps(np.random.default_rng(1), 0.5, 0.1, Shares(1, 0.1))
    once, repeated = screen(swaps), screen(pd.concat([swaps] * 9, ignore_index=True))
    assert repeated.precision.interval == pytest.approx(once.precision.interval)
    assert repeated.recall.interval == pytest.approx(once.recall.interval)


def test_what_the_samples_cannot_tell_is_null():
    swaps = screened_swaps(np.random.default_rng(1), 0.5, 0.1, Shares(1, 0.1))
    assert screen(swaps[swaps["problem"] == 0]).precision.interval is None
    no_forks = screen(swaps.assign(confirmed=False))
    assert (no_forks.precision.value, no_forks.recall) == (0, None)
    none_flagged = screen(swaps[~swaps["flagged"]])
    assert (none_flagged.precision, none_flagged.recall.value) == (None, 0)
    none_missed = screen(swaps.assign(confirmed=swaps["confirmed"] & swaps["flagged"]))
    assert none_missed.recall.value == 1
    assert none_missed.recall.interval[0] < 0.9


@pytest.mark.parametrize(
    "rates",
    [(0.5, 0.1), *(pytest.param(r, marks=pytest.mark.slow) for r in ((0.5, 0.01), (0.2, 0.2)))],
)
def test_precision_and_recall_are_found_and_covered(rates):
    """At equal rates the screen knows nothing, and its recall is the share that it flags."""
    for truth, estimate, coverage in screen_trials(*rates, 60):
        assert estimate == pytest.approx(truth, abs=0.04)
        assert coverage >= 0.88
