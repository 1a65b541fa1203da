"""CSV and TSV. The header is known by the fields that the config names, even below a title."""

import csv
import io
import re
import sys
from collections.abc import Collection, Iterator
from itertools import islice

from tokengeo.errors import UserError
from tokengeo.studies.questions.files.records import Record

SEPARATORS = ",;\t|"
HEADER_WITHIN = 20  # rows that are not empty
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')


def read_delimited(text: str, wanted: Collection[str]) -> Iterator[Record]:
    """Every cell as it was written, less the spaces around it."""
    csv.field_size_limit(sys.maxsize)
    first_rows = [
        (len(set(wanted) & set(cells)), len(cells) > 1, -line, len(cells), separator)
        for separator in SEPARATORS
        for line, cells in islice(_rows(text, separator, strict=False), HEADER_WITHIN)
    ]
    _, has_columns, line, _, separator = max(first_rows, default=(0, False, -1, 0, ""))
    # With one column there is no separator, so a comma in a question need not be in quotes.
    rows = _rows(text, separator if has_columns else "\x1f", first_line=-line)
    _, header = next(rows, (0, []))
    names = [n if header.count(n) == 1 else f"{n} ({i})" for i, n in enumerate(header, start=1)]
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise UserError(
                f"line {line}: it has {len(cells)} cells, and the header has {len(header)}. "
                f"Put a cell that holds {separator!r} in quotation marks."
            )
        if cells != header:  # files that were joined repeat it
            values = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
            yield Record(f"line {line}", values, has_columns and separator == ";")


def _rows(
    text: str, separator: str, first_line: int = 1, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    below = text.split("\n", first_line - 1)[-1]
    as_typed = strict and separator == "\t" and _quotes_nothing(below)
    reader = csv.reader(
        io.StringIO(below),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if as_typed else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=strict,
    )
    line = first_line
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield line, stripped
            line = first_line + reader.line_num
    except csv.Error as error:
        raise UserError(
            f"line {line}: a quotation mark is not closed, or text follows it."
        ) from error


def _quotes_nothing(tsv: str) -> bool:
    """Whether each line is a whole row, though some cell opens a quotation that it does not end."""
    rows = [line.split("\t") for line in tsv.split("\n") if line.strip()]
    opened = (cell.strip() for row in rows for cell in row if cell.lstrip().startswith('"'))
    return len(set(map(len, rows))) == 1 and not all(map(_QUOTED_CELL.fullmatch, opened))
