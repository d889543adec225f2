"""The header, rows and footer of a CSV file or worksheet, and a column by its name."""

import re
import statistics
import unicodedata
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Any

import pyarrow as pa

from hf_seqgan.data.files.cells import CHUNK_ROWS, cell_text, stacked, text_array, typed_array
from hf_seqgan.errors import InputError

SEARCHED_ROWS = 50
Rows = Iterable[tuple[int, list[Any]]]  # Each with the number of its line. An empty line has no cells.

_TOTAL = re.compile(r"(?i)((grand |sub)?totals?( [\w ]+[^su]s)?|sum|summe|gesamt|count|average|mean|合计|总计)[:：]?")
_COUNT = re.compile(
    r"(?i)\(?\d[\d,. ]*(row|record|result)s?( \w+ed)?[.)]?|(total|number of) (row|record|review)s\W*\d*"
)
_NOTE = re.compile(r"(export|generat|print|creat|download)ed (on|at|by|from)\b|(source|total|note)s?:|page \d|©", re.I)


def name_key(name: str) -> str:
    return re.sub(r"""^'|[\s_"\ufeff]""", "", unicodedata.normalize("NFKC", name).casefold())


def holds(names: Sequence[str], wanted: Sequence[str]) -> bool:
    return set(map(name_key, wanted)) <= set(map(name_key, names))


def find_column(names: Sequence[str], wanted: str, origin: str, hint: str = "") -> int:
    """The position of the one column called `wanted`, whatever its case and spaces."""
    matches = [i for i, name in enumerate(names) if name == wanted]
    matches = matches or [i for i, name in enumerate(names) if name_key(name) == name_key(wanted)]
    if not matches:
        raise InputError(f"There is no column {wanted!r} in {origin}. The columns are {listed(names)}.{hint}")
    if len(matches) > 1:
        raise InputError(f"There are {len(matches)} columns named {wanted!r} in {origin}. Rename all but one.")
    return matches[0]


def listed(names: Sequence[str], limit: int = 20) -> str:
    shown = ", ".join(repr(name if len(name) <= 40 else name[:40] + "...") for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str], header: bool) -> tuple[int, list[str]]:
    """Where the data starts among the first rows of a sheet, below any titles and notes, and its column names."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not (header and any(widths)):
        return 0, [f"column_{i + 1}" for i in range(statistics.mode([len(row) for row in rows if row] or [1]))]
    for i, row in enumerate(rows):
        # A data row may hold a wanted name as a value, but then a row as wide stands right above it.
        above = [j for j in range(i) if not "".join(rows[j]).startswith("#")]
        if widths[i] and holds(row, wanted) and (all(widths[j] < widths[i] for j in above) or not widths[i - 1]):
            return i + 1, list(row)
    usual = statistics.median_high(filter(None, widths))
    return next((i + 1, list(rows[i])) for i, width in enumerate(widths) if width * 2 > usual)


def table_from_sheet(names: Sequence[str], rows: Rows, origin: str) -> pa.Table:
    """Convert a chunk at a time, so that a large file never exists as Python objects."""
    last: deque[tuple[int, list[Any]]] = deque(maxlen=SEARCHED_ROWS)
    body, tables = _body(names, rows, last), []
    while chunk := list(islice(body, CHUNK_ROWS)):
        tables.append(pa.table({str(i): typed_array(cells[1:]) for i, cells in enumerate(zip_longest(names, *chunk))}))
    _refuse_footer([(line, [cell_text(cell).strip() for cell in row]) for line, row in last], origin)
    columns = zip(text_array(names).to_pylist(), stacked(tables).columns, strict=False)
    kept = [(name, cells) for name, cells in columns if name or "".join(map(cell_text, cells.to_pylist())).strip()]
    return pa.table([cells for _, cells in kept], [name for name, _ in kept], metadata={"sheet": ""})


def _body(names: Sequence[str], rows: Rows, last: deque[tuple[int, list[Any]]]) -> Iterator[list[Any]]:
    """Files that were joined repeat their header, and not always in the same order."""
    keys, order = list(map(name_key, names)), None
    marks = {case(name) for name in names if name for case in (str, str.strip, str.lower, str.upper, str.title)}
    for line, row in rows:
        # The second cell is the quick test, since the first may hold a byte-order mark.
        if row[1:] and str(row[1]) in marks and sorted(again := [name_key(cell_text(c)) for c in row]) == sorted(keys):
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
        novel = any(cell and cell not in cells for cell, *cells in zip_longest(row, *above) if cell != first)
        numbers = all(re.match(r"\W*\d", cell) for cell in others)
        total = (_TOTAL.fullmatch(first) and (lone or (numbers and novel))) or (_COUNT.fullmatch(first) and numbers)
        if (total and count < 3) or (lone and apart) or (_NOTE.match(first) and (lone or (apart and count == 1))):
            raise InputError(f"Line {line} of {origin}, {first!r:.80}, looks like a footer. Remove it or move it up.")
