"""Where the next samples are spent."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tokengeo.forks.curves.base import Base, Sample, Start
from tokengeo.forks.curves.confirmation import evidence_needed, find_forks
from tokengeo.forks.curves.costs import cost_by_step, spent
from tokengeo.forks.curves.covariance import Covariance, covariance
from tokengeo.forks.curves.posterior import leading_posterior
from tokengeo.forks.curves.tally import Floats, Tally, contrasted, tally

ROUNDS = 10
_TARGETS = 48  # steps at which the curve's error is reckoned
_PICKS = 48  # at most so many starts share the curve's part of a round
_OVERHEAD = 8  # tokens that any sample is worth, so that nearly free ones are not bought for ever
_PROMISING = 0.08  # the expected squared size from which both sides of a contrast are sampled
POWER = 0.5


def next_starts(base: Base, samples: Sequence[Sample], budget: float) -> list[Start]:
    """One round, with a start for each sample. It is empty once `budget` tokens are spent."""
    left = budget - spent(samples)
    if not base.steps or left <= 0.02 * budget:
        return []
    costs = cost_by_step(base, samples)
    tokens = budget / ROUNDS if left > 1.5 * budget / ROUNDS else left - 0.01 * budget
    # Samples may run far longer than the base did, so few are bought before their cost is known.
    tokens = min(tokens, (32 + 8 * len(samples)) * costs.mean())
    tokens = min(max(tokens, costs.max()), left)
    counted = tally(base, samples)
    belief = covariance(leading_posterior(base, counted)[0])
    share = fork_share(budget / base.length)
    starts = _for_forks(base, counted, belief, costs, tokens, share, left)
    tokens -= sum(costs[start.step] for start in starts)
    return sorted(starts + _for_curve(base, belief, costs, tokens, starts), key=_in_order)


def _in_order(start: Start) -> tuple[int, int]:
    return start.step, -1 if start.token is None else start.token


def fork_share(multiple: float) -> float:
    """The part of a round that looks for forks, given the budget as a multiple of the length."""
    return float(np.interp(multiple, [50, 200], [0, 0.6]))


def _for_forks(
    base: Base,
    counted: Tally,
    belief: Covariance,
    costs: Floats,
    tokens: float,
    share: float,
    left: float,
) -> list[Start]:
    """Samples that confirm promising contrasts, then samples that look for more of them."""
    others = contrasted(base)
    if not others:
        return []
    found = find_forks(base, counted)
    other = np.array([belief.item_of[start] for start in others])
    taken = np.array([belief.item_of[Start(start.step + 1)] for start in others])
    squared = ((belief.mean[other] - belief.mean[taken]) ** 2).sum(axis=1)
    unsure = belief.variance[other] + belief.variance[taken] - 2 * belief.between(other, taken)
    promise = (squared + unsure) / min(belief.mean.shape[1], 2)
    cost = costs[[start.step for start in others]]
    # A fork of size s gains about s² of log wealth a pair, and one of size 1 gains log 4.
    missing = evidence_needed(len(others), int(found.is_fork.sum())) - found.evidence
    needed = (missing.clip(0) + 1.5) / np.maximum(promise + 0.4 * promise**2, 0.03)
    worth = np.where(found.is_fork, 0, promise / (cost + _OVERHEAD))

    bought: Counter[Start] = Counter()
    room = tokens * min(share + 0.3, 0.9) if share else 0
    affordable = 2 * needed * cost <= left * min(2 * share, 0.9)
    promising = (promise >= _PROMISING) & (worth > 0)
    for index in np.argsort(-worth / needed, kind="stable"):
        if not (promising[index] and affordable[index]):
            continue
        pairs = found.pairs[index]
        more = min(needed[index], pairs + 8, room / (2 * cost[index]))
        for start in (others[index], Start(others[index].step + 1)):
            if start.step < len(base.steps):
                answered = len(counted.answered(start))
                answering = (answered + 1) / (len(counted.at(start)) + 1)
                count = min((pairs + more - answered) / answering, 2 * more) - bought[start]
                count = int(max(0, min(np.ceil(count), room / costs[start.step])))
                bought[start] += count
                room -= count * costs[start.step]

    room = min(room, tokens * share)
    drawn = np.array([len(counted.at(start)) + bought[start] for start in others])
    if base.by_sentence:
        worth = np.maximum(worth, np.append(0, worth[:-1]))  # a start is a side of two contrasts
    worth = np.where(promising, 0, worth)
    # Each further sample is less likely to be the one that shows a fork.
    further = np.arange(int(4 + 4 * room / cost.sum()))
    value = worth[:, None] / (1 + drawn[:, None] / 16 + further / 2) ** 2
    ranked = np.argsort(-value, axis=None, kind="stable")[: np.count_nonzero(value)] // len(further)
    bought.update(others[index] for index in ranked[cost[ranked].cumsum() <= room])
    return list(bought.elements())


def _for_curve(
    base: Base, belief: Covariance, costs: Floats, tokens: float, planned: list[Start]
) -> list[Start]:
    """Greedily, the samples that take most from the curve's expected error for each token."""
    # Of the steps that share a node, the last is the cheapest.
    by_item = {item: start for start, item in belief.item_of.items() if start.step < len(costs)}
    starts, items = list(by_item.values()), np.array(list(by_item))
    cost = costs[[start.step for start in starts]]
    steps = ((np.arange(_TARGETS) + 0.5) * len(base.steps) / _TARGETS).astype(int)
    if tokens > 4 * costs.sum():
        steps = np.arange(len(base.steps))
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
        expect(index_of[belief.item_of[start]], count)
    counts = np.ceil(tokens / _PICKS / (cost + _OVERHEAD)).clip(1)
    chosen: list[Start] = []
    while (fits := cost <= tokens).any():
        # The error is a standard deviation, so variance counts for less where there is much.
        gain = with_targets**2 @ (of_targets.clip(0) + 1e-4) ** -POWER
        gain /= (counts * variance.clip(0) + noise) * (cost + _OVERHEAD)
        best = int(np.argmax(np.where(fits, gain, -1)))
        if cost[np.argmax(gain)] > tokens and gain[best] < 0.3 * gain.max() and (chosen or planned):
            break
        count = int(min(counts[best], tokens // cost[best]))
        chosen += [starts[best]] * count
        tokens -= count * cost[best]
        expect(best, count)
    return chosen
