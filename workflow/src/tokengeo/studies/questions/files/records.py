"""A row of a file of questions, whatever its format."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tokengeo.errors import UserError

LINE_FIELD = "question"  # the one field of a file that holds nothing but questions


@dataclass(frozen=True)
class Record:
    """One row of a file."""

    place: str  # where a person finds it, such as `line 3`
    values: Mapping[str, Any]
    decimal_comma: bool = False  # a spreadsheet saves semicolons where 1,5 is one and a half

    def value(self, field: str) -> Any:
        """Unless a field has that name, `a.b` is the field `b` within the field `a`."""
        if field in self.values:
            return self.values[field]
        for name, inner in self.values.items():
            if field.startswith(f"{name}.") and isinstance(inner, Mapping):
                return Record(self.place, inner).value(field.removeprefix(f"{name}."))
        names = ", ".join(repr(name) for name in self.values if name)
        raise UserError(f"It has no field {field!r}. Its fields are {names:.1000}.")

    def text(self, field: str) -> str:
        """A field as text, with a line for each item of a list."""
        return "\n".join(self.items(field))

    def items(self, field: str) -> list[str]:
        """The items of a list, or else the one value. Raises if any is blank."""
        value = self.value(field)
        texts = [_as_text(item) for item in (value if isinstance(value, list) else [value])]
        if not texts or not all(text.strip() for text in texts):
            raise UserError(f"It has no value for `{field}`.")
        try:
            "".join(texts).encode()
        except UnicodeEncodeError as error:
            raise UserError(f"Its `{field}` holds half of a Unicode character.") from error
        return texts


def is_blank(value: object) -> bool:
    """Whether it is how some format writes an empty cell."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, float) and math.isnan(value))


def _as_text(value: object) -> str:
    if is_blank(value):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes):
        raise UserError("It holds binary data where text should be.")
    if isinstance(value, Mapping):
        held = {name: _as_text(inner) for name, inner in value.items()}
        return "\n".join(f"{name}: {text}" for name, text in held.items() if text)
    if isinstance(value, list | tuple):
        return ", ".join(map(_as_text, value))
    return str(value)
