"""Cells of any type as the strings that a person sees in them."""

import datetime
import decimal
import json
import math
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_seqgan.errors import InputError

STRING = pa.large_string()
CHUNK_ROWS = 20_000

_REPLACEMENTS = {
    r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f\x{feff}]": "",  # Terminal colours and other invisible leftovers.
    r"\r\n?|[\x0b\x0c\x{85}\x{2028}\x{2029}]": "\n",
    r"[\x{a0}\x{202f}]": " ",
}


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, np.floating):
        value = float(str(value))  # Widened directly, a narrow 0.1 would gain digits.
    if value is None or (isinstance(value, float) and math.isnan(value)):  # NaN is how pandas spells an empty cell.
        return ""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.15g}"  # Spreadsheets keep whole numbers as floats, and show 15 digits.
    if isinstance(value, decimal.Decimal):
        return f"{value:f}"  # `str` would give 0E-18.
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def text_array(values: Iterable[Any]) -> pa.Array:
    """Strings without surrounding space or control characters, and with accents composed."""
    try:
        texts = [value if type(value) is str else cell_text(value) for value in values]
        array = pa.array([unicodedata.normalize("NFC", text) for text in texts], STRING)
    except UnicodeError as error:
        sample = error.object[max(0, error.start - 30) : error.end]  # type: ignore[attr-defined]
        raise InputError(f"A cell holds a broken character, at the end of {sample!a}.") from None
    if pc.any(pc.match_substring_regex(array, "|".join(_REPLACEMENTS))).as_py():
        for pattern, replacement in _REPLACEMENTS.items():
            array = pc.replace_substring_regex(array, pattern, replacement)
    return pc.utf8_trim_whitespace(array)


def table_from_rows(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> pa.Table:
    """Convert a chunk at a time, so that a large file never exists as Python objects."""
    rows, columns = iter(rows), [[] for _ in names]  # type: ignore[var-annotated]
    while chunk := list(islice(rows, CHUNK_ROWS)):
        for column, values in zip(columns, zip(*chunk, strict=False), strict=False):
            column.append(text_array(values))
    return pa.Table.from_arrays([pa.chunked_array(column, STRING) for column in columns], names=list(names))
