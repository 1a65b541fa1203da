"""Estimates whose errors respect that observations come in dependent groups."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

Floats = NDArray[np.float64]
RESAMPLES = 200
PERMUTATIONS = 1999
# Below this a difference is rounding, however small its standard error.
NEGLIGIBLE = 1e-7
SHARE = (0.0, 1.0)


@dataclass(frozen=True)
class Estimate:
    """A value, its standard error, and the number of independent groups behind it."""

    value: float
    error: float = np.nan
    groups: int = 0
    limits: tuple[float, float] = (-np.inf, np.inf)

    @property
    def interval(self) -> tuple[float, float] | None:
        """The 95% confidence interval, if there is an error to give one."""
        t = stats.t.ppf(0.975, self.groups - 1)
        if not np.isfinite(t * self.error):
            return None
        centre, half = self.value, t * self.error
        if self.limits == SHARE:
            # Wilson's, at the effective sample size: no hit in 30 does not prove a share of 0.
            shrinkage = t**2 * self.inverse_size
            centre = (centre + shrinkage / 2) / (1 + shrinkage)
            half = np.hypot(half, shrinkage / 2) / (1 + shrinkage)
        return max(centre - half, self.limits[0]), min(centre + half, self.limits[1])

    @property
    def inverse_size(self) -> float:
        """For a share: 1 over the number of independent trials that would give its error."""
        variance = self.value * (1 - self.value)
        return self.error**2 / variance if variance else 1 / self.groups

    def no_surer_than(self, variance: float, count: int) -> "Estimate":
        """Its error is at least that of a mean of `count` observations with this variance."""
        return replace(self, error=float(np.maximum(self.error, np.sqrt(variance / max(1, count)))))

    def above(self, bound: float = 0) -> float:
        """The one-sided p-value against a true value of `bound` or less; 1 if it is undefined."""
        t = (self.value - bound - NEGLIGIBLE) / np.maximum(self.error, 1e-300)
        p = stats.t.sf(np.clip(t, -1e6, 1e6), self.groups - 1)
        return float(p) if np.isfinite(p) else 1.0

    def below(self, bound: float = 0) -> float:
        """The one-sided p-value against a true value of `bound` or more."""
        return Estimate(-self.value, self.error, self.groups).above(-bound)

    def within(self, centre: float, margin: float) -> float:
        """Two one-sided tests of equivalence."""
        return max(self.above(centre - margin), self.below(centre + margin))


def mean(values: ArrayLike, *groups: ArrayLike) -> Estimate:
    """The mean of the finite values, with a leave-one-group-out jackknife error.

    An observation may belong to two groups, as a pair of points does to two problems.
    """
    x = np.asarray(values, np.float64)
    kept = np.isfinite(x)
    x = x[kept]
    if not len(x):
        return Estimate(np.nan)
    codes, names = pd.factorize(np.concatenate([np.asarray(group)[kept] for group in groups]))
    sums, counts = np.bincount(codes, np.tile(x, len(groups))), np.bincount(codes)
    if (counts >= len(x)).any():
        return Estimate(float(x.mean()), np.nan, len(names))
    means_without_group = (x.sum() - sums) / (len(x) - counts)
    error = np.sqrt((len(names) - 1) * means_without_group.var())
    found = Estimate(float(x.mean()), float(error), len(names))
    return replace(found, limits=SHARE) if np.isin(x, SHARE).all() else found


def share(rates: ArrayLike, groups: ArrayLike) -> Estimate:
    """`mean` of values that are themselves shares."""
    return replace(mean(rates, groups), limits=SHARE)


def resamples(groups: ArrayLike, rng: np.random.Generator) -> Iterator[Floats]:
    """Weights, one per observation, from drawing whole groups with replacement."""
    codes, names = pd.factorize(np.asarray(groups))
    draws = rng.multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    return (draw[codes].astype(float) for draw in draws)


def bootstrap(
    statistic: Callable[[Floats], float], groups: ArrayLike, rng: np.random.Generator
) -> Estimate:
    """`statistic` takes a weight per observation. Whole groups are drawn with replacement."""
    codes, names = pd.factorize(np.asarray(groups))
    resampled = pd.Series([statistic(weights) for weights in resamples(codes, rng)])
    return Estimate(statistic(np.ones(len(codes))), float(resampled.std()), len(names))


def auroc(scores: Floats, truth: NDArray[np.bool_]) -> Callable[[Floats], float]:
    """The area as a function of the weights, so that resamples need not sort again."""
    _, rank = np.unique(scores, return_inverse=True)

    def area(weights: Floats) -> float:
        positives = np.bincount(rank, np.where(truth, weights, 0))
        negatives = np.bincount(rank, np.where(truth, 0, weights))
        negatives_below = negatives.cumsum() - negatives / 2  # a tie counts as half
        pairs = positives.sum() * negatives.sum()
        return float(positives @ negatives_below / pairs) if pairs else np.nan

    return area


def null_draws(draws: ArrayLike) -> Estimate:
    """Where one more draw would fall. `.below(x)` is then the p-value of an observed x."""
    x = np.asarray(draws, np.float64)
    return Estimate(float(x.mean()), float(x.std(ddof=1) * np.sqrt(1 + 1 / len(x))), len(x))


def permutation_p(observed: float, permuted: ArrayLike) -> float:
    """The share of all arrangements, the observed one included, that give at least as much."""
    x = np.asarray(permuted)
    return float((1 + np.count_nonzero(x >= observed - NEGLIGIBLE)) / (1 + len(x)))


def holm(p_values: list[float]) -> list[float]:
    """The p-values after Holm's correction, in the order given."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(
        np.array(p_values)[order] * np.arange(len(order), 0, -1)
    )
    return [min(1.0, float(p)) for p in adjusted]


def holm_level(other_p_values: list[float], level: float) -> float:
    """The greatest p-value that passes Holm's correction in a family with these others."""
    remaining = len(other_p_values) + 1
    for p_value in sorted(other_p_values):
        if p_value * remaining > level:
            break
        remaining -= 1
    return level / remaining
