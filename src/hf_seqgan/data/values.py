"""Attribute values: one spelling each, ranges for numbers, and no identifiers.

The rules are plain JSON, learnt from the training rows and applied again to test files and requests.
"""

import bisect
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_seqgan.data.files.cells import STRING, text_array
from hf_seqgan.data.files.headers import find_column, holds, listed, name_key
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.spellings import NUMBER, Shown, cased_spellings, label_set, spelling_key
from hf_seqgan.errors import InputError

MAX_VALUES = 10_000
OUTLIERS = 2

ValueRules = dict[str, dict[str, Any]]


def apply_value_rules(rules: Mapping[str, Mapping[str, Any]], column: str, values: Iterable[Any]) -> list[str]:
    """`values` of `column` as training spelled them. A value that no rule covers comes back as it is."""
    texts, rule = text_array(values).to_pylist(), rules.get(column, {})
    converted = {text: _convert(text, rule) for text in set(texts)}
    known = {*rule.get("spellings", {}).values(), *rule.get("ranges", ())}
    if rule.get("merge") and (unknown := [text for text, value in converted.items() if text and value not in known]):
        shown = Shown(known, any_number="ranges" in rule)
        converted |= {text: _convert(shown.find(text) or text, rule) for text in unknown}
    return [converted[text] for text in texts]


def convert_values(table: pa.Table, rules: ValueRules) -> pa.Table:
    for column in rules:
        distinct = pc.unique(table[column])
        converted = pa.array(apply_value_rules(rules, column, distinct.to_pylist()), STRING)
        values = converted.take(pc.index_in(table[column], distinct))
        table = table.set_column(table.column_names.index(column), column, values)
    return table


def without_renamings(rules: ValueRules) -> ValueRules:
    """For sharing, since `value_map` may have given people pseudonyms."""
    shared = {}
    for column, rule in rules.items():
        kept = {key: value for key, value in rule["spellings"].items() if key == _key(value, rule)}
        shared[column] = rule | {"spellings": kept, "cased": [key for key in rule.get("cased", ()) if key in kept]}
    return shared


def value_counts(column: pa.ChunkedArray) -> Counter[str]:
    return Counter({item["values"]: item["counts"] for item in pc.value_counts(column).to_pylist()})


def learn_value_rules(
    table: pa.Table, columns: list[str], settings: CorpusSettings, summary: list[str], known: ValueRules
) -> ValueRules:
    bins = {}
    for item in settings.bins:
        name, _, count = item.rpartition("=")
        if not holds(columns, [name]):
            raise InputError(f"bins names {name!r}, which is not among the attribute_columns.")
        bins[columns[find_column(columns, name, "attribute_columns")]] = int(count)
    rules, unused = {}, dict.fromkeys(settings.value_map)
    for column in columns:
        counts = value_counts(table[column])
        rule: dict[str, Any] = {"merge": settings.merge_spellings, "spellings": {}}
        if any(value.startswith("[") and label_set(value) for value in counts):
            rule["sets"] = True
            counts = _count_changes(counts, rule, f"Sorted the labels in {{}} cells of {column!r}", summary)
        if settings.merge_spellings and (cased := cased_spellings(counts)):
            rule["cased"] = cased
            summary.append(f"Kept the values of {column!r} apart that differ in case: {listed(cased, 6)}.")
        keys = {_key(value, rule) for value in counts}
        for item in settings.value_map:
            if renaming := _renaming(item, column, columns):
                rule["spellings"][key := _key(renaming[0], rule)] = renaming[1]
                if key in keys:
                    unused.pop(item, None)
        counts = _count_changes(counts, rule, f"Renamed {{}} cells of {column!r} by value_map", summary)
        if column in bins:
            rule |= _ranges(counts, bins[column], column)
            summary.append(f"Cut {column!r} into ranges: {listed(rule['ranges'])}.")
        spellings: dict[str, str] = {}
        for value in [*rule["spellings"].values(), *sorted(counts, key=lambda value: (-counts[value], value))]:
            if settings.merge_spellings and not (column in bins and NUMBER.fullmatch(value)):
                spellings.setdefault(_key(value, rule), value)
        merging = {"merge": rule["merge"], "cased": rule.get("cased", []), "spellings": spellings}
        counts = _count_changes(counts, merging, f"Gave {{}} cells of {column!r} their commonest spelling", summary)
        if column not in bins and column not in known:
            _refuse_identifier(counts, column)
        earlier = known.get(column, {})
        rules[column] = rule | earlier | {"spellings": spellings | earlier.get("spellings", {}) | rule["spellings"]}
    if unused:
        summary.append(f"No value matches {listed(list(unused))} of value_map.")
    return rules


def _key(value: str, rule: Mapping[str, Any]) -> str:
    if not rule.get("merge"):
        return value
    return key if (key := spelling_key(value)) in rule.get("cased", ()) else key.casefold()


def _convert(value: str, rule: Mapping[str, Any]) -> str:
    if rule.get("sets"):
        value = label_set(value) or value
    value = rule.get("spellings", {}).get(_key(value, rule), value)
    if "ranges" in rule and value not in rule["ranges"] and NUMBER.fullmatch(value):
        return rule["ranges"][bisect.bisect_right(rule["edges"], float(value))]
    return value


def _renaming(item: str, column: str, columns: list[str]) -> tuple[str, str] | None:
    """The old and new value, if this item of `value_map` applies to `column`."""
    old, _, new = item.rpartition("=") if item.startswith(("<=", ">=")) else item.partition("=")
    scope, colon, rest = old.partition(":")
    if colon and holds(columns, [scope]):
        return (rest.strip(), new.strip()) if name_key(scope) == name_key(column) else None
    return old.strip(), new.strip()


def _count_changes(counts: Counter[str], rule: Mapping[str, Any], line: str, summary: list[str]) -> Counter[str]:
    converted: Counter[str] = Counter()
    changed = []
    for value, count in counts.items():
        converted[new := _convert(value, rule)] += count
        if new != value:
            changed.append(value)
    if changed:
        summary.append(line.replace("{}", f"{sum(map(counts.__getitem__, changed)):,}", 1) + f": {listed(changed, 5)}.")
    return converted


def _ranges(counts: Counter[str], bins: int, column: str) -> dict[str, Any]:
    """Ranges that hold about equally many rows. Words such as "NA" stay values of their own."""
    numbers = sorted((float(value), value) for value in counts if NUMBER.fullmatch(value))
    for value in counts:
        if not NUMBER.fullmatch(value) and (re.search(r"\d", value) or (value and not numbers)):
            raise InputError(f"{column!r} cannot be binned: {value!r} is not a plain number such as 1234.5.")
    if not numbers:
        raise InputError(f"{column!r} cannot be binned: it is empty.")
    left, size = sum(counts[value] for _, value in numbers), 0
    groups = [[numbers[0], numbers[0]]]
    for number, value in numbers:
        if (
            number > groups[-1][1][0]
            and len(groups) < bins
            and size + counts[value] / 2 > left / (bins - len(groups) + 1)
        ):
            groups.append([(number, value), (number, value)])
            left, size = left - size, 0
        groups[-1][1] = number, value
        size += counts[value]
    # A far outlier would stand in the name of its range, and draw that range's numbers away from all real ones.
    rows = [item for item in numbers for _ in range(min(counts[item[1]], 1 + OUTLIERS))]
    if len(rows) > 4 * OUTLIERS:
        first, last, low, high = groups[0], groups[-1], rows[OUTLIERS], rows[-1 - OUTLIERS]
        if 0 < 2 * (first[1][0] - low[0]) < low[0] - first[0][0]:
            first[0] = low
        if 0 < 2 * (high[0] - last[0][0]) < last[1][0] - high[0]:
            last[1] = high
    return {
        "edges": [low[0] for low, _ in groups[1:]],
        "ranges": [low[1] if low[0] == high[0] else f"{low[1]} to {high[1]}" for low, high in groups],
        "decimals": max(len(np.format_float_positional(number).partition(".")[2]) for number, _ in numbers),
    }


def _refuse_identifier(counts: Counter[str], column: str) -> None:
    values, rows = [value for value in counts if value], counts.total() - counts[""]
    if len(values) > MAX_VALUES or (len(values) >= 20 and len(values) * 2 > rows):
        fix = f"cut it into ranges with bins {column}=5, or " if all(map(NUMBER.fullmatch, values)) else ""
        raise InputError(
            f"{column!r} looks like an identifier: it has {len(values):,} different values in {rows:,} rows. "
            f"An attribute needs many rows for each value, so {fix}leave it out of attribute_columns."
        )
