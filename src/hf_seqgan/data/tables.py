"""A whole source with its own cells and types, for commands that write it out again."""

import logging
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hf_seqgan.data.files.cells import CSV, column_strings, stacked
from hf_seqgan.data.files.headers import name_key
from hf_seqgan.data.files.writing import all_plain, with_label_names, with_unique_names
from hf_seqgan.data.reading import find_parts
from hf_seqgan.data.settings import TableSettings

logger = logging.getLogger(__name__)


def read_typed(source: Any, *, optional_columns: Sequence[str] = (), **settings: Any) -> pa.Table:
    """Every column, and the rows that `read_rows` gives with `keep_empty`. `read_rows` can read the result too."""
    parts = list(find_parts(source, TableSettings.of(settings), optional_columns, logger.info))
    tables = [_with_range_index(table) for table, _ in parts]
    table, found = tables[0], parts[0][1]
    text, metadata = next(iter(found.values())), table.schema.metadata
    if len(parts) > 1:
        if any(other.schema.metadata != metadata for other in tables):  # Their class ids may stand for other names.
            tables = [all_plain(other) if other.schema.metadata == CSV else other for other in tables]
            tables, metadata = list(map(with_label_names, tables)), None
        spellings = {name_key(name): name for other in reversed(tables) for name in other.column_names}
        for i, (_, found) in enumerate(parts):
            names = [spellings[name_key(name)] for name in tables[i].column_names]
            names[next(iter(found.values()))] = table.column_names[text]
            tables[i] = with_unique_names(tables[i].rename_columns(names))
        table = stacked(tables).replace_schema_metadata(metadata)
    if metadata == CSV:
        columns = [_csv_cells(cells.cast(pa.string()), i == text) for i, cells in enumerate(table.columns)]
        return pa.table(columns, table.column_names, metadata=CSV)
    for i, field in enumerate(table.schema):
        if "extension<pandas" in str(field.type):  # Only pandas knows its months and intervals.
            table = table.set_column(i, field.name, column_strings(table, i))
    return table


def _with_range_index(table: pa.Table) -> pa.Table:
    """Of ids that run in even steps, pandas saves only the ends, which no longer fit once rows are added or sorted."""
    for index in (table.schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"] not in (None, *table.column_names):
            ids = range(index["start"], index["stop"], index["step"])
            if len(ids) == len(table):
                return table.append_column(str(index["name"]), pa.array(ids)).replace_schema_metadata()
    return table


def _csv_cells(cells: pa.ChunkedArray, is_text: bool) -> pa.ChunkedArray:
    """Empty cells are null. Whole numbers are integers if each is written back as it was typed, which 007 is not."""
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    whole = pc.all(pc.match_substring_regex(cells, r"^(0|-?[1-9]\d{0,14})$")).as_py()
    return cells.cast(pa.int64()) if whole and not is_text else cells
