"""The config's questions as prompts. Nothing here depends on `truth` or `answer`."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Annotated

import chess
from pydantic import Field

from tokengeo.config.fields import Section
from tokengeo.config.forks import MAX_PROBLEMS
from tokengeo.errors import UserError
from tokengeo.models.chat import Turn
from tokengeo.studies.questions import generated
from tokengeo.studies.questions.files.layout import Layout
from tokengeo.studies.questions.files.reading import file_checksum, read_records
from tokengeo.studies.questions.files.records import Record
from tokengeo.studies.questions.messages import last_reply, split_messages
from tokengeo.studies.questions.options import Option, read_options
from tokengeo.studies.questions.positions import board_of, line_of_moves, written_move
from tokengeo.studies.questions.prompt_text import LETTERED, OPTIONS, fields_of, filled, lettered
from tokengeo.studies.questions.source_config import QuestionSource

TO_MOVE = "to_move"  # a field that every position adds: White or Black
# A key that is not set stays out of the fingerprint.
_IF_SET = Field(exclude_if=lambda value: value is None)


def count_questions(source: QuestionSource) -> int:
    """How many questions the source has."""
    if source.file == generated.NAME:
        return generated.DEFAULT_COUNT
    count = len(Supply.of(source, seed=0).whole_file())
    if count > MAX_PROBLEMS:
        raise UserError(f"{source.file} has over {MAX_PROBLEMS:,} questions: set questions.count.")
    return count


@dataclass(frozen=True)
class Prompt:
    """All that a model is told of one question."""

    number: int
    text: str  # the user's last turn
    fen: str | None
    options: list[Option]  # in the order shown
    turns: list[Turn] | None  # before the text; None if the config has no key that gives any
    prefill: str | None
    completion: str | None

    def row(self) -> dict[str, object]:
        """For `outputs.PROMPTS`, with only the columns that the config calls for."""
        row: dict[str, object] = {"question": self.number, "prompt": self.text}
        if self.options:
            row["options"] = [option.text for option in self.options]
        if self.turns is not None:
            row["turns"] = [turn._asdict() for turn in self.turns]
        if self.prefill:
            row["prefill"] = self.prefill
        if self.completion:
            row["completion"] = self.completion
        if self.fen:
            row["fen"] = self.fen
        return row


class Supply(Section):
    """The settings that decide what a model is asked."""

    file: str
    prompt: str
    fen: str | None
    play_first: str | None
    seed: int | None  # of generated questions, and of the options' order
    columns: Annotated[tuple[str, ...] | None, _IF_SET]
    separator: Annotated[str | None, _IF_SET]
    quoted: Annotated[bool | None, _IF_SET]
    sheet: Annotated[str | None, _IF_SET]
    options: Annotated[tuple[str, ...] | None, _IF_SET]
    shuffle_options: Annotated[bool | None, _IF_SET]
    messages: Annotated[str | None, _IF_SET]
    few_shot: Annotated[tuple[Turn, ...] | None, _IF_SET]
    prefill: Annotated[str | None, _IF_SET]
    completion: Annotated[str | None, _IF_SET]

    @classmethod
    def of(cls, source: QuestionSource, seed: int) -> "Supply":
        """`seed` is kept only if something is drawn."""
        file = source.file or ""
        if file.startswith("generated:") and file != generated.NAME:
            raise UserError(f"questions.file: the only generated set is {generated.NAME}.")
        return cls(
            file=file,
            prompt=source.prompt,
            fen=source.fen,
            play_first=source.play_first,
            seed=seed if file == generated.NAME or source.shuffle_options else None,
            columns=tuple(source.columns) or None,
            separator=source.separator,
            quoted=source.quoted,
            sheet=source.sheet,
            options=tuple(source.options) or None,
            shuffle_options=source.shuffle_options or None,
            messages=source.messages,
            few_shot=tuple(Turn(turn.role, turn.content) for turn in source.few_shot) or None,
            prefill=source.prefill or None,
            completion=source.completion,
        )

    def contents(self) -> str | None:
        """The checksum of the file, if there is one."""
        return None if self.file == generated.NAME else file_checksum(self.file)

    def whole_file(self) -> Sequence[Record]:
        """Its header is known by the fields that the prompts need."""
        added = {OPTIONS if self.options else None, TO_MOVE if self.fen else None}
        in_prompt = [field for field in fields_of(self.prompt) if field not in added]
        asked = [self.messages] if self.messages else in_prompt
        needed = [*asked, *(self.options or ()), self.fen, self.play_first, self.completion]
        wanted = tuple(dict.fromkeys(filter(None, needed)))
        layout = Layout(wanted, self.columns, self.separator, self.quoted, self.sheet)
        return read_records(self.file, layout, file_checksum(self.file))

    def records(self, numbers: range) -> Sequence[Record]:
        """Those of these questions, which are numbered from 0."""
        if self.file == generated.NAME:
            seed = self.seed or 0
            return [Record(f"question {n}", generated.word_problem(seed, n)) for n in numbers]
        whole = self.whole_file()
        if numbers.stop > len(whole):
            raise UserError(
                f"questions.count is more than the {len(whole):,} questions of {self.file}."
            )
        return whole[numbers.start : numbers.stop]

    def prompt_of(self, number: int, record: Record) -> Prompt:
        """An error names the row."""
        try:
            return self._prompt_of(number, record)
        except UserError as error:
            raise UserError(f"{self.file}, {record.place}: {error}") from error

    def _prompt_of(self, number: int, record: Record) -> Prompt:
        added: dict[str, str] = {}
        fen, options = None, []
        if self.fen:
            board = self._position(record, self.fen)
            fen = board.fen()
            added[self.fen] = fen if self.play_first else record.text(self.fen)
            added[TO_MOVE] = "White" if board.turn else "Black"
        if self.options:
            options = read_options(record, self.options)
            if self.shuffle_options:
                random.Random(f"{self.seed}/options/{number}").shuffle(options)
            added[OPTIONS] = lettered([option.text for option in options])
        turns = list(self.few_shot) if self.few_shot else None
        if self.messages:
            *own, (_, text) = split_messages(record, self.messages)[0]
            system = list(takewhile(lambda turn: turn.role == "system", own))
            turns = [*system, *(turns or ()), *own[len(system) :]]
        else:
            template = self.prompt
            if options:
                template = template.replace(f"{{{OPTIONS}{LETTERED}}}", f"{{{OPTIONS}}}")
            text = filled(template, Record(record.place, {**record.values, **added}))
        return Prompt(number, text, fen, options, turns, self.prefill, self._completion(record))

    def _completion(self, record: Record) -> str | None:
        if self.completion is None:
            return None
        if self.completion != self.messages:
            text = record.text(self.completion)
        else:
            text = last_reply(record, self.completion)
        return text.removeprefix(self.prefill or "").rstrip()

    def _position(self, record: Record, fen_field: str) -> chess.Board:
        board = board_of(record.text(fen_field))
        if self.play_first:
            first = "".join(line_of_moves(record.text(self.play_first))[:1])
            if (move := written_move(board, first)) is None:
                raise UserError(f"The first of its `{self.play_first}`, {first!r}, is not legal.")
            board.push(move)
        if not any(board.legal_moves):
            raise UserError("Its position has no legal move.")
        return board
