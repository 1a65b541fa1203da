"""How well a flip of the greedy answer screens for confirmed forks, and the tokens it saves.

`swaps` has a row for every swap of the sampled shards: `problem`, `step`, `flagged`, `sampled`,
`confirmed`, and the tokens sampled after either token, `greedy_tokens` and `branch_tokens`.
Those are NaN where that token was not continued. `flagged` is null where the greedy answers could
not be compared: such a swap costs tokens, but counts in neither the precision nor the recall.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tokengeo.forks.sampling.draws import Shares

Floats = NDArray[np.float64]
RESAMPLES = 2000


@dataclass(frozen=True)
class Share:
    """An estimate. It has no interval if it rests on one problem."""

    value: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Counts:
    """Of the flagged swaps, or of the others."""

    swaps: int
    sampled: int
    confirmed: int


@dataclass(frozen=True)
class Tokens:
    """Tokens generated, without forced answers. None where no sample allows an estimate."""

    sampled: int  # by this run's second stage
    screen: int  # the greedy completions and their branches
    with_screen: int | None  # those, and sampling every flagged swap
    without_screen: int | None  # the greedy completions, and sampling every swap
    saved: int | None  # negative if the screen cost more than it spared
    saved_share: float | None


@dataclass(frozen=True)
class Screen:
    """The record of one model."""

    flagged: Counts
    unflagged: Counts
    precision: Share | None  # of the flagged swaps, those confirmed
    recall: Share | None  # of the confirmed swaps, those flagged
    tokens: Tokens


@dataclass(frozen=True)
class _Stratum:
    """The flagged swaps or the others, counted per problem."""

    swaps: NDArray[Any]
    sampled: NDArray[Any]
    confirmed: NDArray[Any]

    @classmethod
    def of(cls, swaps: pd.DataFrame, flagged: bool) -> "_Stratum":
        codes, problems = pd.factorize(swaps["problem"])
        own = swaps["flagged"].to_numpy(bool) == flagged
        kinds = own, own & swaps["sampled"].to_numpy(bool), own & swaps["confirmed"].to_numpy(bool)
        return cls(*(np.bincount(codes[kind], minlength=len(problems)) for kind in kinds))

    @property
    def counts(self) -> Counts:
        return Counts(int(self.swaps.sum()), int(self.sampled.sum()), int(self.confirmed.sum()))

    @property
    def forks(self) -> float:
        """How many would be confirmed if all were sampled. NaN if none was."""
        counts = self.counts
        if not counts.sampled:
            return np.nan if counts.swaps else 0.0
        return counts.swaps * counts.confirmed / counts.sampled

    def resampled_rates(self, weights: Floats, rng: np.random.Generator) -> Floats:
        """The share confirmed, under each row of weights on the problems.

        Half a problem of either outcome is added, as in Jeffreys' interval: no fork among thirty
        sampled swaps does not prove that the three hundred they stand for have none.
        """
        problems = np.count_nonzero(self.sampled)
        if problems < 2:
            return np.full(len(weights), np.nan if self.swaps.any() else 0.0)
        hits, misses = rng.gamma(0.5, self.sampled.sum() / problems, (2, len(weights)))
        rates = (weights @ self.confirmed + hits) / (weights @ self.sampled + hits + misses)
        return np.asarray(rates)


def assess(
    swaps: pd.DataFrame,
    shares: Shares,
    *,
    greedy_tokens: int,
    branch_tokens: int,
    rng: np.random.Generator,
) -> Screen:
    """The two counts of tokens are those of the search, on the same problems as `swaps`."""
    compared = swaps.dropna(subset="flagged")
    flagged, unflagged = _Stratum.of(compared, True), _Stratum.of(compared, False)
    precisions, recalls = [], []
    for _ in range(RESAMPLES // 100):  # in parts, since there may be very many problems
        # The Bayesian bootstrap of whole problems, which never leaves a stratum empty.
        weights = rng.exponential(size=(100, len(flagged.swaps)))
        precisions.append(flagged.resampled_rates(weights, rng))
        found = weights @ flagged.swaps * precisions[-1]
        missed = weights @ unflagged.swaps * unflagged.resampled_rates(weights, rng)
        with np.errstate(invalid="ignore"):
            recalls.append(found / (found + missed))
    return Screen(
        flagged=flagged.counts,
        unflagged=unflagged.counts,
        precision=_share(flagged.forks, flagged.counts.swaps, np.concatenate(precisions)),
        recall=_share(flagged.forks, flagged.forks + unflagged.forks, np.concatenate(recalls)),
        tokens=_tokens(swaps, shares, greedy_tokens, branch_tokens),
    )


def _share(part: float, whole: float, resampled: Floats) -> Share | None:
    if np.isnan(part + whole) or not whole:
        return None
    value = part / whole
    if np.isnan(resampled).any():
        return Share(value, None)
    low, high = np.quantile(resampled, [0.025, 0.975]).tolist()
    return Share(value, (min(low, value), max(high, value)))


def _tokens(swaps: pd.DataFrame, shares: Shares, greedy_tokens: int, branch_tokens: int) -> Tokens:
    swaps = swaps.assign(flagged=swaps["flagged"].to_numpy(bool, na_value=False))
    # The ranks of a step share its greedy side, which is sampled unless each is passed over.
    passed_over = 1 - np.where(swaps["flagged"], shares.flagged, shares.unflagged)
    steps = (
        swaps.assign(passed_over=passed_over)
        .groupby(["problem", "step"])
        .agg({"flagged": "any", "greedy_tokens": "first", "passed_over": "prod"})
    )

    def to_sample_all(flagged: bool) -> float:
        own_steps = steps[steps["flagged"] == flagged]
        after_swap = swaps.loc[swaps["flagged"] == flagged, "branch_tokens"]
        after_greedy = _total(own_steps["greedy_tokens"], 1 - own_steps["passed_over"].to_numpy())
        return after_greedy + _total(after_swap, np.ones(len(after_swap)))

    screen = greedy_tokens + branch_tokens
    with_screen = screen + to_sample_all(flagged=True)
    without_screen = greedy_tokens + to_sample_all(flagged=True) + to_sample_all(flagged=False)
    saved = without_screen - with_screen
    return Tokens(
        sampled=int(steps["greedy_tokens"].sum() + swaps["branch_tokens"].sum()),
        screen=screen,
        with_screen=_whole(with_screen),
        without_screen=_whole(without_screen),
        saved=_whole(saved),
        saved_share=None if np.isnan(saved) else saved / without_screen,
    )


def _total(tokens: "pd.Series[float]", chances: Floats) -> float:
    """The sum over all rows, from those that were sampled with these relative chances."""
    is_known = tokens.notna().to_numpy()
    if not is_known.any():
        return np.nan if len(tokens) else 0.0
    return len(tokens) * float(np.average(tokens[is_known], weights=1 / chances[is_known]))


def _whole(tokens: float) -> int | None:
    return None if np.isnan(tokens) else round(tokens)
