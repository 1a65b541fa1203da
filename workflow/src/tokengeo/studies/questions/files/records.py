"""A row of a file of questions, whatever its format."""

import ast
import json
import math
import re
import reprlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tokengeo.errors import UserError

LINE_FIELD = "question"  # the one field of a file that holds nothing but questions
MAX_BYTES = 100 * 10**6  # every shard's job reads the whole file
FIELDS_SHOWN = 40
TURN_FIELDS = (("role", "content"), ("from", "value"))  # as OpenAI and ShareGPT name them
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_TURNS_IN_A_CELL = re.compile(r"""\s*\[\s*\{.*["'](?:role|from)["']\s*:""")


class MissingFieldError(UserError):
    """A record lacks a field that the config names."""


@dataclass(frozen=True)
class Record:
    """One row of a file."""

    place: str  # where a person finds it, such as `line 3`
    values: Mapping[str, Any]
    decimal_comma: bool = False  # a spreadsheet saves semicolons where 1,5 is one and a half

    def value(self, field: str) -> Any:
        """The field of that name, or else in another letter case. `a.b` is `b` within `a`."""
        if field in self.values:
            return self.values[field]
        wanted = field.casefold()
        if len(names := [name for name in self.values if name.casefold() == wanted]) == 1:
            return self.values[names[0]]
        for name, inner in self.values.items():
            if wanted.startswith(f"{name.casefold()}.") and isinstance(inner, Mapping):
                with suppress(MissingFieldError):
                    return Record(self.place, inner).value(field[len(name) + 1 :])
        fields = listed(_field_names(self.values))
        raise MissingFieldError(f"It has no field {field!r}. Its fields are {fields}.")

    def structure(self, field: str) -> Any:
        """A list or an object, which a table's cell holds as JSON or as Python prints it."""
        value = self.value(field)
        if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            for parse in (json.loads, ast.literal_eval):
                with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                    return parse(value)
        return value

    def text(self, field: str) -> str:
        """A field as text, with a line for each item of a list."""
        return "\n".join(self.items(field))

    def items(self, field: str) -> list[str]:
        """The items of a list, or else the one value. Raises if any is blank."""
        value = self.value(field)
        texts = [as_text(item, field) for item in (value if isinstance(value, list) else [value])]
        if not texts or not all(text.strip() for text in texts):
            raise UserError(f"It has no value for `{field}`.")
        return texts


def check_size(size: int) -> None:
    """Raise if a file, once decompressed, is too large."""
    if size > MAX_BYTES:
        raise UserError(
            f"it holds over {MAX_BYTES // 10**6} MB. Keep only the rows and fields that you need."
        )


def listed(names: Iterable[str]) -> str:
    """Names of fields, for a message."""
    shown = [reprlib.repr(name) for name in names if name]
    return ", ".join(shown[:FIELDS_SHOWN]) + (", …" if len(shown) > FIELDS_SHOWN else "")


def is_blank(value: object) -> bool:
    """Whether it is how some format writes an empty cell."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and math.isnan(value))


def as_text(value: object, field: str) -> str:
    """A value of the field, as it goes into a prompt."""
    if is_blank(value):
        return ""
    if holds_turns(value):
        raise UserError(
            f"Its `{field}` holds chat turns, and as text they would give the reply away. "
            f"Set `questions.messages: {field}`, and no prompt."
        )
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes):
        raise UserError(f"Its `{field}` holds binary data where text should be.")
    if isinstance(value, Mapping):
        held = {name: as_text(inner, field) for name, inner in value.items()}
        return "\n".join(f"{name}: {text}" for name, text in held.items() if text)
    if isinstance(value, list | tuple):
        return ", ".join(as_text(item, field) for item in value)
    if _HALF_CHARACTER.search(str(value)):
        raise UserError(f"Its `{field}` holds half of a Unicode character.")
    return str(value)


def holds_turns(value: object) -> bool:
    """Whether it is a chat's turn, or a list of them written in a cell."""
    if isinstance(value, str):
        return _TURNS_IN_A_CELL.match(value) is not None
    return isinstance(value, Mapping) and any({*pair} <= value.keys() for pair in TURN_FIELDS)


def _field_names(values: Mapping[str, Any]) -> list[str]:
    inner = (
        f"{name}.{held}"
        for name, value in values.items()
        if isinstance(value, Mapping)
        for held in value
    )
    return [*values, *inner]
