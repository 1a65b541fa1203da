"""Where the next samples are spent."""

from collections.abc import Sequence

from tokengeo.forks.curves.base import Base, Sample, Start


def next_starts(base: Base, samples: Sequence[Sample], budget: float) -> list[Start]:
    """One round, with a start for each sample. It is empty once `budget` tokens are spent."""
    raise NotImplementedError
