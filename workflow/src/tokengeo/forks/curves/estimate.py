"""The curve and the forks that samples show."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokengeo.forks.curves.base import Answer, Base, Sample, Start

Floats = NDArray[np.float64]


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
    raise NotImplementedError
