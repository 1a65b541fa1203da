"""Synthetic swaps with residuals, for the table of fork predictors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

PROBLEMS, SWAPS_PER_PROBLEM, WIDTH, LENGTH = 60, 16, 64, 100


@dataclass(frozen=True)
class Residuals:
    """The part of a shard of activations that the probe reads."""

    y: np.ndarray

    def shape(self, name):
        return self.y.shape

    def blocks(self, name):
        yield slice(0, len(self.y)), self.y


def _world(rng, effect_of, y_of):
    """The swaps, as `candidates` gives them, and their shards. Problems differ in their forks."""
    problem = np.arange(PROBLEMS).repeat(SWAPS_PER_PROBLEM)
    count = len(problem)
    p2, step = rng.uniform(0.05, 0.5, count), rng.integers(LENGTH, size=count)
    swaps = pd.DataFrame(
        {
            "problem": problem,
            "step": step,
            "p1": rng.uniform(p2, 1 - p2),
            "p2": p2,
            "entropy": rng.normal(3, 1, count),
            "blurriness": rng.random(count),
            "q_norm_varying_greedy": rng.random(count),
            "q_norm_frozen_greedy": rng.random(count),
            "branch_tokens": LENGTH - step,
            "shard": 0,
            "row": np.arange(count),
        }
    )
    y = y_of(problem).astype(np.float32)
    log_odds = effect_of(swaps, y) + 1.5 * rng.normal(size=PROBLEMS)[problem] - 1
    return swaps.assign(significant=rng.random(count) < expit(log_odds)), [Residuals(y)]


def _random_y(rng):
    return lambda problem: rng.normal(size=(len(problem), WIDTH))


def planted(rng):
    """Forks have low entropy, and lie along one direction of y."""
    return _world(rng, lambda swaps, y: 2 * (3 - swaps["entropy"] + y[:, 0]), _random_y(rng))


def noise(rng):
    """Nothing predicts a fork."""
    return _world(rng, lambda swaps, y: 0, _random_y(rng))


def y_names_the_problem(rng):
    """A probe could learn each problem's share of forks, which says nothing of a new problem."""
    return _world(rng, lambda swaps, y: 0, lambda p: rng.normal(size=(PROBLEMS, WIDTH))[p])
