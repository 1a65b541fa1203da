"""What a sample is expected to cost."""

from collections.abc import Sequence

import numpy as np

from tokengeo.forks.curves.base import Base, Sample
from tokengeo.forks.curves.tally import Floats

OVERHEAD = 3  # tokens added in weighing a sample, so that nearly free ones are not bought for ever
_FORCED_ANSWER = 8  # tokens, until samples say otherwise


def spent(samples: Sequence[Sample]) -> int:
    """No sample is free, so that a budget always runs out."""
    return sum(max(sample.tokens, 1) for sample in samples)


def cost_by_step(base: Base, samples: Sequence[Sample]) -> Floats:
    """What is left of the base, and as much more as the samples from near that step took."""
    left: Floats = np.array([base.length - step.place for step in base.steps], float)
    if not samples:
        return left + _FORCED_ANSWER
    steps = np.array([sample.start.step for sample in samples])
    extra = np.array([max(sample.tokens, 1) for sample in samples]) - left[steps]
    knots = np.linspace(0, left.max(), 12)
    nearness = np.exp(-abs(knots[:, None] - left[steps]) / (0.08 * left.max() + 1))
    left += np.interp(left, knots, nearness @ extra / nearness.sum(axis=1))
    return left.clip(1)
