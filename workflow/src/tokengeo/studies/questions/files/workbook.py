"""A spreadsheet's own file."""

import io
from collections.abc import Iterable
from decimal import Decimal

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from tokengeo.errors import UserError
from tokengeo.studies.questions.files.layout import Layout
from tokengeo.studies.questions.files.records import Record, listed
from tokengeo.studies.questions.files.table import HEADER_WITHIN, Row, header_fit, table_records


def read_workbook(data: bytes, layout: Layout) -> Iterable[Record]:
    """The sheet that the config names, or else the one that has the wanted fields."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if layout.sheet and layout.sheet not in book.sheet_names:
            raise UserError(f"questions.sheet should be one of {listed(book.sheet_names)}.")
        names = [layout.sheet] if layout.sheet else book.sheet_names
        sheets = {name: rows for name in names if (rows := _rows(book.get_sheet_by_name(name)))}
    except CalamineError as error:
        raise UserError(f"it is not a workbook ({error}).") from error
    if not layout.columns:
        sheets = {name: _from_header(rows, layout) for name, rows in sheets.items()}
        found = {name: layout.wanted_among(rows[0].cells) for name, rows in sheets.items()}
        sheets = {name: sheets[name] for name in sheets if found[name] == max(found.values())}
    if len(sheets) > 1:
        raise UserError(f"any of the sheets {listed(sheets)} may be meant: set questions.sheet.")
    return table_records(iter(next(iter(sheets.values()), [])), layout, "row")


def _from_header(rows: list[Row], layout: Layout) -> list[Row]:
    header = max(rows[:HEADER_WITHIN], key=lambda row: header_fit(row, layout))
    # A note beside the table, in a column with no name, is no extra cell.
    width = len(header.cells)
    return [Row(number, cells[:width]) for number, cells in rows if number >= header.number]


def _rows(sheet: CalamineSheet) -> list[Row]:
    top = sheet.start[0] + 1 if sheet.start else 1
    rows = [Row(n, list(map(_text, cells))) for n, cells in enumerate(sheet.to_python(), top)]
    for row in rows:
        while row.cells and not row.cells[-1]:
            row.cells.pop()
    return [row for row in rows if row.cells]


def _text(cell: object) -> str:
    # A spreadsheet shows 15 digits, so that 0.1 + 0.2 is 0.3, and 7 has no point.
    if isinstance(cell, float):
        return format(Decimal(f"{cell:.15g}"), "f")
    return str(cell).upper() if isinstance(cell, bool) else str(cell).strip()
