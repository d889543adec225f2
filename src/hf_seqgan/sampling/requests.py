"""Which attributes each new row should have."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedConfig

from hf_seqgan.data.values import apply_value_rules
from hf_seqgan.errors import InputError
from hf_seqgan.models.attributes import UNSTATED, find_id
from hf_seqgan.sampling.schema import Schema

ROWS_AT_ONCE = 2**15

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


def plan_rows(
    schema: Schema,
    attributes: Attributes,
    count: int,
    fixed: Mapping[str, Any],
    requested: Mapping[str, Sequence[Any]],
    balance: str | None,
    rng: torch.Generator,
) -> Iterator[Tensor]:
    """Attribute ids for `count` rows, a block at a time. `requested` rows repeat in order until there are enough."""
    named = [attribute_name(name, attributes) for name in (*fixed, *requested, *([balance] if balance else []))]
    for name in named:
        if named.count(name) > 1:
            raise InputError(f"{name!r} is chosen twice. Fix, request or balance it once.")
    pattern = encode_attributes(requested, len(next(iter(requested.values()), [None])), attributes, schema.value_rules)
    constant = encode_attributes({name: [value] for name, value in fixed.items()}, 1, attributes, schema.value_rules)
    for name in named[: len(fixed)]:
        if constant[0, list(attributes).index(name)] == UNSTATED:
            _find("", attributes[name], name)
    pattern = pattern.maximum(constant)
    # Shuffled, so that a last incomplete round favours no value.
    shares = torch.randperm(len(attributes[named[-1]]), generator=rng) if balance else None

    def blocks() -> Iterator[Tensor]:
        for start in range(0, count, ROWS_AT_ONCE):
            rows = torch.arange(start, min(count, start + ROWS_AT_ONCE))
            partial = pattern[rows % len(pattern)]
            if shares is not None:
                partial[:, list(attributes).index(named[-1])] = shares[rows % len(shares)]
            yield schema.mix.fill(partial, rng)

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
