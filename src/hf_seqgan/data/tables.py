"""A whole source with its own cells and types, for commands that write it out again."""

import logging
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hf_seqgan.data.files.cells import column_strings, stacked
from hf_seqgan.data.files.delimited import CSV
from hf_seqgan.data.files.headers import name_key
from hf_seqgan.data.files.writing import with_label_names
from hf_seqgan.data.reading import read_parts
from hf_seqgan.data.settings import TableSettings

logger = logging.getLogger(__name__)


def read_typed(source: Any, *, optional_columns: Sequence[str] = (), **settings: Any) -> pa.Table:
    """Every column, and the rows that `read_rows` gives with `keep_empty`. `read_rows` can read the result too."""
    parts = list(read_parts(source, TableSettings.of(settings), optional_columns, logger.info))
    (table, found), tables = parts[0], [table for table, _ in parts]
    text, metadata = next(iter(found.values())), table.schema.metadata
    if len(parts) > 1:
        if any(other.schema.metadata != metadata for other in tables):  # Their class ids may stand for other names.
            tables, metadata = list(map(with_label_names, tables)), None
        spellings = {name_key(name): name for other in reversed(tables) for name in other.column_names}
        for i, (other, found) in enumerate(parts):
            names = [spellings[name_key(name)] for name in other.column_names]
            names[next(iter(found.values()))] = table.column_names[text]
            tables[i] = tables[i].rename_columns(names)
        table = stacked(tables).replace_schema_metadata(metadata)
    if metadata == CSV:
        return pa.table([_csv_cells(cells, i == text) for i, cells in enumerate(table.columns)], table.column_names)
    for i, field in enumerate(table.schema):
        if "extension<pandas" in str(field.type):  # Only pandas knows its months and intervals.
            table = table.set_column(i, field.name, column_strings(table, i))
    return table


def _csv_cells(cells: pa.ChunkedArray, is_text: bool) -> pa.ChunkedArray:
    """Empty cells are null. Whole numbers are integers if each is written back as it was typed, which 007 is not."""
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    whole = pc.all(pc.match_substring_regex(cells, r"^(0|-?[1-9]\d{0,14})$")).as_py()
    return cells.cast(pa.int64()) if whole and not is_text else cells
