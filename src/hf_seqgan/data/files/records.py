"""JSON, JSON Lines and Python lists: strings, or one mapping a row."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from itertools import islice
from typing import Any, NoReturn, TextIO

import pyarrow as pa
import pyarrow.compute as pc

from hf_seqgan.data.files.cells import CHUNK_ROWS, text_array
from hf_seqgan.data.files.headers import listed, name_key
from hf_seqgan.errors import InputError

MAX_KEYS = 1_000

_BLOCK = 1 << 20
_VISIBLE = re.compile(r"[^\s\ufeff]")


def read_json(file: TextIO, origin: str) -> pa.Table:
    return table_from_records(_json_records(_Scanner(file, origin)), origin)


def table_from_records(records: Iterable[Any], origin: str) -> pa.Table:
    records, tables, seen = iter(records), [], set[Any]()
    while chunk := list(islice(records, CHUNK_ROWS)):
        rows = [_as_row(record, origin) for record in chunk]
        names = dict.fromkeys(name for row in rows for name in row)
        seen |= names.keys()
        if len(seen) > MAX_KEYS:
            raise InputError(
                f"The rows of {origin} have over {MAX_KEYS:,} different keys. Give each row the same keys."
            )
        tables.append(pa.table({str(name): _column(rows, name) for name in names}))
    if not tables:
        return pa.table({})
    table = pa.concat_tables(tables, promote_options="default")
    columns: dict[str, pa.ChunkedArray] = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        twin = next((other for other in columns if name_key(other) == name_key(name)), None)
        # Some rows may say "Label" where others say "label". They are two columns only if one row has both.
        if twin is not None and not pc.any(pc.and_(column.is_valid(), columns[twin].is_valid())).as_py():
            name, column = twin, pc.coalesce(columns[twin], column)
        columns[name] = column
    return pa.table({name: column.fill_null("") for name, column in columns.items()})


def _column(rows: list[Mapping[str, Any]], name: str) -> pa.Array:
    cells = text_array([row.get(name) for row in rows])
    return pc.if_else(pc.equal(cells, ""), None, cells)


def _as_row(record: Any, origin: str) -> Mapping[str, Any]:
    if isinstance(record, dict | Mapping):
        return record
    if isinstance(record, str | float | None):
        return {"text": record}
    raise InputError(f"Each row of {origin} must be a string or a mapping, but one is {record!r:.60}.")


class _Scanner:
    """Parses one JSON value at a time, and holds little more of the file than that value."""

    def __init__(self, file: TextIO, origin: str) -> None:
        self.file, self.origin = file, origin
        self.text, self.position, self.line = "", 0, 1
        self.decode = json.JSONDecoder(parse_int=str, parse_float=str, strict=False).raw_decode  # 1.50 stays as typed.

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while not (found := _VISIBLE.search(self.text, self.position)):
            if not self._read_more():
                return ""
        self.position = found.start()
        return found[0]

    def skip(self, character: str) -> bool:
        found = self.peek() == character
        self.position += found
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self.decode(self.text, self.position)
            except json.JSONDecodeError as error:
                if not self._read_more():
                    self.fail(error.msg, error.pos)
            except RecursionError:
                self.fail("Nested too deeply", self.position)
            else:
                if end < len(self.text) or not self._read_more():
                    self.position = end
                    return value

    def fail(self, reason: str, position: int) -> NoReturn:
        line = self.line + self.text.count("\n", 0, position)
        raise InputError(f"Line {line} of {self.origin} is not valid JSON: {reason}.") from None

    def _read_more(self) -> bool:
        if more := self.file.read(max(_BLOCK, len(self.text) - self.position)):
            self.line += self.text.count("\n", 0, self.position)
            self.text, self.position = self.text[self.position :] + more, 0
        return bool(more)


def _json_records(scanner: _Scanner) -> Iterator[Any]:
    """The rows of one array, of one mapping, or of several values in a row."""
    if scanner.skip("["):
        while not scanner.skip("]"):
            yield scanner.value()
            if not scanner.skip(",") and scanner.peek() != "]":
                scanner.fail("Expecting ',' or ']'", scanner.position)
        if scanner.peek():
            scanner.fail("More follows the list of rows", scanner.position)
    elif scanner.peek():
        first = scanner.value()
        yield from [first] if scanner.peek() else unwrap(first, scanner.origin)
        while scanner.peek():
            yield scanner.value()


def _is_column(value: Any) -> bool:
    return isinstance(value, Sized) and not isinstance(value, str | Mapping)


def unwrap(document: Any, origin: str) -> Iterable[Any]:
    """The rows of a lone mapping: a list of rows under some key, a list or mapping for each column, or one row."""
    if not isinstance(document, Mapping) or not document:
        return [document]
    if {"columns", "data"} <= document.keys() <= {"columns", "data", "index"}:  # The "split" layout of pandas.
        return (dict(zip(document["columns"], row, strict=False)) for row in document["data"])
    values = list(document.values())
    tables = [
        key for key, value in document.items() if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    if all(_is_column(value) for value in values) and len(tables) < len(values):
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
