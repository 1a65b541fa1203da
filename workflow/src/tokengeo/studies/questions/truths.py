"""The right answer of a question, from its record."""

import re
from dataclasses import dataclass
from string import ascii_uppercase

from tokengeo.errors import UserError
from tokengeo.studies.questions.files.records import Record
from tokengeo.studies.questions.messages import split_messages
from tokengeo.studies.questions.options import Option, scores_in
from tokengeo.studies.questions.positions import line_of_moves
from tokengeo.studies.questions.right_option import best_scored, named_option
from tokengeo.studies.questions.source_config import TruthForm
from tokengeo.studies.questions.supply import Prompt, Supply
from tokengeo.studies.questions.task import QuestionTask

_THOUSANDS_OR_DECIMAL = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
_DECIMAL_COMMA = re.compile(
    r"\D*(?:(?:\d+|\d{1,3}(?:[.\s]\d{3})+),\d+|[1-9]\d{0,2}(?:\.\d{3})+)\D*"
)
# As MATH writes a unit, and several answers.
_UNIT = re.compile(r"(?<=[\d}]) ?\\(?:mbox|text)\{ [a-z ]+\}(?:\^\d)?$")
_BETWEEN_FORMULAS = re.compile(r"\$ ?, ?\$")


@dataclass(frozen=True)
class Truths:
    """Where the right answers are and how they are written, and the task whose rule reads them."""

    field: str | None
    form: TruthForm | None
    decimal_comma: bool | None
    task: QuestionTask

    def given(self, supply: Supply, record: Record, options: list[Option]) -> Option | str | None:
        """The option that the record marks as right, or else its truth as written."""
        field, holders = (self.field or "").casefold(), [f.casefold() for f in supply.options or ()]
        if options and options[0].score is not None and field in ("", *holders):
            return best_scored(options, {option.place: option.score or 0 for option in options})
        if self.field is None:
            return None
        if len(holders) > 1 and field in holders:  # a column of right answers, as GPQA has
            record.text(self.field)  # raises if it is blank, and so is no option
            return next(option for option in options if option.place == holders.index(field))
        if options and len(scores := scores_in(record, self.field)) > 1:
            return best_scored(options, dict(enumerate(scores)))
        if self.field == supply.messages:
            return split_messages(record, self.field)[1]
        if self.field == supply.play_first:
            if not (replies := line_of_moves(record.text(self.field))[1:]):
                raise UserError(f"Its `{self.field}` has no second move, to be the truth.")
            return replies[0]
        return record.text(self.field)

    def read(self, given: Option | str, record: Record, prompt: Prompt) -> str | None:
        """The truth as its rule stores answers. Raises if it cannot be read."""
        rule = self.task.rule.name
        if isinstance(given, str) and prompt.options:
            given = named_option(given, prompt.options, self.form)
        if isinstance(given, Option):
            letter = ascii_uppercase[prompt.options.index(given)]
            if rule == "choice":
                return letter
            given = given.text if rule in ("number", "math", "move") else letter
        if rule == "move" and len(line_of_moves(given)) > 1:
            raise UserError(
                f"Its `{self.field}` is not one move. If it is a line that starts with the "
                f"opponent's move, as in Lichess's puzzles, set questions.play_first: {self.field}."
            )
        if rule in ("number", "math"):
            given = self._with_decimal_point(given, record)
        if rule == "math":
            given = _BETWEEN_FORMULAS.sub(", ", _UNIT.sub("", given.strip()))
        return self.task.question(prompt.text, given, prompt.fen).truth

    def _with_decimal_point(self, text: str, record: Record) -> str:
        if not (record.decimal_comma if self.decimal_comma is None else self.decimal_comma):
            if re.fullmatch(r"-?\d+,\d\d?", text) and self.task.rule.name == "number":
                raise UserError(f"If the truth {text!r} is a decimal, set questions.decimal_comma.")
            return text
        if self.decimal_comma is None and _THOUSANDS_OR_DECIMAL.fullmatch(text):
            raise UserError(
                f"In a file with semicolons, the truth {text!r} may be a decimal or thousands. "
                "Set questions.decimal_comma."
            )
        if _DECIMAL_COMMA.fullmatch(text) and not re.search(r"[(\[{]", text):
            return re.sub(r"(?<=\d)[.\s](?=\d)", "", text).replace(",", ".")
        return text
