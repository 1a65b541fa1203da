"""One question."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    """One question, and its right answer if that is known."""

    prompt: str
    truth: str | None = None  # in the form in which its rule stores answers
    fen: str | None = None  # the position, for the rule `move`
    options: tuple[str, ...] = ()  # in the order shown, if the file gives them apart from the text
