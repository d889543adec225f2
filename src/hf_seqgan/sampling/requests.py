"""Which attributes each new row should have."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedConfig

from hf_seqgan.data.reading import read_attribute_rows
from hf_seqgan.data.values import apply_value_rules
from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.models.attributes import UNSTATED, find_id

Attributes = dict[str, list[str]]
"""The values of each column. An id is a place in such a list."""


def attributes_of(config: PreTrainedConfig) -> Attributes:
    return dict(zip(config.attribute_names, config.attribute_values, strict=True))


def encode_attributes(
    columns: Mapping[str, Sequence[Any]],
    count: int,
    attributes: Attributes,
    value_rules: Mapping[str, Any],
    *,
    strict: bool = True,
) -> Tensor:
    """(count, A) ids. Unstated: missing columns, blanks if training had none, unknown values unless `strict`."""
    ids = torch.full((count, len(attributes)), UNSTATED)
    for name, values in columns.items():
        choices = attributes[name := attribute_name(name, attributes)]
        known = {"": UNSTATED} | {value: i for i, value in enumerate(choices)}
        values = apply_value_rules(value_rules, name, values)
        for value in set(values) - known.keys():
            with contextlib.suppress(*[] if strict else [InputError]):
                known[value] = _find(value, choices, name)
        ids[:, list(attributes).index(name)] = torch.tensor([known.get(value, UNSTATED) for value in values])
    return ids


def with_attributes(rows: Rows, fixed: Mapping[str, Any], attributes: Attributes) -> Rows:
    labels: dict[str, list[Any]] = dict(rows.labels)
    for name, value in fixed.items():
        if (name := attribute_name(name, attributes)) in labels:
            raise InputError(f"{name!r} is given twice: as a column of the table and as a fixed attribute.")
        labels[name] = [value] * len(rows)
    return Rows(rows.texts, labels)


def read_requests(source: Any, attributes: Attributes, text_column: str, **reading: Any) -> dict[str, list[str]]:
    if not attributes:
        raise InputError("Cannot take requests: this run was trained without attribute_columns.")
    requested = read_attribute_rows(source, [*attributes, text_column], **reading)
    requested.pop(text_column, None)
    if not requested:
        raise InputError(f"The requests have none of the attribute columns: {', '.join(attributes)}.")
    return requested


def plan_rows(
    value_rules: Mapping[str, Any],
    attributes: Attributes,
    count: int,
    fixed: Mapping[str, Any],
    requested: Mapping[str, Sequence[Any]],
    balance: str | None,
    rng: torch.Generator,
    block_size: int,
) -> Iterator[Tensor]:
    """The stated attribute ids of `count` rows, a block at a time. `requested` rows repeat until there are enough."""
    if not hasattr(count, "__index__") or count < 1:
        raise InputError(f"n should be a whole number of at least 1, but it is {count!r}.")
    named = [attribute_name(name, attributes) for name in (*fixed, *requested, *([balance] if balance else []))]
    for name in named:
        if named.count(name) > 1:
            raise InputError(f"{name!r} is chosen twice. Fix, request or balance it once.")
    pattern = encode_attributes(requested, len(next(iter(requested.values()), [None])), attributes, value_rules)
    constant = encode_attributes({name: [value] for name, value in fixed.items()}, 1, attributes, value_rules)
    for name in named[: len(fixed)]:
        if constant[0, list(attributes).index(name)] == UNSTATED:
            _find("", attributes[name], name)
    pattern = pattern.maximum(constant)
    # Shuffled, so that a last incomplete round favours no value.
    shares = torch.randperm(len(attributes[named[-1]]), generator=rng) if balance else None

    def blocks() -> Iterator[Tensor]:
        for start in range(0, count, block_size):
            rows = torch.arange(start, min(count, start + block_size))
            partial = pattern[rows % len(pattern)]
            if shares is not None:
                partial[:, list(attributes).index(named[-1])] = shares[rows % len(shares)]
            yield partial

    return blocks()


def attribute_name(name: str, attributes: Attributes) -> str:
    """The column's name as training spelled it."""
    if not attributes:
        raise InputError(f"Cannot choose {name!r}: this run was trained without attribute_columns.")
    return list(attributes)[_find(name, list(attributes), "attribute")]


def _find(wanted: str, choices: Sequence[str], kind: str) -> int:
    try:
        return find_id(wanted, choices, kind)
    except ValueError as error:
        raise InputError(str(error)) from None
