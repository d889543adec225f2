"""Finding the header row of a sheet, and a column by its name."""

import re
import unicodedata
from collections.abc import Sequence

from hf_seqgan.errors import InputError

SEARCHED_ROWS = 50


def name_key(name: str) -> str:
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def holds(names: Sequence[str], wanted: Sequence[str]) -> bool:
    return set(map(name_key, wanted)) <= set(map(name_key, names))


def find_column(names: Sequence[str], wanted: str, origin: str) -> int:
    """The position of the one column called `wanted`, whatever its case and spaces."""
    matches = [i for i, name in enumerate(names) if name == wanted]
    matches = matches or [i for i, name in enumerate(names) if name_key(name) == name_key(wanted)]
    if not matches:
        raise InputError(f"There is no column {wanted!r} in {origin}. The columns are {listed(names)}.")
    if len(matches) > 1:
        raise InputError(f"There are {len(matches)} columns named {wanted!r} in {origin}. Rename all but one.")
    return matches[0]


def listed(names: Sequence[str], limit: int = 20) -> str:
    shown = ", ".join(repr(name if len(name) <= 40 else name[:40] + "...") for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> int:
    """The index of the header among the first rows of a sheet, below any titles and notes."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    for i, row in enumerate(rows):
        # A data row may hold a wanted name as a value, but then a row as wide stands right above it.
        above = [j for j in range(i) if not "".join(rows[j]).startswith("#")]
        if widths[i] and holds(row, wanted) and (all(widths[j] < widths[i] for j in above) or not widths[i - 1]):
            return i
    filled = sorted(filter(None, widths)) or [0]
    return next((i for i, width in enumerate(widths) if width * 2 > filled[len(filled) // 2]), 0)
