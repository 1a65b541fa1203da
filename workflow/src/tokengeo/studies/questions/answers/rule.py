"""What every answer rule does."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar, Literal

from tokengeo.forks.task import UNMARKED, Cue, Reading
from tokengeo.studies.questions.question import Question

MISSING = Reading("missing")
AMBIGUOUS = Reading("ambiguous")
# What a forced answer is held to: a number, an option's letter, an expression in a box, or nothing.
Form = Literal["number", "letter", "box", "text"]


@dataclass(frozen=True)
class Rule(ABC):
    """Reads answers, each in a canonical form if it has one. The texts hold no thinking."""

    name: str  # as in the config, so that a fingerprint tells the rules apart
    form: ClassVar[Form] = "text"

    @abstractmethod
    def read(self, question: Question, text: str) -> Reading:
        """The final answer of a finished completion."""

    @abstractmethod
    def read_forced(self, question: Question, cue: Cue, text: str) -> str | None:
        """The answer in what was forced after the cue."""

    @abstractmethod
    def read_truth(self, question: Question, cue: Cue, text: str) -> str | None:
        """The answer in a file's field for the truth."""

    def same(self, first: str, second: str) -> bool:
        """Whether two answers that this rule has read are one."""
        return first == second


def sole(answers: Collection[str | None]) -> Reading:
    """The one answer among these. None stands for an answer that cannot be read."""
    if len(set(answers)) > 1:
        return AMBIGUOUS
    answer = next(iter(answers), None)
    return MISSING if answer is None else Reading("parsed", answer)


def unmarked(reading: Reading) -> Reading:
    """The same answer, as one that the text only implies."""
    return reading if reading.answer is None else Reading(UNMARKED, reading.answer)


def may_be_cut_off(cue: Cue, text: str) -> bool:
    """Whether a forced text may have met its limit. A token has at least one character."""
    return len(text) >= cue.max_tokens
