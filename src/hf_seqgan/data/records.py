"""JSON, JSON Lines and Python lists: strings, or one mapping a row."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, TextIO

import pyarrow as pa

from hf_seqgan.data.cells import CHUNK_ROWS, text_array
from hf_seqgan.data.headers import listed
from hf_seqgan.errors import InputError

_SPACE = re.compile(r"[\s\ufeff]+")


def read_json(file: TextIO, origin: str) -> pa.Table:
    return table_from_records(_json_records(file.read(), origin), origin)


def table_from_records(records: Iterable[Any], origin: str) -> pa.Table:
    records, tables = iter(records), []
    while chunk := list(islice(records, CHUNK_ROWS)):
        rows = [_as_row(record, origin) for record in chunk]
        names = dict.fromkeys(name for row in rows for name in row)
        tables.append(pa.table({str(name): text_array(row.get(name) for row in rows) for name in names}))
    if not tables:
        return pa.table({})
    table = pa.concat_tables(tables, promote_options="default")
    return pa.Table.from_arrays([column.fill_null("") for column in table.columns], names=table.column_names)


def _as_row(record: Any, origin: str) -> Mapping[str, Any]:
    if isinstance(record, dict | Mapping):
        return record
    if isinstance(record, str | float | None):
        return {"text": record}
    raise InputError(f"Each row of {origin} must be a string or a mapping, but one is {record!r:.60}.")


def _json_records(text: str, origin: str) -> Iterator[Any]:
    """The rows of one JSON document or of several in a row, parsed one at a time."""
    decode = json.JSONDecoder(parse_int=str, parse_float=str, strict=False).raw_decode  # 1.50 stays as typed.
    position = _skip(text, 0)
    try:
        if text.startswith("[", position):
            position = _skip(text, position + 1)
            while not text.startswith("]", position):
                record, position = decode(text, position)
                yield record
                position = _skip(text, position)
                if text.startswith(",", position):
                    position = _skip(text, position + 1)
                elif not text.startswith("]", position):
                    raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
            if (position := _skip(text, position + 1)) < len(text):
                raise json.JSONDecodeError("Extra data", text, position)
        first = position
        while position < len(text):
            record, end = decode(text, position)
            alone, position = position == first, _skip(text, end)
            yield from unwrap(record, origin) if alone and position == len(text) else [record]
    except json.JSONDecodeError as error:
        raise InputError(f"Line {error.lineno} of {origin} is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise InputError(f"The JSON in {origin} is nested too deeply to be a table.") from None


def _skip(text: str, position: int) -> int:
    return space.end() if (space := _SPACE.match(text, position)) else position


def unwrap(document: Any, origin: str) -> Iterable[Any]:
    """The rows of a lone mapping: a list of rows under some key, a list or mapping for each column, or one row."""
    if not isinstance(document, Mapping) or not document:
        return [document]
    values = list(document.values())
    tables = [
        key for key, value in document.items() if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if all(isinstance(value, list | tuple) for value in values) and len(tables) < len(values):
        if len(set(map(len, values))) > 1:
            raise InputError(f"The columns of {origin} differ in length.")
        return (dict(zip(document, row, strict=True)) for row in zip(*values, strict=True))
    if len(tables) > 1:
        raise InputError(f"There are several lists of rows in {origin}: {listed(tables)}. Keep one.")
    if tables:
        return document[tables[0]]
    if all(isinstance(value, dict) for value in values):
        if not all(key.isdecimal() for key in map(str, values[0])):  # Rows under their ids.
            return values
        indexes = dict.fromkeys(index for value in values for index in value)  # The default layout of pandas.
        return ({name: column.get(index) for name, column in document.items()} for index in indexes)
    return [document]
