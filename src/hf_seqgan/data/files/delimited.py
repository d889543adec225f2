"""CSV and TSV files. A row that does not fit the header is an error, never a guess."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TextIO

import pyarrow as pa

from hf_seqgan.data.files.cells import table_from_rows
from hf_seqgan.data.files.headers import SEARCHED_ROWS, find_header, holds
from hf_seqgan.errors import InputError

_FIX = 'Put a cell that holds a separator, a line break or a quote in quotes, and write its own quotes as "".'


class _QuoteError(InputError):
    pass


def read_delimited(file: TextIO, origin: str, usual_delimiter: str, wanted: Sequence[str]) -> pa.Table:
    head = list(islice(file, SEARCHED_ROWS))
    if head and head[0].startswith("```"):
        raise InputError(f"Line 1 of {origin} is a Markdown code fence. Remove it and the closing one.")
    declared = re.fullmatch(r'"?sep=(.)"?\s*', head[0]) if head else None  # Excel's own hint.
    delimiters = declared[1] if declared else usual_delimiter + ",;\t|"
    layouts = [_layout(["\n", *head[1:]] if declared else head, delimiter, wanted) for delimiter in delimiters]
    (named, width), delimiter, header_line = max(layouts, key=lambda layout: layout[0])
    below = filter(str.strip, head[header_line + 1 :])
    if named and width == 1 and not all(re.search(r"[,;\t|]\S", line) for line in below):
        delimiter = "\x1f"  # One column has no separator, and where Excel uses semicolons it leaves commas unquoted.
    try:
        return _table(_rows(file, origin, delimiter, header_line, quoted=True))
    except _QuoteError as error:
        if delimiter == "\t":  # Most programs write TSV without quoting, so a text may start with a quote.
            with suppress(InputError):
                return _table(_rows(file, origin, delimiter, header_line, quoted=False))
        raise InputError(str(error)) from None


def _layout(head: list[str], delimiter: str, wanted: Sequence[str]) -> tuple[tuple[bool, int], str, int]:
    """How well `delimiter` explains the header, and the number of lines above it."""
    reader = csv.reader(head, delimiter=delimiter, skipinitialspace=True)
    rows, starts = [], [0]
    with suppress(csv.Error):
        for row in reader:
            rows.append(row)
            starts.append(reader.line_num)
    index = find_header(rows, wanted)
    header = rows[index] if rows else []
    return (holds(header, wanted), len(header)), delimiter, starts[index]


def _table(rows: Iterator[list[str]]) -> pa.Table:
    return table_from_rows(next(rows, []), rows)


def _rows(file: TextIO, origin: str, delimiter: str, header_line: int, quoted: bool) -> Iterator[list[str]]:
    """The header, then each data row."""
    file.seek(0)
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    lines = islice(file, header_line, None)
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)  # type: ignore[arg-type]
    line, width = header_line + 1, 0
    try:
        yield (header := next(reader, []))
        line = header_line + reader.line_num + 1
        for row in reader:
            end = header_line + reader.line_num
            if end > line and delimiter == "\t" and any("\t" in cell and "\n" in cell for cell in row):
                raise csv.Error("a quote joins several rows")
            if not "".join(row).strip():
                row = [""] * len(header)
            else:
                spare = any(map(str.strip, row[len(header) :])) if len(row) > len(header) else False
                # Some exports end every data row with a separator.
                width = width or (len(header) if spare else max(len(header), len(row)))
                if len(row) != width or spare:
                    expected = len(header) if spare else width
                    fault = _QuoteError if end > line else InputError
                    raise fault(f"Line {line} of {origin} has {len(row)} cells instead of {expected}. {_FIX}")
            yield row
            line = end + 1
    except csv.Error as error:
        raise _QuoteError(f"Line {line} of {origin} has a stray quote or an overlong cell ({error}). {_FIX}") from None
