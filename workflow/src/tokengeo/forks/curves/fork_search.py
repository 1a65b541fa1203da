"""The samples that look for forks and confirm them, and how small a fork they would find."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tokengeo.forks.curves.base import Base, Sample, Start
from tokengeo.forks.curves.confirmation import evidence_needed, find_forks
from tokengeo.forks.curves.costs import OVERHEAD, cost_by_step, spent
from tokengeo.forks.curves.covariance import Covariance
from tokengeo.forks.curves.tally import Floats, Tally, contrasted

_PROMISING = 0.08  # the expected squared size from which both sides of a contrast are sampled
_SMALLEST_SOUGHT = 0.3


def search_share(multiple: float) -> float:
    """The part of a round that looks for forks, given the budget as a multiple of the length.

    A small budget could confirm few of the forks that it found, so it serves the curve.
    """
    return float(np.interp(multiple, [50, 200, 400], [0, 0.7, 0.8]))


def for_forks(
    base: Base,
    counted: Tally,
    belief: Covariance,
    costs: Floats,
    *,
    tokens: float,
    left: float,
    budget: float,
) -> list[Start]:
    """Of a round of `tokens`: samples that confirm promising contrasts, then some to find more."""
    others = contrasted(base)
    if not others:
        return []
    multiple = budget / base.length
    share = search_share(multiple)
    found = find_forks(base, counted)
    cost = costs[[start.step for start in others]]
    promise = np.where(found.is_fork, 0, _squared_sizes(others, belief))
    worth = promise / (cost + OVERHEAD)
    # A fork of size s gains about s² of log wealth a pair, and one of size 1 gains log 4.
    missing = evidence_needed(len(others), int(found.is_fork.sum())) - found.evidence
    pairs_needed = (missing.clip(0) + 1.5) / np.maximum(promise + 0.4 * promise**2, 0.15)
    affordable = 2 * pairs_needed * cost <= left * min(0.15 + 2 * share, 1.5)
    # Lesser suspects are followed up on a large budget, and when it is too late for new ones.
    leniency = min(1, (200 / multiple) ** 0.5, 0.15 + 1.5 * left / budget if share > 0.3 else 1)
    promising = promise >= _PROMISING * leniency

    bought: Counter[Start] = Counter()
    room = tokens * min(share + 0.4, 0.95)
    suspects = np.flatnonzero(promising & affordable)
    for index in suspects[np.argsort(-(worth / pairs_needed)[suspects], kind="stable")]:
        pairs = found.pairs[index]
        more = min(max(pairs_needed[index], pairs / 2), pairs + 8, room / (2 * cost[index]))
        for start in (others[index], Start(others[index].step + 1)):
            if start.step < len(base.steps):
                answered = len(counted.answered(start))
                answering = (answered + 1) / (len(counted.at(start)) + 1)
                wanted = min((pairs + more - answered) / answering, 2 * more) - bought[start]
                count = int(max(0, min(np.ceil(wanted), room / costs[start.step])))
                bought[start] += count
                room -= count * costs[start.step]

    room = min(room, tokens * share)
    if base.by_sentence:  # a start is also the taken side of the sentence before
        worth = np.maximum(worth, np.append(0, worth[:-1]))
    worth = np.where(promising, 0, worth)
    drawn = np.array([len(counted.at(start)) + bought[start] for start in others])
    # Each further sample is less likely to be the one that shows a fork.
    further = np.arange(int(4 + 4 * room / cost.sum()))
    value = worth[:, None] / (1 + drawn[:, None] / 16 + further / 2) ** 2
    ranked = np.argsort(-value, axis=None, kind="stable")[: np.count_nonzero(value)] // len(further)
    bought.update(others[index] for index in ranked[cost[ranked].cumsum() <= room])
    return list(bought.elements())


def _squared_sizes(others: list[Start], belief: Covariance) -> Floats:
    """As the posterior expects them. What goes to or from no answer makes no fork."""
    other = np.array([belief.item_of[start] for start in others])
    taken = np.array([belief.item_of[Start(start.step + 1)] for start in others])
    change = belief.mean[other] - belief.mean[taken]
    unsure = belief.variance[other] + belief.variance[taken] - 2 * belief.between(other, taken)
    # Answers are followed apart, so one large loss shows sooner than the many gains that match it.
    shift = np.maximum(change.clip(0).sum(axis=1), (-change).clip(0).sum(axis=1))
    moved = shift - abs(change[:, ~belief.answers]).sum(axis=1)
    return moved**2 + unsure.clip(0) / min(len(belief.answers), 2)  # type: ignore[no-any-return]


def detectable_size(base: Base, samples: Sequence[Sample], counted: Tally) -> float | None:
    """The size that this search confirms 4 times in 5. Its constants come from planted forks."""
    others = contrasted(base)
    if not others:
        return None
    looks = np.median([len(counted.answered(other)) for other in others])
    share = search_share(spent(samples) / base.length)
    if not looks or not share:
        return None
    answering = np.mean([sample.answer is not None for sample in samples])
    cost = np.median(cost_by_step(base, samples)[[other.step for other in others]])
    pairs = answering * share * spent(samples) / (2 * cost)
    # A fork must first stand out in the samples that every contrast gets, and then be confirmed.
    gain = 2.5 / looks + (evidence_needed(len(others)) + 6) / pairs
    return max(float(np.sqrt(-np.expm1(-gain))), _SMALLEST_SOUGHT) if gain < 1.6 else None
