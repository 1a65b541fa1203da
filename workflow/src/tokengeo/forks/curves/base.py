"""A base completion and its samples, as the estimator of its curve sees them."""

from dataclasses import dataclass
from typing import NamedTuple

from tokengeo.models.backends.protocol import Candidate

Answer = str | None  # None where no answer was read


class Step(NamedTuple):
    """One token of the base, or one sentence.

    Its probabilities are those of sampling, or lower bounds on them. What they leave of 1 goes to
    tokens that are not listed.
    """

    place: int  # the number of tokens before it
    taken: float  # the chance that a sample from just before it follows it
    alternatives: tuple[Candidate, ...] = ()  # other tokens that may be tried; a sentence has none


@dataclass(frozen=True)
class Base:
    """The completion along which a curve is estimated."""

    steps: tuple[Step, ...]
    length: int  # in tokens
    answer: Answer  # its own, at which the curve ends
    by_sentence: bool = False


class Start(NamedTuple):
    """Where a sample begins: just before a step, with one of its alternatives or with any token."""

    step: int  # an index of `Base.steps`
    token: int | None = None


class Sample(NamedTuple):
    """One continuation."""

    start: Start
    answer: Answer
    tokens: int  # what it cost, with its forced answer
