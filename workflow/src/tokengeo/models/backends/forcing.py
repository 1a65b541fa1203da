"""Force an answer at the end of a completion, one greedy token at a time."""

from collections.abc import Mapping
from itertools import takewhile

from tokengeo.models.backends.number_tokens import is_result, may_follow
from tokengeo.models.backends.protocol import NumberAnswer, OpenAnswer, Problem

CUT_SHORT = "…"  # ends a forced number that met its limit


class ForcedAnswer:
    """Narrows the answers token by token. The model is asked only where they part ways."""

    def __init__(self, answers: Mapping[str, list[int]]) -> None:
        self._remaining = dict(answers)
        self._depth = 0

    @property
    def answer(self) -> str | None:
        """None while more than one remains."""
        return next(iter(self._remaining)) if len(self._remaining) == 1 else None

    def question(self) -> tuple[list[int], list[int]]:
        """The tokens that all remaining answers start with, and those that may follow."""
        rests = [tokens[self._depth :] for tokens in self._remaining.values()]
        agreed = takewhile(lambda tokens: len(set(tokens)) == 1, zip(*rests, strict=False))
        shared = [tokens[0] for tokens in agreed]
        if any(len(rest) == len(shared) for rest in rests):
            raise ValueError(f"The tokenizer cannot tell {sorted(self._remaining)} apart.")
        return shared, sorted({rest[len(shared)] for rest in rests})

    def choose(self, shared: list[int], token: int) -> None:
        """Take the model's reply to the question."""
        place = self._depth + len(shared)
        self._remaining = {a: t for a, t in self._remaining.items() if t[place] == token}
        self._depth = place + 1


class WrittenAnswer:
    """Like `ForcedAnswer`, but after the cue any token may follow."""

    def __init__(self, wanted: OpenAnswer) -> None:
        self._wanted = wanted
        self._written: list[int] = []
        self._stopped = False

    @property
    def answer(self) -> str | None:
        """None until the model stops or reaches the limit."""
        is_over = self._stopped or len(self._written) >= self._wanted.max_tokens
        return self._wanted.decode(self._written) if is_over else None

    def question(self) -> tuple[list[int], None]:
        """The tokens to feed first, and no limit on what follows."""
        return [] if self._written else self._wanted.cue, None

    def choose(self, shared: list[int], token: int) -> None:
        """Take the model's reply to the question."""
        self._stopped = token in self._wanted.stop_tokens
        if not self._stopped:
            self._written.append(token)


class WrittenNumber:
    """Like `WrittenAnswer`, but the model is free only where the number may end.

    The token that ends it is kept, since it may be `million`, or show that this was no answer.
    """

    def __init__(self, wanted: NumberAnswer) -> None:
        self._wanted = wanted
        self._text, self._count = "", 0
        self.answer: str | None = None

    @property
    def _closing(self) -> bool:
        return self._count >= self._wanted.max_tokens

    def question(self) -> tuple[list[int], list[int] | None]:
        """The tokens to feed first, and those that may follow."""
        cue = [] if self._count else self._wanted.cue
        if is_result(self._text):
            return cue, None
        return cue, self._wanted.tokens.after(self._text, closing=self._closing) or None

    def choose(self, shared: list[int], token: int) -> None:
        """Take the model's reply to the question."""
        piece = "" if token in self._wanted.stop_tokens else self._wanted.tokens.piece(token)
        goes_on = may_follow(self._text, piece, closing=self._closing)
        self._text, self._count = self._text + piece, self._count + 1
        if not goes_on:
            self.answer = self._text
        elif self._count == 2 * self._wanted.max_tokens:
            self.answer = self._text + CUT_SHORT


def start_forcing(problem: Problem) -> ForcedAnswer | WrittenAnswer | WrittenNumber:
    """Ask it its `question` and tell it what to `choose`, until it has an `answer`."""
    if isinstance(problem.answers, OpenAnswer):
        return WrittenAnswer(problem.answers)
    if isinstance(problem.answers, NumberAnswer):
        return WrittenNumber(problem.answers)
    return ForcedAnswer(problem.answers)
