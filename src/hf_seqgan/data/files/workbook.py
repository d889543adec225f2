"""Spreadsheet workbooks."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from hf_seqgan.data.files.cells import cell_text, table_from_rows
from hf_seqgan.data.files.headers import SEARCHED_ROWS, find_header, holds, listed, name_key
from hf_seqgan.errors import InputError


def read_workbook(path: Path, sheet: str | None, wanted: Sequence[str]) -> pa.Table:
    """Read the named sheet, or else the one visible sheet that has the wanted columns."""
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheets = [meta for meta in book.sheets_metadata if meta.typ == SheetTypeEnum.WorkSheet]
            if sheet is None:
                names = [meta.name for meta in sheets if meta.visible == SheetVisibleEnum.Visible]
            elif not (names := [meta.name for meta in sheets if name_key(meta.name) == name_key(sheet)]):
                raise InputError(f"There is no sheet {sheet!r} in {path}. The sheets are {listed(book.sheet_names)}.")
            merges = path.suffix.lower() != ".ods"  # The library cannot list the merged cells of that format.
            tables = {name: _table(book.get_sheet_by_name(name, load_merged_cells=merges), wanted) for name in names}
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}.") from None
    filled = [name for name, table in tables.items() if table.num_rows]
    matching = [name for name in filled if holds(tables[name].column_names, wanted)] or filled
    if len(matching) > 1:
        raise InputError(f"{path} has rows in the sheets {listed(matching)}. Choose one with the sheet setting.")
    return tables[matching[0]] if matching else pa.table({})


def _table(sheet: CalamineSheet, wanted: Sequence[str]) -> pa.Table:
    if sheet.start is None:
        return pa.table({})
    head = [list(map(cell_text, row)) for row in islice(sheet.iter_rows(), SEARCHED_ROWS + sheet.start[0])]
    index = find_header(head[sheet.start[0] :], wanted) + sheet.start[0]
    return table_from_rows(head[index], _rows_below(sheet, index))


def _rows_below(sheet: CalamineSheet, header: int) -> Iterator[list[Any]]:
    """A cell merged over several rows gives its value to each."""
    left = sheet.start[1] if sheet.start else 0
    merged = {(top, column - left): bottom for (top, column), (bottom, _) in sheet.merged_cell_ranges or []}
    running: dict[int, tuple[int, Any]] = {}
    for index, row in islice(enumerate(sheet.iter_rows()), header + 1, None):
        for column in range(len(row) if merged else 0):
            if (index, column) in merged:
                running[column] = merged[index, column], row[column]
            elif column in running and index <= running[column][0]:
                row[column] = running[column][1]
        yield row
