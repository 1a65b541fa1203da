"""Read the answer of any text, as the questions study does."""

from collections.abc import Callable

from tokengeo.errors import UserError


def final_answer(
    text: str, rule: str | Callable[[str], object], *, question: str = "", fen: str | None = None
) -> str | None:
    """The text's final answer in its canonical form, or None if it has no clear one.

    `rule` is as `questions.answer` in a config, or a function from a text to its answer.
    `question` tells the rule which numbers were given, or which options. `move` needs `fen`.
    """
    from tokengeo.studies.questions.answers.rules import rule_of
    from tokengeo.studies.questions.task import Question, read_answer

    if not isinstance(text, str):
        raise UserError(f"The text should be a string, and is a {type(text).__name__}.")
    return read_answer(rule_of(rule), Question(question, fen=fen), text).answer
