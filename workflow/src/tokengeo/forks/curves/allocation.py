"""Where the next samples are spent."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tokengeo.forks.curves.base import Base, Sample, Start
from tokengeo.forks.curves.costs import OVERHEAD, cost_by_step, spent
from tokengeo.forks.curves.covariance import Covariance, covariance
from tokengeo.forks.curves.fork_search import for_forks
from tokengeo.forks.curves.posterior import leading_posterior
from tokengeo.forks.curves.tally import Floats, tally

ROUNDS = 10
_TARGETS = 48  # steps at which the curve's error is reckoned
_PICKS = 48  # at most so many starts share the curve's part of a round


def next_starts(base: Base, samples: Sequence[Sample], budget: float) -> list[Start]:
    """One round, with a start for each sample. It is empty once `budget` tokens are spent."""
    left = budget - spent(samples)
    if not base.steps or left <= 0.02 * budget:
        return []
    costs = cost_by_step(base, samples)
    # The last round aims a little low, since its samples may cost more than expected.
    tokens = budget / ROUNDS if left > 1.5 * budget / ROUNDS else left - 0.01 * budget
    # Samples may run far longer than the base did, so few are bought before their cost is known.
    tokens = min(tokens, (32 + 8 * len(samples)) * costs.mean())
    tokens = min(max(tokens, costs.max()), left)
    counted = tally(base, samples)
    belief = covariance(leading_posterior(base, counted)[0])
    starts = for_forks(base, counted, belief, costs, tokens=tokens, left=left, budget=budget)
    tokens -= sum(costs[start.step] for start in starts)
    shift = (0.5 + len(samples) * 0.618) % 1  # so that every step has its turn as a target
    return sorted(starts + _for_curve(base, belief, costs, tokens, starts, shift), key=_in_order)


def _in_order(start: Start) -> tuple[int, int]:
    return start.step, -1 if start.token is None else start.token


def _for_curve(
    base: Base, belief: Covariance, costs: Floats, tokens: float, planned: list[Start], shift: float
) -> list[Start]:
    """Greedily, the samples that take most from the curve's expected error for each token."""
    # Of the steps that share a node, the last is the cheapest.
    by_item = {item: start for start, item in belief.item_of.items() if start.step < len(costs)}
    by_item.pop(0, None)  # the base's end, which is known
    if not by_item:
        return []
    starts, items = list(by_item.values()), np.array(list(by_item))
    cost = costs[[start.step for start in starts]]
    steps = ((np.arange(_TARGETS) + shift) * len(base.steps) / _TARGETS).astype(int)
    targets = np.array([belief.item_of[Start(step)] for step in steps])
    with_targets = belief.between(items[:, None], targets)
    variance, of_targets = belief.variance[items], belief.variance[targets]
    noise = belief.noise[items]
    learnt = np.zeros((0, len(items)))

    def expect(index: int, count: int) -> None:
        """Condition on so many samples there, whatever their answers will be."""
        nonlocal learnt, variance, of_targets, with_targets
        scale = np.sqrt(max(variance[index], 0) + noise[index] / count)
        column = (belief.between(items[index], items) - learnt[:, index] @ learnt) / scale
        row = with_targets[index] / scale
        learnt = np.vstack([learnt, column])
        variance, of_targets = variance - column**2, of_targets - row**2
        with_targets -= column[:, None] * row

    index_of = {item: index for index, item in enumerate(by_item)}
    for start, count in Counter(planned).most_common(_PICKS):
        if belief.item_of[start]:
            expect(index_of[belief.item_of[start]], count)
    counts = np.ceil(tokens / _PICKS / (cost + OVERHEAD)).clip(1)
    chosen: list[Start] = []
    while (fits := cost <= tokens).any():
        # The error is a standard deviation, so variance counts for less where there is much.
        gain = with_targets**2 @ (of_targets.clip(0) + 1e-4) ** -0.75
        gain /= (counts * variance.clip(0) + noise) * (cost + OVERHEAD)
        best = int(np.argmax(np.where(fits, gain, -1)))
        # What is left over is better kept for the next round than spent on what happens to fit.
        if cost[np.argmax(gain)] > tokens and gain[best] < 0.3 * gain.max() and (chosen or planned):
            break
        count = int(min(counts[best], tokens // cost[best]))
        chosen += [starts[best]] * count
        tokens -= count * cost[best]
        expect(best, count)
    return chosen
