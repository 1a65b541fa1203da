"""A `.txt` file: a question on each line, or a table that a spreadsheet saved as "text"."""

import re
from collections.abc import Iterable
from itertools import pairwise

from tokengeo.errors import UserError
from tokengeo.studies.questions.files.delimited import first_rows, read_delimited
from tokengeo.studies.questions.files.layout import Layout
from tokengeo.studies.questions.files.records import LINE_FIELD, Record
from tokengeo.studies.questions.files.table import Row

_SHORT_CELL = re.compile(r"\S*[^\s.?!]")  # a name or an answer, and not the end of a sentence
_AS_LINES = f"To ask each line as it is, set `questions.columns: [{LINE_FIELD}]`."


def read_plain_text(text: str, layout: Layout) -> Iterable[Record]:
    """A table is read as one if it has a header with a wanted field, and else refused."""
    if len(layout.columns or ()) > 1:
        return read_delimited(text, layout)
    if not layout.columns:
        starts = first_rows(text, layout)
        if any(_has_header(rows, layout) for rows in starts.values()):
            return read_delimited(text, layout)
        if re.match(r'[\s\[]*\{\s*"', text):
            raise UserError(f"it looks like JSON, so end its name in .json. {_AS_LINES}")
        if any(_is_table(rows, separator) for separator, rows in starts.items()):
            raise UserError(
                f"it looks like a table, but no header has the field {layout.wanted[0]!r}. Use its "
                f"fields in questions.prompt, or name them in questions.columns. {_AS_LINES}"
            )
    (field,) = layout.columns or (LINE_FIELD,)
    lines = enumerate(text.split("\n"), start=1)
    return (Record(f"line {n}", {field: line.strip().lstrip("\ufeff")}) for n, line in lines)


def _has_header(rows: list[Row], layout: Layout) -> bool:
    if any(layout.wanted_among(row.cells) and len(row.cells) == 1 for row in rows[:1]):
        return True
    return any(
        layout.wanted_among(row.cells) and 1 < len(row.cells) == len(below.cells)
        for row, below in pairwise(rows)
    )


def _is_table(rows: list[Row], separator: str) -> bool:
    widths = {len(row.cells) for row in rows}
    if len(rows) < 2 or len(widths) > 1 or widths == {1}:
        return False
    return separator == "\t" or all(_SHORT_CELL.fullmatch(row.cells[-1]) for row in rows)
