"""A question's options, from the shapes in which sets are published."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any

from tokengeo.errors import UserError
from tokengeo.studies.questions.files.records import Record, as_text, is_blank, listed

_TEXT_KEYS = ("text", "choices", "options", "choice", "option", "value", "content", "answer")
_MARK_KEYS = ("label", "labels", "key", "letter", "score", "scores", "correct", "is_correct")
_LETTER_IN_FRONT = re.compile(r"\(?([A-Za-z]) ?(?:\)|[.:](?=\s))\s*(.*)", re.DOTALL)


@dataclass(frozen=True)
class Option:
    """One option, with all by which a truth may name it."""

    text: str
    place: int  # in the file, from 0
    label: str | None = None  # the file's own, or the name of its column
    score: float | None = None


def read_options(record: Record, fields: Sequence[str]) -> list[Option]:
    """In the file's order, without those that are blank."""
    if len(fields) > 1:
        texts = [as_text(record.value(field), field) for field in fields]
        marks: list[str] = []
        labels: Sequence[str] = fields
    else:
        values, marked = _texts_and_marks(record.structure(fields[0]), fields[0])
        texts = [as_text(value, fields[0]) for value in values]
        labels = marks = [as_text(mark, fields[0]).strip() for mark in marked]
    scores = _scores(marks)
    return [
        Option(
            text.strip(),
            place,
            labels[place] if labels and not scores else None,
            scores[place] if scores else None,
        )
        for place, text in enumerate(_without_letters(texts))
        if text.strip()
    ]


def scores_in(record: Record, field: str) -> list[float]:
    """Empty unless the field is a list of scores, such as `[0, 1, 0]`."""
    held = record.structure(field)
    return _scores([as_text(item, field) for item in held]) if isinstance(held, list) else []


def _texts_and_marks(held: Any, field: str) -> tuple[Sequence[Any], Sequence[Any]]:
    """A mark is a label or a score."""
    if isinstance(held, list | tuple) and not any(isinstance(item, Mapping) for item in held):
        return held, []
    if isinstance(held, list) and all(isinstance(item, Mapping) for item in held):
        held = {key: [item.get(key) for item in held] for key in held[0]}
    if not isinstance(held, Mapping):
        raise UserError(
            f"Its `{field}` should be a list, labelled objects, or a mapping to scores. For "
            "options in several fields, list those in questions.options."
        )
    if any(isinstance(value, list) for value in held.values()):
        return _side_by_side(held, field)
    # Parquet gives each row the keys of all rows.
    keys = [str(key) for key, value in held.items() if not is_blank(value)]
    values = [value for value in held.values() if not is_blank(value)]
    are_labels = "".join(keys).upper() in (ascii_uppercase[: len(keys)], "123456789"[: len(keys)])
    marks = [as_text(value, field) for value in values]
    is_scored = _scores(marks) and (not are_labels or sorted(marks)[:-1] == ["0"] * (len(keys) - 1))
    return (keys, values) if is_scored else (values, keys)


def _side_by_side(lists: Mapping[Any, Any], field: str) -> tuple[Sequence[Any], Sequence[Any]]:
    """From a list of texts, and perhaps one of marks."""
    named = {str(key).lower(): value for key, value in lists.items() if isinstance(value, list)}
    texts = next((named[key] for key in _TEXT_KEYS if key in named), None)
    marks = next((named[key] for key in _MARK_KEYS if key in named), [])
    if texts is None or len(marks) not in (0, len(texts)):
        raise UserError(
            f"Its `{field}` has {listed(named)}, and not a `text` for each option. Name the list "
            f"of texts in questions.options, as in `{field}.NAME`."
        )
    return texts, marks


def _scores(marks: Sequence[str]) -> list[float]:
    """Empty unless each is a flag or a number from 0 to 1. The labels 1, 2, 3 are no scores."""
    try:
        scores = [float({"true": "1", "false": "0"}.get(mark.lower(), mark)) for mark in marks]
    except ValueError:
        return []
    return scores if all(0 <= score <= 1 for score in scores) else []


def _without_letters(texts: Sequence[str]) -> Sequence[str]:
    """Some sets letter their options already, as `A)21`."""
    found = [match for text in texts if (match := _LETTER_IN_FRONT.fullmatch(text.strip()))]
    letters = "".join(match[1] for match in found).upper()
    return [match[2] for match in found] if letters == ascii_uppercase[: len(texts)] else texts
