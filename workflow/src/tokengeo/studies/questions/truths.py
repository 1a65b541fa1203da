"""The config's questions with their right answers."""

import re
from dataclasses import dataclass

import pandas as pd

from tokengeo.errors import UserError
from tokengeo.studies.questions.files.records import Record
from tokengeo.studies.questions.positions import line_of_moves
from tokengeo.studies.questions.supply import Supply
from tokengeo.studies.questions.task import QuestionTask

_THOUSANDS_OR_DECIMAL = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
_DECIMAL_COMMA = re.compile(r"\D*(?:\d+|\d{1,3}(?:[.\s]\d{3})+),\d+\D*")


@dataclass(frozen=True)
class Truths:
    """The field with the right answers, and the task whose rule reads it."""

    field: str
    task: QuestionTask


def question_table(supply: Supply, truths: Truths | None, numbers: range) -> pd.DataFrame:
    """These questions, with the columns of `outputs.QUESTIONS`."""
    rows = []
    for number, record in zip(numbers, supply.records(numbers), strict=True):
        question = supply.question(record)
        if truths:
            with supply.naming(record):
                written = _written_truth(supply, truths, record)
                question = truths.task.question(question.prompt, written, question.fen)
        rows.append((number, question.prompt, question.truth, question.fen))
    return pd.DataFrame(rows, columns=["question", "prompt", "truth", "fen"])


def _written_truth(supply: Supply, truths: Truths, record: Record) -> str:
    text, rule = record.text(truths.field), truths.task.rule.name
    if truths.field == supply.play_first:
        if not (replies := line_of_moves(text)[1:]):
            raise UserError(f"Its `{truths.field}` has no second move, to be the truth.")
        return replies[0]
    if rule == "move" and len(line_of_moves(text)) > 1:
        raise UserError(
            f"Its `{truths.field}` is not one move. If it is a line that starts with the "
            f"opponent's move, as in Lichess's puzzles, set questions.play_first: {truths.field}."
        )
    if record.decimal_comma and rule in ("number", "math"):
        if _THOUSANDS_OR_DECIMAL.fullmatch(text):
            raise UserError(
                f"In a file with semicolons, the truth {text!r} may be a decimal or thousands. "
                "Write thousands with no separator, and give a decimal a fourth place."
            )
        if _DECIMAL_COMMA.fullmatch(text) and not re.search(r"[(\[{]", text):
            return re.sub(r"(?<=\d)[.\s](?=\d)", "", text).replace(",", ".")
    return text
