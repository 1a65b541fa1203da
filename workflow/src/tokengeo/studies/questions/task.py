"""Questions as a `Task`."""

import reprlib
from dataclasses import dataclass, replace

import pandas as pd

from tokengeo.errors import UserError
from tokengeo.forks.task import Choices, Cue, Reading
from tokengeo.forks.thinking import without_thinking
from tokengeo.studies.questions.answers.own_rules import AnswerFunction
from tokengeo.studies.questions.answers.rule import Rule
from tokengeo.studies.questions.answers.rules import rule_of
from tokengeo.studies.questions.asking import QuestionAsking
from tokengeo.studies.questions.config import QuestionsConfig
from tokengeo.studies.questions.question import Question
from tokengeo.studies.questions.run_on import new_question_at

__all__ = ["TRANSITIONS", "Question", "QuestionTask", "read_answer"]

TRANSITIONS = RIGHT_TO_WRONG, WRONG_TO_RIGHT, WRONG_TO_WRONG = (
    "right to wrong",
    "wrong to right",
    "wrong to wrong",
)


def read_answer(rule: Rule, question: Question, text: str) -> Reading:
    """The answer of a completion, less its thinking and any new question that it runs on into."""
    return rule.read(question, without_thinking(text[: new_question_at(question.prompt, text)]))


@dataclass(frozen=True)
class QuestionTask:
    """Reads each completion's answer by one rule."""

    cue: Cue
    rule: Rule

    @classmethod
    def of(cls, cue: Cue, rule: str | AnswerFunction) -> "QuestionTask":
        """`rule` is as `questions.answer` in a config, or a function from a text to its answer."""
        return cls(cue, rule_of(rule))

    @classmethod
    def from_config(cls, config: QuestionsConfig) -> "QuestionTask":
        section = config.questions
        return cls.of(Cue(section.cue, section.cue_tokens), section.answer)

    def question(self, prompt: str, truth: object = None, fen: str | None = None) -> Question:
        """A question whose truth is as a person wrote it. Raises if the rule cannot read that."""
        question = Question(prompt, None, fen)
        if truth is None:
            return question
        answer = self.rule.read_truth(question, self.cue, str(truth))
        if answer is None:
            shown = reprlib.repr(str(truth))
            raise UserError(f"The rule `{self.rule.name}` finds no answer in the truth {shown}.")
        return replace(question, truth=answer)

    @property
    def asking(self) -> QuestionAsking:
        """The part that decides what a model generates."""
        return QuestionAsking(self.cue, self.rule.form)

    def problems(self, table: pd.DataFrame) -> dict[int, Question]:
        return self.asking.problems(table)

    def prompt(self, problem: Question) -> str:
        return self.asking.prompt(problem)

    def forcing(self, problem: Question) -> Choices | Cue:
        return self.asking.forcing(problem)

    def read(self, problem: Question, text: str) -> Reading:
        return read_answer(self.rule, problem, text)

    def read_forced(self, problem: Question, stored: str) -> str | None:
        return self.rule.read_forced(problem, self.cue, stored) if stored.strip() else None

    def same(self, problem: Question, first: str, second: str) -> bool:
        return self.rule.same(first, second)

    def is_right(self, problem: Question, answer: str | None) -> bool | None:
        """None if there is no answer, or no truth to set it against."""
        if answer is None or problem.truth is None:
            return None
        return self.same(problem, problem.truth, answer)

    def transition(self, problem: Question, greedy: str | None, branch: str | None) -> str | None:
        """One of `TRANSITIONS`. None unless the answers differ and the question has a truth."""
        if greedy is None or branch is None or self.same(problem, greedy, branch):
            return None
        was_right, is_right = self.is_right(problem, greedy), self.is_right(problem, branch)
        # Under the rule `math`, 5 cm and 5 m differ, and both are the truth 5.
        if problem.truth is None or (was_right and is_right):
            return None
        return RIGHT_TO_WRONG if was_right else WRONG_TO_RIGHT if is_right else WRONG_TO_WRONG
