"""CSV and TSV."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from tokengeo.errors import UserError
from tokengeo.studies.questions.files.layout import Layout
from tokengeo.studies.questions.files.records import Record, listed
from tokengeo.studies.questions.files.table import HEADER_WITHIN, Row, header_fit, table_records

SEPARATORS = ",;\t|"
# With one column there is no separator, so a comma in a question need not be in quotes.
_NO_SEPARATOR = "\x1f"
_FENCE = re.compile("```(?:csv|tsv)?")  # around a table that was copied from a chat
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_QUOTED_OVER_LINES = re.compile(rf"(?:^|\t){_QUOTED_CELL.pattern}(?:\t|$)", re.MULTILINE)


def read_delimited(text: str, layout: Layout) -> Iterable[Record]:
    """Every cell as it was written, less the spaces around it."""
    separator, start = (_separator(text, layout), 1) if layout.columns else _header(text, layout)
    below = text.split("\n", start - 1)[-1]
    quoted = layout.quoted
    if quoted is None:
        quoted = separator != "\t" or _has_quoting(below, start)
    rows = _rows(below, separator, quoted, start, strict=True)
    return table_records(rows, layout, "line", decimal_comma=separator == ";")


def first_rows(text: str, layout: Layout) -> dict[str, list[Row]]:
    """The start of the text, as each separator would split it."""
    return {
        mark: list(islice(_rows(text, mark, layout.quoted is not False), HEADER_WITHIN))
        for mark in layout.separator or SEPARATORS
    }


def _header(text: str, layout: Layout) -> tuple[str, int]:
    """The separator, and the line of the header."""
    rows = [(row, mark) for mark, rows in first_rows(text, layout).items() for row in rows]
    if not rows:
        return _NO_SEPARATOR, 1
    header, separator = max(rows, key=lambda found: header_fit(found[0], layout))
    return separator if len(header.cells) > 1 else _NO_SEPARATOR, header.number


def _separator(text: str, layout: Layout) -> str:
    """The one that gives most rows a cell for each of `questions.columns`."""
    width = len(layout.columns or ())
    if width == 1 and not layout.separator:
        return _NO_SEPARATOR
    # Both ways, since a stray quotation mark would swallow the rows below it.
    quoted, as_typed = first_rows(text, layout), first_rows(text, replace(layout, quoted=False))
    fitting = {
        mark: max(sum(_fits(row, width) for row in rows[mark]) for rows in (quoted, as_typed))
        for mark in quoted
    }
    best = [separator for separator, count in fitting.items() if count == max(fitting.values())]
    if text.strip() and not any(fitting.values()):
        raise UserError(f"questions.columns has {width} names, and no row has that many cells.")
    # Prose holds commas and semicolons, but no tabs.
    if len(best) > 1 and "\t" not in best:
        raise UserError(
            f"its cells may be parted by any of {listed(best)}: set questions.separator."
        )
    return "\t" if "\t" in best else best[0]


def _fits(row: Row, width: int) -> bool:
    return len(row.cells) >= width and not any(row.cells[width:])


def _has_quoting(tsv: str, first_line: int) -> bool:
    """Spreadsheets quote a TSV's cells as in CSV, and most other programs quote nothing."""
    rows = {
        n: line.split("\t") for n, line in enumerate(tsv.split("\n"), first_line) if line.strip()
    }
    cells = [(line, cell.strip()) for line, row in rows.items() for cell in row]
    opened = [(line, cell) for line, cell in cells if cell.startswith('"')]
    stray = [line for line, cell in opened if not _QUOTED_CELL.fullmatch(cell)]
    if not stray or len({len(row) for row in rows.values()}) > 1:  # a cell may hold a line end
        return True
    if len(stray) < len(opened) or _QUOTED_OVER_LINES.search(tsv):
        raise UserError(
            f"the quotation mark in line {stray[0]} may open a quoted cell, or be text. Set "
            "questions.quoted to true, or to false to keep every mark as typed."
        )
    return False


def _rows(
    text: str, separator: str, quoted: bool, first_line: int = 1, strict: bool = False
) -> Iterator[Row]:
    csv.field_size_limit(sys.maxsize)
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = first_line
    try:
        for cells in reader:
            stripped = [cell.strip() for cell in cells]
            if any(stripped) and not (len(cells) == 1 and _FENCE.fullmatch(stripped[0])):
                yield Row(line, stripped)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise UserError(
            f"line {line}: a quotation mark is not closed, or text follows it. Within a quoted "
            'cell, write "" for one. If the file quotes nothing, set `questions.quoted: false`.'
        ) from error
