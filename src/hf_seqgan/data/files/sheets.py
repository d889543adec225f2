"""The rows below the header of a CSV file or worksheet, as a table."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

import pyarrow as pa

from hf_seqgan.data.files.cells import CHUNK_ROWS, cell_text, stacked, text_array, typed_array
from hf_seqgan.data.files.headers import SEARCHED_ROWS, name_key
from hf_seqgan.errors import InputError

Rows = Iterable[tuple[int, list[Any]]]  # Each with the number of its line. An empty line has no cells.

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt|count|average|mean|合计|总计)[:：]?", re.IGNORECASE)
_NOTE = re.compile(r"(export|generat|print|creat|download)ed (on|at|by|from)\b|(source|total|note)s?:|page \d|©", re.I)


def table_from_sheet(names: Sequence[str], rows: Rows, origin: str) -> pa.Table:
    """Convert a chunk at a time, so that a large file never exists as Python objects."""
    last: deque[tuple[int, list[Any]]] = deque(maxlen=SEARCHED_ROWS)
    body, tables = _body(names, rows, last), []
    while chunk := list(islice(body, CHUNK_ROWS)):
        tables.append(pa.table({str(i): typed_array(cells[1:]) for i, cells in enumerate(zip_longest(names, *chunk))}))
    _refuse_footer([(line, [cell_text(cell).strip() for cell in row]) for line, row in last], origin)
    columns = zip(text_array(names).to_pylist(), stacked(tables).columns, strict=False)
    kept = [(name, cells) for name, cells in columns if name or any(map(cell_text, cells.unique().to_pylist()))]
    return pa.table([cells for _, cells in kept], [name for name, _ in kept], metadata={"sheet": ""})


def _body(names: Sequence[str], rows: Rows, last: deque[tuple[int, list[Any]]]) -> Iterator[list[Any]]:
    """Files that were joined repeat their header, and not always in the same order."""
    keys, order = list(map(name_key, names)), None
    starts = {mark + name.casefold() for name in names for mark in ("", "\ufeff") if len(names) > 1}
    for line, row in rows:
        if row and str(row[0]).casefold().replace('"', "") in starts:
            again = [name_key(cell_text(cell)) for cell in row]
            if sorted(again) == sorted(keys):
                order = None if again == keys else list(map(again.index, keys))
                continue
        last.append((line, row))
        if row:
            yield [row[i] if i < len(row) else None for i in order] if order else row


def _refuse_footer(rows: list[tuple[int, list[str]]], origin: str) -> None:
    """Notes and totals end many exports. They could be data, so they are neither learned nor dropped."""
    filled = [i for i, (_, row) in enumerate(rows) if any(row)]
    for count in range(1, min(len(filled), 6)):
        (line, row), above = rows[filled[-count]], [rows[i][1] for i in filled[:-count]]
        first, *others = filter(None, row)
        apart = filled[-count] > filled[-count - 1] + 1
        lone = count < len(above) and all(any(cells[1:]) for cells in above)
        lone = lone and not any(any(rows[i][1][1:]) for i in filled[-count:])
        numbers = all(re.match(r"\W*\d", cell) for cell in others) and set(others).difference(*above)
        total = count < 3 and _TOTAL.fullmatch(first) and (lone or numbers)
        if total or (lone and (apart or len(row) == 1)) or (_NOTE.match(first) and (lone or (apart and count == 1))):
            raise InputError(f"Line {line} of {origin}, {first!r:.80}, looks like a footer or totals. Remove it.")
