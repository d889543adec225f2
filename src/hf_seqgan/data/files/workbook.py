"""Spreadsheet workbooks."""

import io
from collections.abc import Sequence
from itertools import islice
from typing import Any

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from hf_seqgan.data.files.cells import ERROR, cell_text
from hf_seqgan.data.files.headers import SEARCHED_ROWS, Rows, find_header, holds, listed, table_from_sheet
from hf_seqgan.errors import InputError


def read_workbook(data: bytes, origin: str, wanted: Sequence[str], header: bool, sheet: str | None) -> pa.Table:
    """Read the named sheet, or else the one visible sheet that has the wanted columns."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    metas = [meta for meta in book.sheets_metadata if meta.typ == SheetTypeEnum.WorkSheet]
    names = [m.name for m in metas if (holds([m.name], [sheet]) if sheet else m.visible == SheetVisibleEnum.Visible)]
    if not names:
        raise InputError(f"There is no sheet {sheet!r} in {origin}. The sheets are {listed(book.sheet_names)}.")
    found = {}
    for name in names:  # The library cannot list the merged cells of an .ods file.
        cells = book.get_sheet_by_name(name, load_merged_cells=not origin.lower().endswith(".ods"))
        head = [list(map(cell_text, row)) for _, row in islice(_rows(cells, SEARCHED_ROWS), SEARCHED_ROWS)]
        first, columns = find_header(head, wanted, header)
        if len(head) > first:
            found[name] = columns, islice(_rows(cells, first), first, None)
    matching = [name for name, (columns, _) in found.items() if holds(columns, wanted)] or list(found)
    if len(matching) > 1:
        raise InputError(f"{origin} has rows in the sheets {listed(matching)}. Choose one with the sheet setting.")
    return table_from_sheet(*found[matching[0]], origin) if found else pa.table({})


def _rows(sheet: CalamineSheet, first: int) -> Rows:
    """From row `first` on, a cell merged over several rows gives its value to each. Whole numbers become integers."""
    (top, left), above = sheet.start or (0, 0), list[Any]()
    spans = [(start, end) for start, end in sheet.merged_cell_ranges or [] if start[0] >= top + first]
    merged = {(row + 1, start[1] - left) for start, end in spans for row in range(start[0], end[0])}
    rows = sheet.iter_rows(empty_as_none=True, preserve_errors=True) if sheet.start else iter(())
    for index, row in islice(enumerate(rows), top, None):
        above = [above[i] if (index, i) in merged else _cell(cell) for i, cell in enumerate(row)]
        yield index + 1, above


def _cell(cell: Any) -> Any:
    if isinstance(cell, CellError):
        return {ERROR: cell.value}
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**63 else cell
