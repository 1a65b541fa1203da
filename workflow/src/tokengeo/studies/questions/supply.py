"""The config's questions as prompts. Nothing here depends on `truth` or `answer`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import chess

from tokengeo.config.forks import MAX_PROBLEMS
from tokengeo.errors import UserError
from tokengeo.studies.questions import generated
from tokengeo.studies.questions.files.reading import file_checksum, read_records
from tokengeo.studies.questions.files.records import Record
from tokengeo.studies.questions.positions import board_of, line_of_moves, written_move
from tokengeo.studies.questions.prompt_text import fields_of, filled
from tokengeo.studies.questions.question import Question
from tokengeo.studies.questions.source_config import QuestionSource

TO_MOVE = "to_move"  # a field that every position adds: White or Black


def count_questions(source: QuestionSource) -> int:
    """How many questions the source has."""
    if source.file == generated.NAME:
        return generated.DEFAULT_COUNT
    count = len(Supply.of(source, seed=0).whole_file())
    if count > MAX_PROBLEMS:
        raise UserError(f"{source.file} has over {MAX_PROBLEMS:,} questions: set questions.count.")
    return count


@dataclass(frozen=True)
class Supply:
    """The settings that decide what a model is asked."""

    file: str
    prompt: str
    fen: str | None
    play_first: str | None
    seed: int | None  # of generated questions

    @classmethod
    def of(cls, source: QuestionSource, seed: int) -> "Supply":
        """`seed` is for generated questions."""
        file = source.file or ""
        if file.startswith("generated:") and file != generated.NAME:
            raise UserError(f"questions.file: the only generated set is {generated.NAME}.")
        own_seed = seed if file == generated.NAME else None
        return cls(file, source.prompt, source.fen, source.play_first, own_seed)

    def contents(self) -> str | None:
        """The checksum of the file, if there is one."""
        return file_checksum(self.file) if self.seed is None else None

    def whole_file(self) -> Sequence[Record]:
        """Its header is known by the fields that the prompts need."""
        wanted = [*fields_of(self.prompt), self.fen, self.play_first]
        return read_records(self.file, tuple(filter(None, wanted)), file_checksum(self.file))

    def records(self, numbers: range) -> Sequence[Record]:
        """Those of these questions, which are numbered from 0."""
        if self.seed is not None:
            return [Record(f"question {n}", generated.word_problem(self.seed, n)) for n in numbers]
        whole = self.whole_file()
        if numbers.stop > len(whole):
            raise UserError(
                f"questions.count is more than the {len(whole):,} questions of {self.file}."
            )
        return whole[numbers.start : numbers.stop]

    def question(self, record: Record) -> Question:
        """Without its truth."""
        with self.naming(record):
            if self.fen is None:
                return Question(filled(self.prompt, record))
            board = self._position(record, self.fen)
            fen = board.fen() if self.play_first else record.text(self.fen)
            values = {**record.values, self.fen: fen, TO_MOVE: "White" if board.turn else "Black"}
            return Question(filled(self.prompt, Record(record.place, values)), fen=board.fen())

    @contextmanager
    def naming(self, record: Record) -> Iterator[None]:
        """Say in which row an error arose."""
        try:
            yield
        except UserError as error:
            raise UserError(f"{self.file}, {record.place}: {error}") from error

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
