"""The text and attribute columns of a source, found by name."""

import difflib
import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hf_seqgan.data.files.headers import find_column, holds, listed
from hf_seqgan.data.files.sources import describe, read_table
from hf_seqgan.errors import InputError

_TOTAL = re.compile(r"((grand )?totals?|sum|合计|总计)[:：]?", re.IGNORECASE)


def read_rows(
    source: Any,
    *,
    text_column: str | None = None,
    attribute_columns: Sequence[str] = (),
    optional_columns: Sequence[str] = (),
    keep_empty: bool = False,
    **options: Any,
) -> dict[str, list[str]]:
    """The named columns under the requested names, text first. `options` are those of `read_table`.

    Rows without text are dropped unless `keep_empty`. A text file serves as any text column.
    """
    table = read_table(source, wanted=[text_column or "text", *attribute_columns], keep_empty=keep_empty, **options)
    found = locate_columns(table, describe(source), text_column, attribute_columns, optional_columns)
    table = table.select(list(found.values())).rename_columns(list(found))
    if not keep_empty:
        table = table.filter(pc.not_equal(table[0], ""))
    if not len(table):
        raise InputError(f"Column {table.column_names[0]!r} of {describe(source)} is empty.")
    return table.to_pydict()


def read_attribute_rows(source: Any, attribute_columns: Sequence[str], **options: Any) -> dict[str, list[str]]:
    """Those of `attribute_columns` that a table of requested rows holds. It needs no text column."""
    table, origin = read_table(source, wanted=attribute_columns, **options), describe(source)
    present = [name for name in attribute_columns if holds(table.column_names, [name])]
    absent = [name for name in attribute_columns if name not in present]
    for name in table.column_names:
        if not present or (not holds(present, [name]) and difflib.get_close_matches(name.lower(), absent, cutoff=0.7)):
            raise InputError(f"Column {name!r} of {origin} is not among the attributes: {listed(attribute_columns)}.")
    return {name: table[find_column(table.column_names, name, origin)].to_pylist() for name in present}


def locate_columns(
    table: pa.Table,
    origin: str,
    text_column: str | None,
    attribute_columns: Sequence[str],
    optional_columns: Sequence[str] = (),
) -> dict[str, int]:
    """The position of each column by its requested name, text first."""
    names = table.column_names
    if names == ["text"]:
        text = 0
    elif text_column is not None or holds(names, ["text"]):
        text = find_column(names, text_column or "text", origin)
    elif len(names) > 1:
        raise InputError(f"Choose the text_column of {origin}. The columns are {listed(names)}.")
    elif len(names[0].split()) > 3 or re.search(r"[.!?。！？，]|[^\x00-\u2e7f]{9}", names[0]):
        raise InputError(
            f"The header of {origin}, {listed(names)}, looks like a text. "
            'Add a first row that says "text", or give the header as text_column.'
        )
    else:
        text = 0
    last = [column[-1].as_py() for column in table.columns]
    if _TOTAL.fullmatch(last.pop(text)) and re.fullmatch(r"[\d\W]+", "".join(last)):
        raise InputError(f"The last row of {origin} looks like a row of totals, not a text. Remove it.")
    found = {text_column or ("text" if holds(names, ["text"]) else names[text]): text}
    present = [name for name in optional_columns if holds(names, [name]) and name not in attribute_columns]
    for name in (*attribute_columns, *present):
        if (position := find_column(names, name, origin)) in found.values():
            raise InputError(f"Column {name!r} is named twice among the text and attribute columns.")
        found[name] = position
    return found
