"""The config's questions with their truths, as the rows of `outputs.QUESTIONS`."""

from dataclasses import dataclass, field

from tokengeo.errors import UserError
from tokengeo.studies.questions.options import Option
from tokengeo.studies.questions.right_option import check_form
from tokengeo.studies.questions.supply import Supply
from tokengeo.studies.questions.truths import Truths

ROWS_NAMED = 50


@dataclass(frozen=True)
class QuestionTable:
    """A row whose truth cannot be read has none."""

    file: str
    truths: Truths
    rows: list[dict[str, object]] = field(default_factory=list)
    unread: dict[str, str] = field(default_factory=dict)  # why, by the row's place in the file
    choices: list[tuple[str, list[Option]]] = field(default_factory=list)  # truths as written

    @classmethod
    def of(cls, supply: Supply, truths: Truths, numbers: range) -> "QuestionTable":
        """Raises if a prompt cannot be made."""
        table = cls(supply.file, truths)
        for number, record in zip(numbers, supply.records(numbers), strict=True):
            prompt, truth = supply.prompt_of(number, record), None
            try:
                given = truths.given(supply, record, prompt.options)
                if isinstance(given, str) and prompt.options:
                    table.choices.append((given, prompt.options))
                truth = None if given is None else truths.read(given, record, prompt)
            except UserError as error:
                table.unread[record.place] = str(error)
            table.rows.append(prompt.row() | {"truth": truth, "fen": prompt.fen})
        return table

    def note(self) -> str:
        """How many truths cannot be read, and which."""
        places = list(self.unread)
        more = f" and {len(places) - ROWS_NAMED:,} more" if len(places) > ROWS_NAMED else ""
        return (
            f"{self.file}: {len(places):,} of {len(self.rows):,} questions will be asked without a "
            f"truth, since it cannot be read: {', '.join(places[:ROWS_NAMED])}{more}. "
            f"{places[0].capitalize()}: {self.unread[places[0]]}"
        )

    def check_truths(self) -> None:
        """Raise if most cannot be read, or if it is unclear how they name their options."""
        try:
            check_form(self.choices, self.truths.form)
        except UserError as error:
            raise UserError(f"{self.file}: {error}") from error
        if 2 * len(self.unread) > len(self.rows):
            place, why = next(iter(self.unread.items()))
            raise UserError(
                f"{self.file}: {len(self.unread):,} of {len(self.rows):,} truths cannot be read "
                f"(questions.truth). The first is at {place}: {why}"
            )
