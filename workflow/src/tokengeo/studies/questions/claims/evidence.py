"""All that the claims about questions are tested on."""

from dataclasses import dataclass
from functools import cached_property

from tokengeo.forks.claims.evidence import ForkEvidence
from tokengeo.forks.claims.picture import Picture
from tokengeo.forks.claims.points import Points
from tokengeo.forks.state.evidence import CurveEvidence


@dataclass(frozen=True)
class QuestionEvidence:
    """One model's run, under one charge mode."""

    forks: ForkEvidence  # the swaps, and their flips
    curves: CurveEvidence
    charge_mode: str

    @property
    def has_points(self) -> bool:
        """Whether `points` can be asked for."""
        return self.forks.has_points

    @cached_property
    def points(self) -> Points:
        """A sample of the flips."""
        return self.forks.points(self.charge_mode)

    @cached_property
    def picture(self) -> Picture:
        """Their ears and lines."""
        return Picture(self.points)
