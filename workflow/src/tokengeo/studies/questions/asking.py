"""How a model is asked a question. Of the answer rule, only the form of its answers counts here."""

from dataclasses import dataclass, replace

import pandas as pd

from tokengeo.forks.task import Choices, Cue, NumberCue
from tokengeo.studies.questions.answers.options import options_of
from tokengeo.studies.questions.answers.rule import Form
from tokengeo.studies.questions.answers.rules import NAMED
from tokengeo.studies.questions.config import QuestionsConfig
from tokengeo.studies.questions.question import Question
from tokengeo.studies.questions.run_on import new_question_at

BOX = "\\boxed{"


@dataclass(frozen=True)
class QuestionAsking:
    """An `Asking` of questions."""

    cue: Cue
    form: Form  # of a forced answer
    # Raise it when completions end or are forced otherwise. Chess shares the stages' versions.
    revision: int = 1

    @classmethod
    def from_config(cls, config: QuestionsConfig) -> "QuestionAsking":
        section = config.questions
        form = NAMED[section.answer].form if section.answer in NAMED else "text"
        return cls(Cue(section.cue, section.cue_tokens), form)

    def problems(self, table: pd.DataFrame) -> dict[int, Question]:
        """`truth`, `fen` and `options` may be null or absent."""
        rows = table.reindex(columns=["question", "prompt", "truth", "fen", "options"])
        rows = rows.astype(object).where(rows.notna(), None)
        return {
            number: Question(prompt, truth, fen, () if options is None else tuple(options))
            for number, prompt, truth, fen, options in rows.itertuples(index=False)
        }

    def prompt(self, problem: Question) -> str:
        return problem.prompt

    def forcing(self, problem: Question) -> Choices | Cue:
        text = self.cue.text
        spaced = text if text[-1] in " \n([{*$" else f"{text} "
        if self.form == "number":
            return NumberCue(text, self.cue.max_tokens)
        if self.form == "letter" and (options := options_of(problem)):
            return Choices({letter: spaced + letter for letter in options})
        if self.form == "box" and not text.endswith(BOX):
            return replace(self.cue, text=f"{spaced.removesuffix('$')}${BOX}")
        return self.cue

    def new_question_at(self, problem: Question, text: str) -> int | None:
        return new_question_at(problem.prompt, text)
