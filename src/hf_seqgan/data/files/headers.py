"""Finding the header row of a sheet, and a column by its name."""

import re
import statistics
import unicodedata
from collections.abc import Sequence

from hf_seqgan.errors import InputError

SEARCHED_ROWS = 50


def name_key(name: str) -> str:
    return re.sub(r'[\s_"\ufeff]', "", unicodedata.normalize("NFKC", name).casefold())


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
        above = [j for j in range(i) if not "".join(rows[j]).startswith(("#", "sep="))]
        if widths[i] and holds(row, wanted) and (all(widths[j] < widths[i] for j in above) or not widths[i - 1]):
            return i + 1, list(row)
    usual = statistics.median_high(filter(None, widths))
    return next((i + 1, list(rows[i])) for i, width in enumerate(widths) if width * 2 > usual)
