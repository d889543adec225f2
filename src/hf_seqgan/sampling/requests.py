"""Which attributes each new row should have."""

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


def encode_attributes(
    columns: Mapping[str, Sequence[Any]],
    count: int,
    config: PreTrainedConfig,
    value_rules: Mapping[str, Any],
    *,
    strict: bool = True,
) -> Tensor:
    """(count, A) ids. Unstated: missing columns, blanks if training had none, unknown values unless `strict`."""
    ids = torch.full((count, len(config.attribute_names)), UNSTATED)
    for name, values in columns.items():
        column = _column(name, config)
        name, choices = config.attribute_names[column], config.attribute_values[column]
        known = {"": UNSTATED} | {value: i for i, value in enumerate(choices)}
        values = apply_value_rules(value_rules, name, values)
        for value in dict.fromkeys(values):
            try:
                known[value] = known[value] if value in known else find_id(value, choices, name)
            except ValueError as error:
                if strict:
                    raise InputError(str(error)) from None
        ids[:, column] = torch.tensor([known.get(value, UNSTATED) for value in values])
    return ids


def plan_rows(
    schema: Schema,
    config: PreTrainedConfig,
    count: int,
    fixed: Mapping[str, Any],
    requested: Mapping[str, Sequence[Any]],
    balance: str | None,
    rng: torch.Generator,
) -> Iterator[Tensor]:
    """Attribute ids for `count` rows, a block at a time. `requested` rows repeat in order until there are enough."""
    named = [_column(name, config) for name in (*fixed, *requested, *([balance] if balance else []))]
    for column in named:
        if named.count(column) > 1:
            raise InputError(f"{config.attribute_names[column]!r} is chosen twice. Fix, request or balance it once.")
    num_requested = len(next(iter(requested.values()), [None]))
    pattern = encode_attributes(requested, num_requested, config, schema.value_rules)
    constant = encode_attributes({name: [value] for name, value in fixed.items()}, 1, config, schema.value_rules)
    for column in named[: len(fixed)]:
        if constant[0, column] == UNSTATED:
            _find("", config.attribute_values[column], config.attribute_names[column])
    pattern = pattern.maximum(constant)
    # Shuffled, so that a last incomplete round favours no value.
    shares = torch.randperm(len(config.attribute_values[named[-1]]), generator=rng) if balance else None

    def blocks() -> Iterator[Tensor]:
        for start in range(0, count, ROWS_AT_ONCE):
            rows = torch.arange(start, min(count, start + ROWS_AT_ONCE))
            partial = pattern[rows % len(pattern)]
            if shares is not None:
                partial[:, named[-1]] = shares[rows % len(shares)]
            yield schema.mix.fill(partial, rng)

    return blocks()


def attribute_name(name: str, config: PreTrainedConfig) -> str:
    """The column's name as training spelled it."""
    return config.attribute_names[_column(name, config)]


def _column(name: str, config: PreTrainedConfig) -> int:
    if not config.attribute_names:
        raise InputError(f"Cannot choose {name!r}: this run was trained without attribute_columns.")
    return _find(name, config.attribute_names, "attribute")


def _find(wanted: str, choices: Sequence[str], kind: str) -> int:
    try:
        return find_id(wanted, choices, kind)
    except ValueError as error:
        raise InputError(str(error)) from None
