"""The curve and the forks that samples show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from tokengeo.forks.curves import confirmation
from tokengeo.forks.curves.base import Answer, Base, Sample, Start
from tokengeo.forks.curves.fork_search import detectable_size
from tokengeo.forks.curves.posterior import (
    Posterior,
    chain_of,
    leading_posterior,
    posterior,
)
from tokengeo.forks.curves.tally import Floats, Tally, contrasted, tally

_LEVELS = special.ndtr(np.linspace(-4, 4, 17))
_FEW_PAIRS = 20


@dataclass(frozen=True)
class Contrast:
    """The answers after a step of the base, against those after another start.

    That start is one of the step's alternatives or, for a sentence, the place just before it.
    """

    other: Start
    after_taken: Floats  # over the curve's answers
    after_other: Floats
    size: float  # the total variation distance of the two, among continuations that answer
    low: float
    high: float
    is_fork: bool
    differs_in_answering: bool  # whether one side is shown to give no answer more often


@dataclass(frozen=True)
class Curve:
    """Arrays are `[step, answer]`, with a last row for the end of the base. Intervals are 95%."""

    answers: list[Answer]  # those that were seen
    probability: Floats
    low: Floats
    high: Floats
    contrasts: list[Contrast]  # one for each alternative or sentence, in order
    # A fork this large at a typical step would have been confirmed 4 times in 5. None: no size.
    detectable_size: float | None


def estimate(base: Base, samples: Sequence[Sample]) -> Curve:
    """`samples` are in the order in which they were drawn. The same ones give the same curve."""
    counted = tally(base, samples)
    _, leap_rate = leading_posterior(base, counted)
    belief = posterior(chain_of(base, counted, np.eye(len(counted.answers))), leap_rate)
    probability, low, high = _curve(base, belief)
    contrasts = _contrasts(base, counted, belief)
    detectable = detectable_size(base, samples, counted)
    return Curve(counted.answers, probability, low, high, contrasts, detectable)


def _curve(base: Base, belief: Posterior) -> tuple[Floats, Floats, Floats]:
    """The estimate with the least expected total variation distance, and its intervals.

    That estimate takes every answer at the same quantile: the one at which they sum to 1.
    """
    edges = belief.chain.grid.edges
    cumulative = belief.density.cumsum(axis=2)

    def quantile(level: float) -> Floats:
        cell = (cumulative < level).sum(axis=2, keepdims=True).clip(max=len(edges) - 2)
        above = np.take_along_axis(cumulative, cell, 2) - level
        mass = np.take_along_axis(belief.density, cell, 2).clip(1e-300)
        value = edges[cell + 1] - (above / mass).clip(0, 1) * np.diff(edges)[cell]
        return value[..., 0]  # type: ignore[no-any-return]

    quantiles = np.stack([quantile(level) for level in _LEVELS])
    totals = quantiles.sum(axis=2)
    upper = (totals < 1).sum(axis=0).clip(1, len(_LEVELS) - 1)
    nodes = np.arange(len(upper))
    under, over = totals[upper - 1, nodes], totals[upper, nodes]
    part = ((1 - under) / (over - under).clip(1e-12)).clip(0, 1)[:, None]
    middle = (1 - part) * quantiles[upper - 1, nodes] + part * quantiles[upper, nodes]
    middle /= middle.sum(axis=1, keepdims=True)

    # A sample follows the rest of the base with a known chance, and then has the base's answer.
    follows = np.cumprod([1, *(step.taken for step in reversed(base.steps))])[::-1, None]
    least = follows * (np.arange(middle.shape[1]) == 0)
    at_steps = belief.chain.node_of_step
    rest = (middle[at_steps] - least).clip(1e-300)
    probability = least + (1 - follows) * rest / rest.sum(axis=1, keepdims=True)
    # The ends go outwards to whole percents: finer ones would come from the prior and the grid.
    ends = np.floor(100 * quantile(0.025)) / 100, np.ceil(100 * quantile(0.975)) / 100
    low, high = (end[at_steps].clip(least, least + 1 - follows) for end in ends)
    return probability, np.minimum(low, probability), np.maximum(high, probability)


def _contrasts(base: Base, counted: Tally, belief: Posterior) -> list[Contrast]:
    found = confirmation.find_forks(base, counted)
    answering = confirmation.find_differences_in_answering(base, counted)
    link_of = {link.start: index for index, link in enumerate(belief.chain.links)}
    at_steps = belief.x[belief.chain.node_of_step]
    is_answer = np.arange(len(counted.answers)) != counted.no_answer
    contrasts = []
    for index, other in enumerate(contrasted(base)):
        after_taken = _scaled(at_steps[other.step + 1])
        after_other = _scaled(
            at_steps[other.step] if base.by_sentence else belief.d[link_of[other]]
        )
        size, low, high = confirmation.distance(*confirmation.sides(base, counted, other, True))
        if found.pairs[index] < _FEW_PAIRS and not found.is_fork[index]:
            # So few samples say less than the curve around them does.
            change = (after_other - after_taken)[is_answer]
            moved = min(change.clip(0).sum(), (-change).clip(0).sum())
            size = min(max(float(moved), low), high)
        verdicts = bool(found.is_fork[index]), bool(answering[index])
        contrasts.append(Contrast(other, after_taken, after_other, size, low, high, *verdicts))
    return contrasts


def _scaled(means: Floats) -> Floats:
    positive = means.clip(1e-300)
    return positive / positive.sum()  # type: ignore[no-any-return]
