"""Rows of cells as records. The header is known by the config's fields, even below a title."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tokengeo.errors import UserError
from tokengeo.studies.questions.files.layout import Layout
from tokengeo.studies.questions.files.records import Record, listed

HEADER_WITHIN = 20  # rows that are not empty


class Row(NamedTuple):
    """The cells of a row that is not empty, less the spaces around them."""

    number: int  # of the line on which it starts, or of a sheet's row
    cells: list[str]


def header_fit(row: Row, layout: Layout) -> tuple[int, bool, int, int]:
    """Highest for the first row with the most wanted fields. A title has only one cell."""
    return layout.wanted_among(row.cells), len(row.cells) > 1, -row.number, len(row.cells)


def table_records(
    rows: Iterator[Row], layout: Layout, unit: str, decimal_comma: bool = False
) -> Iterable[Record]:
    """`rows` start at the header, unless the config names the columns."""
    header = list(layout.columns or next(rows, Row(0, [])).cells)
    if header and not layout.columns and not layout.wanted_among(header):
        raise UserError(
            f"its header has no field {listed(layout.wanted)}. Its fields are {listed(header)}. "
            "If it has no header, name its columns in questions.columns."
        )
    names = [
        name if header.count(name) == 1 or not name else f"{name} ({place})"
        for place, name in enumerate(header, start=1)
    ]
    folded = [name.casefold() for name in header]
    for number, cells in rows:
        if any(cells[len(header) :]):
            named_by = "questions.columns" if layout.columns else "the header"
            raise UserError(
                f"{unit} {number}: it has {len(cells)} cells, and {named_by} has {len(header)}. "
                "In CSV, put a cell that holds the separator in quotation marks."
            )
        # Files that were joined repeat the header, and the byte-order mark too.
        if [cell.lstrip("\ufeff").casefold() for cell in cells] != folded:
            values = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
            yield Record(f"{unit} {number}", values, decimal_comma)
