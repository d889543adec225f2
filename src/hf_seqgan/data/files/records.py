"""JSON, JSON Lines and Python lists: strings, or one mapping a row."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from contextlib import suppress
from itertools import chain, islice
from numbers import Integral
from typing import Any

import pyarrow as pa
from pydantic_core import from_json

from hf_seqgan.data.files.cells import CHUNK_ROWS, stacked, typed_array
from hf_seqgan.data.files.headers import listed, name_key
from hf_seqgan.errors import InputError

MAX_KEYS = 1_000
_BLOCK = 1 << 22
_BETWEEN_ROWS = re.compile(rb"\}\s*,(?=\s*\{)")
_HALF_EMOJI = re.compile(rb"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")  # What is whole stands in the group.


def json_records(data: bytes, origin: str) -> Iterator[Any]:
    """The rows of one array, of one mapping, or of several values in a row."""
    data, start = (data if b"\n" in data else data.replace(b"\r", b"\n")).replace("\ufeff".encode(), b""), 0
    data = _HALF_EMOJI.sub(rb"\1", data) if re.search(rb"\\u[dD][89a-fA-F]", data) else data
    try:
        if opening := re.match(rb"\s*\[(?![-\d, ]*]\s*\[)", data):
            start = end = opening.end()
            while gap := _BETWEEN_ROWS.search(data, end + _BLOCK):  # All rows at once would triple the memory.
                with suppress(ValueError):  # A block that ends within a row does not parse, and so it grows.
                    yield from from_json(b"[" + data[start : gap.end() - 1] + b"]")
                    start = gap.end()
                end = gap.end()
            yield from from_json(b"[" + data[start:])
        elif re.search(rb'[}"]\s*\n\s*[{"]|]\s*\n\s*\[', data):
            for value in re.finditer(rb'\S.*(?:\n(?! *\{")[] \t}].*)*', data):  # A line, with any indented rest.
                start = value.start()
                yield from_json(value[0])
        else:
            yield from unwrap(document, origin) if isinstance(document := from_json(data), dict) else [document]
    except ValueError as error:
        if not (fault := re.fullmatch(r"(.*) at line (\d+) column \d+", str(error))):
            raise
        line = data.count(b"\n", 0, start) + int(fault[2])
        raise InputError(f"Line {line} of {origin} is not valid JSON: {fault[1]}.") from None


def table_from_records(records: Iterable[Any], origin: str) -> pa.Table:
    records, tables, spellings = iter(records), [], dict[str, Any]()
    while rows := [_as_row(record, origin) for record in islice(records, CHUNK_ROWS)]:
        names = {name: spellings.setdefault(name_key(str(name)), name) for name in dict.fromkeys(chain(*rows))}
        if len(spellings) > MAX_KEYS:
            raise InputError(f"The rows of {origin} have over {MAX_KEYS:,} different keys. Give each the same keys.")
        # Some rows may say "Label" where others say "label". They are two columns only if one row has both.
        if list(names) != list(names.values()) and all(len(set(map(names.get, row))) == len(row) for row in rows):
            rows = [{names[name]: cell for name, cell in row.items()} for row in rows]
            names = dict.fromkeys(names.values())
        tables.append(pa.table({str(name): typed_array([row.get(name) for row in rows]) for name in names}))
    return stacked(tables)


def _as_row(record: Any, origin: str) -> Mapping[str, Any]:
    record = record.tolist() if hasattr(record, "tolist") else record
    ids = isinstance(record, list | tuple) and all(isinstance(item, Integral) for item in record)
    if not (ids or isinstance(record, dict | str | int | float | Mapping | None)):
        raise InputError(f"Each row of {origin} must be a string, a mapping or token ids, but one is {record!r:.60}.")
    return record if isinstance(record, dict | Mapping) else {"text": record}


def unwrap(document: Mapping[str, Any], origin: str) -> Iterable[Any]:
    """The rows of a lone mapping: a list of rows under some key, a list or mapping for each column, or one row."""
    if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"}:  # The "split" layout of pandas.
        return (dict(zip(document["columns"], row, strict=False)) for row in document["data"])
    values = list(document.values())
    keys = [key for key, value in document.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(keys) < len(values) and all(isinstance(v, Sized) and not isinstance(v, str | Mapping) for v in values):
        if len(set(map(len, values))) > 1:
            raise InputError(f"The columns of {origin} differ in length.")
        return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
    if len(keys) > 1:
        raise InputError(f"There are several lists of rows in {origin}: {listed(keys)}. Keep one.")
    if keys or not all(isinstance(value, dict) for value in values):
        return document[keys[0]] if keys else [document]
    indexes = dict.fromkeys(chain(*values))  # Numbers in the default layout of pandas. Otherwise rows under their ids.
    rows = ({name: column.get(index) for name, column in document.items()} for index in indexes)
    return rows if all(str(index).isdecimal() for index in indexes) else values
