"""One model's answer curves and forks in numbers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class CurveCounts:
    """A fork is a step here, however many of its alternatives are confirmed."""

    curves: int
    with_a_fork: int
    forks: int
    median_size: float | None  # of each fork's largest alternative
    detectable_size: float | None  # the median; None if half of the curves could confirm no size
    only_in_answering: int  # steps that are no fork, but change how often an answer is read
    answered: int  # bases with an answer, which alone can settle
    settled_from_the_start: int
    settled_quartiles: list[float] | None  # of the others, as shares of their lengths
    samples: int
    tokens: int

    @staticmethod
    def of(settled: pd.DataFrame, alternatives: pd.DataFrame, problem: str) -> "CurveCounts":
        """`problem` names the key column."""
        forks = alternatives[alternatives["fork"]]
        sizes = forks.groupby([problem, "step"])["size"].max()
        answered = settled.dropna(subset="step")
        later = answered[answered["step"] > 0]
        shares = (later["step"] / later["length"]).quantile([0.25, 0.5, 0.75])
        return CurveCounts(
            curves=len(settled),
            with_a_fork=forks[problem].nunique(),
            forks=len(sizes),
            median_size=_finite(sizes.median()),
            detectable_size=_finite(settled["detectable_size"].fillna(np.inf).median()),
            only_in_answering=len(only_in_answering(alternatives, problem)),
            answered=len(answered),
            settled_from_the_start=len(answered) - len(later),
            settled_quartiles=shares.tolist() if len(later) else None,
            samples=int(settled["samples"].sum()),
            tokens=int(settled["tokens"].sum()),
        )


def only_in_answering(alternatives: pd.DataFrame, problem: str) -> pd.DataFrame:
    """The problem and step of each place that is no fork, but where one side answers less often."""
    flags = alternatives.groupby([problem, "step"])[["fork", "differs_in_answering"]].any()
    return flags[flags["differs_in_answering"] & ~flags["fork"]].index.to_frame(index=False)


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
