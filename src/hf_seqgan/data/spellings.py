"""Which strings are spellings of one attribute value."""

import ast
import contextlib
import datetime
import json
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from dateutil import parser

NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")

# The apostrophe that disarms a formula in CSV, a final period, and the ".0" of a whole number.
_IDLE_MARKS = r"^'(?=[=+@-])|(?<=\w)[.。]$|(?<=\d)(?<!\.\d)\.0$"
_FORMATTED = re.compile(r"([-(]?)[$€£¥]? ?(\d{1,3}(?:,\d{3})+|\d+)(?:\.(\d+))? ?([%$€£¥]?)\)?")
_STORED_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)? ?(\d\d:\d\d:\d\d)?")
_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_DEFAULTS = datetime.datetime(2000, 1, 1, 1, 1, 1), datetime.datetime(2004, 3, 20, 2, 2, 2)


def spelling_key(value: str) -> str:
    """Without width, spacing and idle marks, but with its case."""
    return re.sub(_IDLE_MARKS, "", " ".join(unicodedata.normalize("NFKC", value).split()))


def cased_spellings(counts: Mapping[str, int]) -> list[str]:
    """The keys whose case carries meaning, as in the genotypes AA, Aa and aa: none of them is a rare slip."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for value, count in counts.items():
        groups[(key := spelling_key(value)).casefold()][key] += count
    cased = []
    for group in groups.values():
        common = 1 + max(group.values()) / 4
        if sum(count >= common for count in group.values()) > 1:
            cased.append([key for key, count in group.items() if count >= min(common, 10)])
    keys = sorted(key for group in cased for key in group)
    # Yes and No beside yes and no are the habits of two writers.
    plain = all(key in (key.lower(), key.upper(), key.title(), key.capitalize()) for key in keys)
    return [] if len(cased) > 1 and plain and max(map(len, keys)) > 2 else keys


def label_set(value: str) -> str | None:
    """A list of labels, as JSON or as pandas writes it to CSV, in one order and without repeats."""
    for parse in (json.loads, ast.literal_eval) if value.startswith("[") else ():
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError):
            # NumPy prints no commas between the items, and Python would join them into one.
            items = {item.strip() if isinstance(item, str) else item for item in parse(re.sub(r"'\s+'", "', '", value))}
            ordered = sorted(items, key=lambda item: (item.casefold(), item) if isinstance(item, str) else ("", item))
            return json.dumps(ordered, ensure_ascii=False)
    return None


class Shown:
    """Finds a stored value from the way a spreadsheet shows it: 0.15 from 15%, or 2026-01-02 from Jan 2026."""

    def __init__(self, values: Iterable[str], any_number: bool = False) -> None:
        self.values, self.any_number = set(values), any_number
        self.numbers = {value: number[0] for value in self.values if (number := _number(value))}
        self.moments = {value: _stated(value) for value in self.values if value and _STORED_MOMENT.fullmatch(value)}

    def find(self, text: str) -> str | None:
        """The one value that `text` can stand for."""
        if number := _number(text):
            if self.any_number:
                return repr(number[0])
            gaps = {value: abs(stored - number[0]) for value, stored in self.numbers.items()}
            exact = [value for value, gap in gaps.items() if gap <= 2 * math.ulp(number[0])]
            matches = exact or [value for value, gap in gaps.items() if gap <= number[1]]
        else:
            readings = [_stated(text, dayfirst).items() for dayfirst in (False, True)] if self.moments else []
            matches = [v for v, stored in self.moments.items() if any(r and r <= stored.items() for r in readings)]
        matches += self.values & {json.dumps([text], ensure_ascii=False)}  # One label names the set of it alone.
        return matches[0] if len(matches) == 1 else None


def _number(text: str) -> tuple[float, float] | None:
    """The number, and how far the rounding of a percentage or an amount of money may have moved it."""
    if NUMBER.fullmatch(text):
        return float(text), 0
    if not (match := _FORMATTED.fullmatch(text)):
        return None
    sign, whole, decimals, unit = match.groups("")
    exponent = -len(decimals) - 2 * (unit == "%")
    return float(f"{'-' * bool(sign)}{whole.replace(',', '')}{decimals}e{exponent}"), 10.0**exponent / 2


def _stated(text: str, dayfirst: bool = False) -> dict[str, Any]:
    """The parts of a date or time that `text` gives: those that do not follow the parser's default."""
    try:
        one, other = (parser.parse(text, default=default, dayfirst=dayfirst, ignoretz=True) for default in _DEFAULTS)
    except (ValueError, OverflowError):
        return {}
    return {name: getattr(one, name) for name in _FIELDS if getattr(one, name) == getattr(other, name)}
