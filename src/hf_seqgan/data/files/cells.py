"""Cells in the types that their source gives them, and as the strings that a person sees in them."""

import datetime
import decimal
import json
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_seqgan.errors import InputError

STRING = pa.large_string()
CHUNK_ROWS = 8_000
FORMULA = r"'*[ \t\r\n]*[=+\-@＝＋－＠]"  # Such a cell is written after an apostrophe, so that it does not run.
CSV = {b"sheet": b"csv"}  # The metadata of a table whose cells are as a CSV file holds them.
ERROR = "#error"  # The one key of a cell that holds a workbook's error, such as #N/A.

_REPLACEMENTS = {
    r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f\x{feff}]": "",  # Terminal colours and other invisible leftovers.
    r"\r\n?|[\x0b\x0c\x{85}\x{2028}\x{2029}]": "\n",
    r"[\x{a0}\x{202f}]": " ",
}


def is_error(value: Any) -> bool:
    return isinstance(value, dict) and ERROR in value


def cell_text(value: Any) -> str:
    if value is None or is_error(value) or (isinstance(value, float | np.floating | datetime.date) and value != value):
        return ""  # NaN and NaT are how pandas spells an empty cell.
    if isinstance(value, list | tuple | set | np.ndarray | dict):
        return json.dumps(value if isinstance(value, dict) else list(value), ensure_ascii=False, default=cell_text)
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float | np.floating):
        # Spreadsheets keep whole numbers as floats, and show 15 digits. Without `str`, a narrow 0.1 would gain some.
        return f"{float(str(value)):.15g}"
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"  # `str` would give 0E-18.
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return value.decode() if isinstance(value, bytes) else str(value)


def text_array(values: Iterable[Any]) -> pa.Array:
    """Strings without surrounding space or control characters, and with accents composed."""
    texts = [value if type(value) is str else cell_text(value) for value in values]
    array = pa.array([unicodedata.normalize("NFC", text) for text in texts], STRING)
    if pc.any(pc.match_substring_regex(array, "|".join(_REPLACEMENTS))).as_py():
        for pattern, replacement in _REPLACEMENTS.items():
            array = pc.replace_substring_regex(array, pattern, replacement)
    return pc.utf8_trim_whitespace(array)


def typed_array(values: Any) -> pa.Array:
    """Cells of several types make a union. Left to itself, Arrow would take a number among dates for a date."""
    types = set(map(type, values)) - {type(None)} if str(getattr(values, "dtype", "object")) == "object" else set()
    if types == {datetime.date, datetime.datetime}:
        return pa.array(np.array(values, "datetime64[us]"))
    with suppress(pa.ArrowException, ValueError, TypeError, OverflowError):
        sparse = types == {dict} and len(set().union(*filter(None, values))) > 100  # Arrow gives each key a column.
        if (len(types) < 2 and not sparse) or types == {int, float}:
            return pa.array(values, from_pandas=True)
    if len(types) > 1:
        values = [float(str(cell)) if isinstance(cell, np.floating) else cell for cell in values]  # As in `cell_text`.
        kinds = list(dict.fromkeys(map(type, values)))
        parts = [typed_array([cell if type(cell) is kind else None for cell in values]) for kind in kinds]
        return pa.UnionArray.from_sparse(pa.array([kinds.index(type(cell)) for cell in values], pa.int8()), parts)
    # A text that was cut within an emoji cannot be encoded.
    return pa.array([cell_text(value).encode(errors="ignore") for value in values], STRING)


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    """One table below the other, by column name. Each cell keeps its type."""
    columns = {}
    for name in dict.fromkeys(name for table in tables for name in table.column_names):
        parts = [pa.table({name: t[name] if name in t.column_names else pa.nulls(len(t))}) for t in tables]
        try:
            columns[name] = pa.concat_tables(parts, promote_options="permissive")[name]
        except pa.ArrowException:
            columns[name] = typed_array([cell for part in parts for cell in part[name].to_pylist()])
    return pa.table(columns)


def plain(table: pa.Table, positions: Iterable[int]) -> pa.Table:
    """Columns of one type, without a workbook's errors or the apostrophes that keep CSV cells from running."""
    for i in positions:
        name, cells = table.column_names[i], table[i]
        if table.schema.metadata == CSV:
            name = re.sub(f"^'(?={FORMULA})", "", name)
            if cells.type == pa.string() and pc.any(pc.starts_with(cells, "'")).as_py():
                cells = pc.replace_substring_regex(cells, f"^'({FORMULA})", r"\1")
        elif pa.types.is_union(cells.type) or ERROR in str(cells.type):
            values = [None if is_error(cell) else cell for cell in cells.to_pylist()]
            if pa.types.is_union((cells := typed_array(values)).type):
                cells = pa.array([cell if cell is None else cell_text(cell) for cell in values], STRING)
        table = table.set_column(i, table.field(i).with_name(name).with_type(cells.type), cells)
    return table


def class_names(table: pa.Table, column: str) -> list[str]:
    """The names behind a `ClassLabel` column or a list of them, which `datasets` notes in the schema."""
    info = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}")).get("info", {})
    feature = (info.get("features") or {}).get(column, {})
    return (feature[0] if isinstance(feature, list) else feature.get("feature", feature)).get("names") or []


def column_strings(table: pa.Table, position: int) -> pa.ChunkedArray:
    name, kind = table.column_names[position], table.field(position).type
    labels, chunks = class_names(table, name), (batch[0] for batch in table.select([position]).to_batches(CHUNK_ROWS))
    if kind in (pa.string(), STRING):  # Most cells repeat others.
        chunks = (cells.dictionary_encode() for cells in chunks)
    with suppress(ValueError, OverflowError):  # Bytes that are not UTF-8, or a date past 9999.
        if not (pa.types.is_struct(kind) and "binary" in str(kind)):  # Images and sound.
            return pa.chunked_array([_strings(cells, labels) for cells in chunks], STRING)
    raise InputError(f"Column {name!r} is not text.")


def _strings(cells: pa.Array, labels: list[str]) -> pa.Array:
    if pa.types.is_dictionary(cells.type):
        return _strings(cells.dictionary, labels).take(cells.indices).fill_null("")
    if pa.types.is_floating(cells.type) or isinstance(cells.type, pa.ExtensionType):  # Such as the months of pandas.
        return text_array(cells.to_pandas().to_numpy())
    return text_array(label_names(cells.to_pylist(), labels) if labels else cells.to_pylist())


def label_names(cell: Any, labels: list[str]) -> Any:
    if isinstance(cell, list):
        return [label_names(item, labels) for item in cell]
    return None if cell is None or cell < 0 else labels[cell]
