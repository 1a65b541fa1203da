"""Which contrasts are forks, and how large. Only the two sides' samples count, and no prior."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from tokengeo.forks.curves.base import Base, Start
from tokengeo.forks.curves.tally import Flags, Floats, Integers, Tally, contrasted

FALSE_DISCOVERY_RATE = 0.05
LEAST_SIZE = 0.15  # a smaller difference may be real, but 200 fresh samples would not show it
LEAST_MOVED = 0.1  # of all samples, from answer to answer
LEAST_PAIRS = 6  # fewer cannot reach any threshold worth the name
_RARE = 3  # samples of an answer on both sides together
_CAUTIONS = np.array([[0.25], [1.0], [4.0]])  # counts that a bet imagines on both sides


class Size(NamedTuple):
    """A total variation distance, with its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Findings:
    """By contrast, in the order of `contrasted`."""

    pairs: Integers  # answered samples on the side that has fewer
    evidence: Floats  # the log of the wealth that bets on a difference now have
    is_fork: Flags


def sides(base: Base, tally: Tally, other: Start, answered: bool) -> tuple[Integers, Integers]:
    """The samples after the base's step, and after `other`."""
    read = tally.answered if answered else tally.at
    others = read(other)
    if other.step + 1 < len(base.steps):
        return read(Start(other.step + 1)), others
    # Every sample after the last step would be the base itself.
    return np.zeros(0 if answered and base.answer is None else len(others), np.int64), others


def find_forks(base: Base, tally: Tally) -> Findings:
    others = contrasted(base)
    pairs = np.zeros(len(others), np.int64)
    evidence, best = np.zeros((2, len(others)))
    for index, other in enumerate(others):
        if other not in tally.drawn:
            continue
        taken, instead = sides(base, tally, other, answered=True)
        pairs[index] = min(len(taken), len(instead))
        if pairs[index] < LEAST_PAIRS:
            continue
        wealth = log_wealth(taken, instead)
        evidence[index] = wealth[-1]
        moved = _moved(*sides(base, tally, other, answered=False), tally.no_answer)
        if moved >= LEAST_MOVED and distance(taken, instead).value >= LEAST_SIZE:
            best[index] = wealth.max()
    return Findings(pairs, evidence, _discoveries(best))


def find_differences_in_answering(base: Base, tally: Tally) -> Flags:
    others = contrasted(base)
    best = np.zeros(len(others))
    for index, other in enumerate(others):
        both = sides(base, tally, other, answered=False)
        if tally.no_answer >= 0 and min(map(len, both)) >= LEAST_PAIRS:
            best[index] = log_wealth(*(1 * (side == tally.no_answer) for side in both)).max()
    return _discoveries(best)


def evidence_needed(contrasts: int, found: int = 0) -> float:
    """The log of the wealth that confirms one more fork."""
    return float(np.log(max(contrasts, 1) / (FALSE_DISCOVERY_RATE * (found + 1))))


def _discoveries(best: Floats) -> Flags:
    """Benjamini and Hochberg's rule. By Ville's inequality, 1 / the best wealth is a p-value."""
    ranked = np.sort(best)[::-1]
    passes = ranked >= evidence_needed(len(best)) - np.log(np.arange(1, len(best) + 1))
    return best >= float(ranked[passes].min(initial=np.inf))


def log_wealth(first: Integers, second: Integers) -> Floats:
    """The wealth, after each pair of samples, of bets on which side an answer came from.

    With `s(answer)` the chance given to the first side from earlier pairs, a pair `(a, b)` pays
    `4 s(a) (1 - s(b))`. If the sides are alike, that has a mean of `4 m (1 - m) <= 1`, whatever
    `s` is. So the wealth is a supermartingale, and it does not matter why sampling went on.
    """
    count = min(len(first), len(second))
    pairs = np.stack([first[:count], second[:count]])
    # The base's answer against all others needs fewer samples when the others are many.
    bets = [_log_payoffs(pairs), _log_payoffs(np.minimum(pairs, 1))]
    wealth = np.concatenate(bets).cumsum(axis=1)
    return np.logaddexp.reduce(wealth, axis=0) - np.log(len(wealth))  # type: ignore[no-any-return]


def _log_payoffs(pairs: Integers) -> Floats:
    """`[caution, pair]`. Answers that no earlier pair had are bet on as if they were one."""
    count = pairs.shape[1]
    turn = np.arange(count)
    keys = np.sort(pairs * count + turn, axis=1)
    # [side counted, side drawn, pair]: how often that side had this answer in earlier pairs
    earlier = np.stack(
        [
            side.searchsorted(pairs * count + turn) - side.searchsorted(pairs * count)
            for side in keys
        ]
    )
    new = earlier.sum(axis=0) == 0
    earlier = np.where(new, (new.cumsum(axis=1) - new)[:, None], earlier)
    own = np.stack([earlier[0, 0], earlier[1, 1]])[:, None]
    odds = 2 * (own + _CAUTIONS) / (earlier.sum(axis=0)[:, None] + 2 * _CAUTIONS)
    return np.log(odds).sum(axis=0)  # type: ignore[no-any-return]


def _counts(both: Sequence[Integers]) -> list[Floats]:
    answers = max(side.max() for side in both) + 1
    return [np.bincount(side, minlength=answers).astype(float) for side in both]


def _moved(first: Integers, second: Integers, no_answer: int) -> float:
    """The share of all samples that goes from answer to answer, and not to or from no answer."""
    a, b = _counts([first, second])
    change = (a / len(first) - b / len(second))[np.arange(len(a)) != no_answer]
    return float(min(change.clip(0).sum(), (-change).clip(0).sum()))


def distance(first: Integers, second: Integers) -> Size:
    """Between the distributions that two sets of samples come from.

    The distance between the counts is too large, by much if answers are many and rare, and gives
    only the upper end. The value scores each pair of samples by which side the *other* samples
    favour for its answers. That has a mean of 0 for like sides, and never above the true distance.
    """
    n, m = len(first), len(second)
    if min(n, m) < 2:
        return Size(0.0, 0.0, 1.0)

    def margin(hits: float, misses: float, extra: float = 0) -> float:
        """Agresti and Caffo's, for the difference of two proportions."""
        rates = np.array([(hits + 1) / (n + 2), (misses + 1) / (m + 2)])
        return float(special.ndtri(0.975) * np.sqrt(rates * (1 - rates) @ [1 / n, 1 / m] + extra))

    a, b = _counts([first, second])
    more = a / n > b / m
    high = (a / n - b / m)[more].sum() + margin(a[more].sum(), b[more].sum())
    # Rare answers cannot be told apart, but one side may well have more of them.
    rare = a + b <= _RARE
    a, b = (np.append(side[~rare], side[rare].sum()) for side in (a, b))
    p, q = a / n, b / m
    for_first = np.sign((a - 1) * (m - 1) - b * (n - 1)) / 2
    for_second = np.sign((b - 1) * (n - 1) - a * (m - 1)) / 2
    value = float(p * (1 - q) @ for_first + q * (1 - p) @ for_second)
    # Where it is unclear which side an answer favours, that doubles the answer's noise.
    noise = p / n + q / m
    unclear = noise[(p - q) ** 2 < 4 * noise].sum() / 4
    low = value - margin(a.dot(0.5 + for_first), b.dot(0.5 - for_second), unclear)
    return Size(max(value, 0.0), max(low, 0.0), min(float(high), 1.0))
