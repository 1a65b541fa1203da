"""What the swap search must be told about a kind of question."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, runtime_checkable

import pandas as pd

Problem = TypeVar("Problem")
# The status of an answer that a text implies and does not mark. It counts only if none is forced.
UNMARKED = "unmarked"


@dataclass(frozen=True)
class Choices:
    """Force one of a finite set of answers: the model decodes greedily among these texts."""

    texts: Mapping[str, str]  # what to append to a completion, by the name to store for it


@dataclass(frozen=True)
class Cue:
    """Force an open answer: append `text`, and store what the model writes next."""

    text: str
    max_tokens: int


@dataclass(frozen=True)
class NumberCue(Cue):
    """Force a number: after the cue, the model may write only one, or a sum that ends in one."""


@dataclass(frozen=True)
class Reading:
    """The answer that a text gives, if any."""

    status: str  # `parsed`, `UNMARKED`, or a word for why there is no answer, such as `missing`
    answer: str | None = None


class Asking(Protocol[Problem]):
    """The part of a task that decides what a model generates.

    It is a frozen dataclass of its settings, which become part of its stages' fingerprints.
    """

    def problems(self, table: pd.DataFrame) -> Mapping[int, Problem]:
        """The problems in a shard of the study's table, by their number."""

    def prompt(self, problem: Problem) -> str:
        """What the model is asked, before any chat template."""

    def forcing(self, problem: Problem) -> Choices | Cue:
        """How to get an answer from a completion that gives none."""


class Task(Asking[Problem], Protocol[Problem]):
    """Gives the core its problems as text, and reads, forces and compares answers."""

    def read(self, problem: Problem, text: str) -> Reading:
        """The final answer of a finished completion."""

    def read_forced(self, problem: Problem, stored: str) -> str | None:
        """The answer in what forcing stored: the name of a choice, or the text after a cue."""

    def same(self, problem: Problem, first: str, second: str) -> bool:
        """Whether two answers are one, as `1,200` and `1200.0` may be."""


@runtime_checkable
class AnswersEarly(Protocol):
    """A task whose answer may come before a completion ends. In others, a cut-off one has none."""

    def read_cut_off(self, problem: Any, text: str) -> Reading | None:
        """The answer of a completion that hit the length limit, if no later text could alter it."""


@runtime_checkable
class HasTruths(Protocol):
    """A task whose problems may have a right answer."""

    def is_right(self, problem: Any, answer: str | None) -> bool | None:
        """None if there is no answer, or no truth to set it against."""


@runtime_checkable
class RunsOn(Protocol):
    """An asking whose completions may run on into a new question. They are ended before it."""

    def new_question_at(self, problem: Any, text: str) -> int | None:
        """The place of its first character, if the text has one."""


AnyAsking = Asking[Any]
AnyTask = Task[Any]
