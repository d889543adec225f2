"""CSV and TSV files. A row with more cells than the header is an error, never a guess."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice

import pyarrow as pa

from hf_seqgan.data.files.cells import CSV
from hf_seqgan.data.files.headers import SEARCHED_ROWS, Rows, find_header, holds, table_from_sheet
from hf_seqgan.data.files.text import open_text
from hf_seqgan.errors import InputError

_OPEN_QUOTE = re.compile(rb'"(?<![^\t\r\n]")(?!(?:[^"\t\r\n]|"")*+"(?![^\t\r\n]))')
_FIX = 'Put a cell that holds a separator, a line break or a quote in quotes, and write its own quotes as "".'


def read_delimited(data: bytes, origin: str, wanted: Sequence[str], header: bool) -> pa.Table:
    if data.startswith(b"```"):
        raise InputError(f"Line 1 of {origin} is a Markdown code fence. Remove it and the closing one.")
    data = re.sub(rb'\A(\xef\xbb\xbf)?"?sep=."?(?=\s)', rb"\1", data, count=1)  # Excel's own hint is no row.
    head = list(islice(open_text(data), SEARCHED_ROWS))
    # U+001F stands in no text. One column has no separator, and its commas are often not quoted.
    layouts = [_layout(head, delimiter, wanted, header) for delimiter in "\x1f\t;,|"]
    _, delimiter, skipped, names = max(layouts, key=lambda layout: layout[0])
    rows = _rows(data.rstrip() if len(names) == 1 else data, origin, delimiter, skipped, len(names))
    table = table_from_sheet(names, rows, origin)
    return pa.table([cells.cast(pa.string()) for cells in table.columns], table.column_names, metadata=CSV)


def _layout(head: list[str], delimiter: str, wanted: Sequence[str], header: bool) -> tuple[tuple, str, int, list[str]]:
    """How well `delimiter` explains the first lines, itself, the number of lines above the data, and the names."""
    reader, rows, ends = csv.reader(head, delimiter=delimiter, skipinitialspace=True), [], [0]
    with suppress(csv.Error):
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    first, names = find_header(rows, wanted, header)
    # Prose has a space after its commas and semicolons, and a table seldom has.
    lines = list(filter(str.strip, re.sub(r'"[^"]*"', "x", "".join(head)).split("\n")))
    tight = sum(bool(re.search(re.escape(delimiter) + "(?! )" * (delimiter != "\t"), line)) for line in lines)
    named, on_top = holds(names, wanted), header and not any(map(any, rows[: first - 1]))
    if len(names) == 1:  # Where every row has a separator, the header lacks a name.
        plausible = delimiter == "\x1f" or tight >= len(lines) - 1 > 0
    else:
        plausible = named or on_top or tight * 2 > len(lines)
    return (plausible, named, len(names) * header, tight), delimiter, ends[first], names


def _rows(data: bytes, origin: str, delimiter: str, skipped: int, width: int) -> Rows:
    # Most programs write TSV without quoting, so a text may start with a quote. Those that write a mark do quote.
    bare = delimiter == "\t" and not data.startswith(b"\xef\xbb\xbf") and bool(_OPEN_QUOTE.search(data))
    bare = bare and all(row.count("\t") == width - 1 for row in islice(open_text(data), skipped, None) if row.strip())
    padded = f"{delimiter} " in next(islice(open_text(data), max(skipped - 1, 0), None), "")
    # A space after a separator belongs to its cell, unless the header has one too or a quote follows.
    skip = padded or bool(re.search(rb' "(?<=[ \n%b] ")(?!"[^\r\n,;])' % delimiter.encode(), data))
    text, line = "", skipped + 1
    lines = ((text := each) for each in islice(open_text(data, newline=""), skipped, None))
    reader = csv.reader(lines, delimiter=delimiter, quotechar=None if bare else '"', skipinitialspace=skip, strict=True)
    try:
        for row in reader:
            # A spare separator at the end is harmless, unless it is there because a text was not quoted.
            spaced = len(row) > width and not padded and f"{delimiter} " in text.partition('"')[0].rstrip()
            if spaced or (len(row) > width and "".join(row[width:]).strip()):
                raise InputError(f"Line {line} of {origin} has {len(row)} cells instead of {width}. {_FIX}")
            yield line, row if len(row) == width else row[:width] if text.strip() else [""] * (width == 1)
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"Line {line} of {origin} has a stray quote or an overlong cell ({error}). {_FIX}") from None
