"""Decide whether two completions of one problem give different answers."""

from dataclasses import dataclass
from typing import Generic

import pandas as pd

from tokengeo.forks.task import UNMARKED, AnswersEarly, Problem, Reading, Task

CUT_OFF = "cut_off"
NOT_COMPARABLE = "none"


@dataclass(frozen=True)
class Answer:
    """What one completion answers by itself, and what it answers when forced."""

    status: str  # the task's, or `cut_off`
    parsed: str | None
    forced: str | None


@dataclass(frozen=True)
class Comparison:
    """Two answers of the same kind or, if there are no such two, whatever each side has."""

    basis: str  # parsed, forced, or none when the two cannot be compared
    first: str | None
    second: str | None
    differs: bool | None


def read_completion(task: Task[Problem], problem: Problem, text: str, finish: str) -> Reading:
    """What a completion answers by itself, however it ended."""
    if finish != "length":
        return task.read(problem, text)
    early = task.read_cut_off(problem, text) if isinstance(task, AnswersEarly) else None
    return early or Reading(CUT_OFF)


def noise_checks(answers: pd.DataFrame) -> pd.DataFrame:
    """The rows of a table of answers whose noise check was made and could be compared."""
    checked = answers[answers["noise_checked"].astype(bool)]
    return checked.dropna(subset="noise_changed").astype({"noise_changed": bool})


@dataclass(frozen=True)
class Grader(Generic[Problem]):
    """Reads and compares the completions of one problem."""

    task: Task[Problem]
    problem: Problem
    use_forced: bool

    def answer(self, text: str, finish: str, forced: str) -> Answer:
        """From a completion's stored columns."""
        reading = read_completion(self.task, self.problem, text, finish)
        own = None if self.use_forced and reading.status == UNMARKED else reading.answer
        return Answer(reading.status, own, self.task.read_forced(self.problem, forced))

    def agrees_when_forced(self, answer: Answer) -> bool | None:
        """Whether forcing gives the completion's own answer; None if it has none of its own."""
        if answer.parsed is None:
            return None
        return answer.forced is not None and self.task.same(
            self.problem, answer.parsed, answer.forced
        )

    def compare(self, first: Answer, second: Answer) -> Comparison:
        """Like with like: two parsed answers if both exist, else two forced ones."""
        if first.parsed is not None and second.parsed is not None:
            return self._on("parsed", first.parsed, second.parsed)
        if self.use_forced and first.forced is not None and second.forced is not None:
            return self._on("forced", first.forced, second.forced)
        return Comparison(NOT_COMPARABLE, self.either(first), self.either(second), None)

    def either(self, answer: Answer) -> str | None:
        """Its own answer or, if it has none and that is allowed, its forced one."""
        return answer.forced if answer.parsed is None and self.use_forced else answer.parsed

    def _on(self, basis: str, first: str, second: str) -> Comparison:
        return Comparison(basis, first, second, not self.task.same(self.problem, first, second))
