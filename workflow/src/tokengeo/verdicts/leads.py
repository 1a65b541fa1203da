"""One comparison that a claim must win: its two numbers, its tests, and its power."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from tokengeo.verdicts.statistics import Estimate, mean, null_draws, permutation_p

POWER = 0.8


@dataclass(frozen=True, kw_only=True)
class Lead:
    """How far our number is on the claim's side of theirs. The functions below make the usual ones.

    Use `dataclasses.replace` to give one a p-value or a `detectable` of its own.
    """

    ours: float
    theirs: float  # a bar, or a control's value
    size: float  # the distance between the two; negative if ours is on the other side
    margin: float = 0  # the least lead that matters
    p_value: float  # for "there is a lead"
    margin_p: float  # for "the lead is more than `margin`"
    absent_p: float | None  # for "the lead is less than `margin`"; None if it is not tested
    quantity: str = ""  # what the two numbers are, unless they are the claim's measure
    # From a significance level to the least lead that is found with `POWER`, or NaN.
    detectable: Callable[[float], float] | None = None

    @property
    def quarter(self) -> float:
        """A margin for a pattern's controls: one that leaves less than this of it explains it."""
        return max(self.size, 0) / 4

    def of(self, quantity: str) -> "Lead":
        """With a name for its two numbers."""
        return replace(self, quantity=quantity)

    def in_another_unit(self) -> "Lead":
        """For a lead that is not in its claim's unit, and so says nothing of `detectable`."""
        return replace(self, detectable=None)

    def only_beyond_its_margin(self) -> "Lead":
        """For a control that is known to be a little too weak, so that a small lead is none."""
        within_margin = self.detectable
        return replace(
            self,
            p_value=self.margin_p,
            detectable=within_margin and (lambda level: self.margin + within_margin(level)),
        )


def by_gap(gap: Estimate, theirs: float, *, margin: float = 0) -> Lead:
    """The claim is that the `gap` from their number up to ours is above zero."""
    return Lead(
        ours=theirs + gap.value,
        theirs=theirs,
        size=gap.value,
        margin=margin,
        p_value=gap.above(),
        margin_p=gap.above(margin),
        absent_p=gap.below(margin),
        detectable=partial(_detectable, gap),
    )


def above(estimate: Estimate, bar: float = 0, *, margin: float = 0) -> Lead:
    """The claim is that the true value is above `bar`."""
    return by_gap(replace(estimate, value=estimate.value - bar), bar, margin=margin)


def paired(
    ours: ArrayLike,
    theirs: ArrayLike,
    groups: ArrayLike,
    *,
    margin: float = 0,
    least_variance: float = 0,
) -> Lead:
    """The claim is that our mean is above theirs, over the observations that have both.

    With `least_variance`, of one difference, a small sample with no spread settles nothing.
    """
    differences = np.asarray(ours, float) - np.asarray(theirs, float)
    has_both = np.isfinite(differences)
    gap = mean(differences, groups).no_surer_than(least_variance, int(has_both.sum()))
    baseline = mean(np.where(has_both, np.asarray(theirs, float), np.nan), groups)
    return by_gap(gap, baseline.value, margin=margin)


def within(estimate: Estimate, centre: float, width: float) -> Lead:
    """The claim is that the true value is less than `width` from `centre`."""
    inside_p = estimate.within(centre, width)
    outside_p = 2 * min(estimate.above(centre + width), estimate.below(centre - width))
    return Lead(
        ours=estimate.value,
        theirs=centre + float(np.copysign(width, estimate.value - centre)),
        size=width - abs(estimate.value - centre),
        p_value=inside_p,
        margin_p=inside_p,
        absent_p=min(1.0, outside_p),
    )


def over_draws(observed: float, draws: ArrayLike, *, margin: float = 0) -> Lead:
    """The claim is that `observed` is above one more of the draws, which are roughly normal."""
    null = null_draws(draws)
    return by_gap(replace(null, value=observed - null.value), null.value, margin=margin)


def over_permutations(observed: float, permuted: ArrayLike, *, margin: float = 0) -> Lead:
    """The claim is that `observed` is above the permuted values. An effect would shift them all."""
    values = np.asarray(permuted, np.float64)

    def detectable(level: float) -> float:
        if level * (len(values) + 1) < 1:
            return np.nan
        return float(np.quantile(values, 1 - level) - np.quantile(values, 1 - POWER))

    return Lead(
        ours=observed,
        theirs=float(values.mean()),
        size=observed - float(values.mean()),
        margin=margin,
        p_value=permutation_p(observed, values),
        margin_p=permutation_p(observed - margin, values),
        absent_p=permutation_p(margin - observed, -values),
        detectable=detectable,
    )


def _detectable(estimate: Estimate, level: float) -> float:
    critical, for_power = stats.t.ppf([1 - level, POWER], estimate.groups - 1)
    return float((critical + for_power) * estimate.error)
