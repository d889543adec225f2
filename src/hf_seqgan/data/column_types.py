"""Attribute values, which the models know as strings, back in the types of the source.

A column's type is plain JSON: `{"type": "int64"}`, with `labels` for a `ClassLabel` and `list` for sets of labels.
"""

import contextlib
import datetime
import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_seqgan.data.files.cells import cell_text, class_names
from hf_seqgan.data.files.delimited import CSV

ColumnTypes = dict[str, dict[str, Any]]

_STRING = {"type": "string"}
_CODE = re.compile(r"[+-]?0[\dxX]|\+|\d{16}|(?i:[+-]?(nan|inf))")  # 007 and +49 are not numbers to their writers.


def fit_types(source: pa.Table, values: pa.Table, rules: Mapping[str, Mapping[str, Any]]) -> ColumnTypes:
    """For each column of `values`, its type in `source`, or strings if a value such as a renamed one does not fit."""
    types = {}
    for name in values.column_names:
        rule, distinct, types[name] = rules.get(name, {}), pc.unique(values[name]).to_pylist(), _STRING
        for kind in _candidates(source, name, distinct, rule):
            if fits_type(distinct, kind, rule):
                types[name] = kind
                break
    return types


def fits_type(values: Sequence[str], kind: Mapping[str, Any], rule: Mapping[str, Any]) -> bool:
    with contextlib.suppress(ValueError, TypeError, KeyError, pa.ArrowException):
        restore_column(values, kind, rule, np.random.default_rng(0))
        return True
    return False


def restore_types(
    columns: Mapping[str, Sequence[str]],
    types: Mapping[str, Mapping[str, Any]],
    rules: Mapping[str, Mapping[str, Any]],
    rng: np.random.Generator,
) -> pa.Table:
    """A batch of strings as a table from which `Dataset` takes its features. A column without a type stays as it is."""
    arrays, features = {}, {}
    for name, values in columns.items():
        kind = types.get(name)
        arrays[name] = restore_column(values, kind, rules.get(name, {}), rng) if kind else pa.array(values, pa.string())
        if kind and "labels" in kind:
            labels = {"_type": "ClassLabel", "names": kind["labels"]}
            features[name] = {"_type": "List", "feature": labels} if kind.get("list") else labels
    return pa.table(
        arrays, metadata={"huggingface": json.dumps({"info": {"features": features}})} if features else None
    )


def restore_column(
    values: Sequence[str], kind: Mapping[str, Any], rule: Mapping[str, Any], rng: np.random.Generator
) -> pa.Array:
    """An empty value becomes null, and a range a number that is drawn from it."""
    if kind.get("list"):
        lists = pa.array(
            [list(map(cell_text, json.loads(value))) if value else None for value in values], pa.list_(pa.string())
        )
        items = restore_column(lists.values.to_pylist(), {**kind, "list": False}, {}, rng)
        return pa.ListArray.from_arrays(lists.offsets, items, mask=lists.is_null())
    if "labels" in kind:
        ids = {name: i for i, name in enumerate(kind["labels"])}
        return pa.array([ids[value] if value else None for value in values], pa.int64())
    arrow_type = _arrow_type(kind)
    if "ranges" in rule:
        values = _draw(values, rule, rng)
    if pa.types.is_time(arrow_type):  # Arrow casts no string to a time.
        return pa.array([datetime.time.fromisoformat(value) if value else None for value in values], arrow_type)
    return pa.array([value or None for value in values], pa.string()).cast(arrow_type)


def _draw(values: Sequence[str], rule: Mapping[str, Any], rng: np.random.Generator) -> list[str]:
    """Uniformly from each range, to as many decimals as the column had."""
    drawn, decimals = np.array(values, object), rule.get("decimals", 0)
    for name in rule["ranges"]:
        if len(ends := name.split(" to ")) == 2:
            rows, step = np.flatnonzero(drawn == name), 10.0**-decimals
            low, high = map(float, ends)
            numbers = rng.uniform(low - step / 2, high + step / 2, len(rows)).clip(low, high)
            drawn[rows] = [f"{number:z.{decimals}f}" for number in numbers]
    return drawn.tolist()


def _candidates(source: pa.Table, name: str, values: list[str], rule: Mapping[str, Any]) -> list[dict[str, Any]]:
    kind = source.schema.field(name).type
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if source.schema.metadata == CSV:  # As `pandas.read_csv` would, so that samples can join the real rows.
        if any(map(_CODE.match, values)) or not any(values):
            return []
        truths = all(value.lower() in ("true", "false", "") for value in values)
        return [{"type": "bool"}] if truths else [{"type": "int64"}, {"type": "double"}]
    extra: dict[str, Any] = {"labels": labels} if (labels := class_names(source, name)) else {}
    if "list" in str(kind).partition("<")[0]:
        kind, extra = kind.value_type, extra | {"list": True}
    if pa.types.is_timestamp(kind):
        kind, extra = pa.timestamp(kind.unit), extra | ({"zone": kind.tz} if kind.tz else {})
    elif pa.types.is_decimal(kind):
        return [{"type": "decimal", "digits": [kind.precision, kind.scale], **extra}]
    wider = [{"type": "double"}] if "int" in str(kind) and not extra else []  # A later file may hold fractions.
    return [{"type": str(kind), **extra}, *wider]


def _arrow_type(kind: Mapping[str, Any]) -> pa.DataType:
    if "digits" in kind:
        return pa.decimal128(*kind["digits"])
    plain = pa.type_for_alias(kind["type"])
    return pa.timestamp(plain.unit, kind["zone"]) if "zone" in kind else plain
