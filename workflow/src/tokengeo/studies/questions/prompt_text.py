"""Fill `questions.prompt` from a record."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from tokengeo.errors import UserError
from tokengeo.studies.questions.files.records import MissingFieldError, Record

LETTERED = ":lettered"
OPTIONS = "options"  # the field that `questions.options` adds: the lettered list

# `\boxed{answer}` tells the model how to answer, and must not give the answer away.
_PART = re.compile(r"\\boxed\{[^{}]*\}|(?P<doubled>\{\{|\}\})|\{(?P<field>[^{}]+)\}")


def fields_of(prompt: str) -> list[str]:
    """The fields that the prompt names in braces."""
    named = (part["field"] for part in _PART.finditer(prompt) if part["field"])
    return list(dict.fromkeys(field.removesuffix(LETTERED) for field in named))


def filled(prompt: str, record: Record) -> str:
    """In one pass, so that braces in a value stay text."""

    def replacement(part: re.Match[str]) -> str:
        if not part["field"]:
            return part[0][0] if part["doubled"] else part[0]
        if not part["field"].endswith(LETTERED):
            return record.text(part["field"])
        return lettered(record.items(part["field"].removesuffix(LETTERED)))

    try:
        return _PART.sub(replacement, prompt)
    except MissingFieldError as error:
        raise UserError(f"{error} For a brace in the prompt, write {{{{ or }}}}.") from error


def lettered(options: Sequence[str]) -> str:
    """A line for each, from `A) ` on."""
    if not 1 < len(options) <= len(ascii_uppercase):
        raise UserError(f"It should have 2 to {len(ascii_uppercase)} options, not {len(options)}.")
    return "\n".join(f"{ascii_uppercase[place]}) {text}" for place, text in enumerate(options))
