"""The samples of a base, sorted by where they began."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tokengeo.forks.curves.base import Answer, Base, Sample, Start

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]


@dataclass(frozen=True)
class Tally:
    """Answers are numbered as they first came, from the base's own, so spelling never matters."""

    answers: list[Answer]
    drawn: dict[Start, Integers]  # in the order of drawing
    totals: Floats  # by answer

    def at(self, start: Start) -> Integers:
        return self.drawn.get(start, np.zeros(0, np.int64))

    def answered(self, start: Start) -> Integers:
        """The samples from `start` in which an answer was read."""
        drawn = self.at(start)
        return drawn[drawn != self.no_answer] if len(drawn) else drawn

    def counts(self, start: Start) -> Floats:
        return np.bincount(self.at(start), minlength=len(self.answers)).astype(float)

    @property
    def no_answer(self) -> int:
        """The number of None, or -1."""
        return self.answers.index(None) if None in self.answers else -1


def tally(base: Base, samples: Sequence[Sample]) -> Tally:
    numbers = {base.answer: 0}
    drawn = defaultdict(list)
    for start, answer, _ in samples:
        drawn[start].append(numbers.setdefault(answer, len(numbers)))
    for step, token in drawn:
        if not 0 <= step < len(base.steps):
            raise ValueError(f"A sample starts at step {step} of a base of {len(base.steps)} steps")
        if token is not None and token not in dict(base.steps[step].alternatives):
            raise ValueError(f"A sample starts with token {token}, which step {step} does not list")
    totals = np.bincount([numbers[sample.answer] for sample in samples], minlength=len(numbers))
    arrays = {start: np.array(answers, np.int64) for start, answers in drawn.items()}
    return Tally(list(numbers), arrays, totals.astype(float))


def contrasted(base: Base) -> list[Start]:
    """Every start that is compared with the base's own side of its step."""
    if base.by_sentence:
        return [Start(index) for index in range(len(base.steps))]
    return [
        Start(index, alternative.token)
        for index, step in enumerate(base.steps)
        for alternative in step.alternatives
    ]
