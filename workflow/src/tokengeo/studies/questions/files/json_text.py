"""JSON and JSON Lines. People give either one the other's name, so one reader takes both."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tokengeo.errors import UserError
from tokengeo.studies.questions.files.layout import Layout
from tokengeo.studies.questions.files.records import LINE_FIELD, Record, holds_turns

# Numbers stay as they were written.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str)
_BETWEEN_VALUES = re.compile(r"[\s\ufeff]*")


def read_json(text: str, layout: Layout) -> Iterator[Record]:
    """A record is an object, or a string that is the question."""
    values = list(_values(text))
    if len(values) == 1:
        held = _records_within(values[0][1], layout)
        values = [(f"record {number}", value) for number, value in enumerate(held, start=1)]
    for place, value in values:
        if not isinstance(value, dict | str | None):
            raise UserError(f'{place}: it should be an object, as in {{"question": "…"}}.')
        yield Record(place, value if isinstance(value, dict) else {LINE_FIELD: value})


def _values(text: str) -> Iterator[tuple[str, Any]]:
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise UserError(f"line {error.lineno}: it is not JSON ({error.msg}).") from error
        except RecursionError as error:
            raise UserError(f"line {line}: it is nested too deeply.") from error
        yield f"line {line}", value


def _records_within(whole: Any, layout: Layout) -> list[Any]:
    """The records of a file that is one JSON value."""
    if not isinstance(whole, dict):
        return whole if isinstance(whole, list) else [whole]
    parts = list(whole.values())
    first_items = [part[0] for part in parts if isinstance(part, list) and part]
    if any(isinstance(item, dict) and holds_turns(item) for item in first_items):  # a single chat
        return [whole]
    outer = {field.partition(".")[0].casefold() for field in layout.wanted}
    if layout.wanted_among(list(whole)) or outer & {name.casefold() for name in whole}:
        # By column, as pandas and the datasets library write it; or else a single record.
        if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
            return [dict(zip(whole, row, strict=True)) for row in zip(*parts, strict=True)]
        if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts):
            return [{field: whole[field][key] for field in whole} for key in parts[0]]
        return [whole]
    if all(isinstance(part, dict) for part in parts):  # each under its id
        return parts
    lists = [part for part in parts if isinstance(part, list) and part]
    of_objects = [part for part in lists if isinstance(part[0], dict)]
    if len(of_objects) == 1 or len(lists) == len(parts) == 1:  # as in {"data": […]}
        return (of_objects or lists)[0]
    return [whole]
