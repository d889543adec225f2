"""Rows of text and attribute values as the tensors that the models read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedConfig

from hf_seqgan.errors import InputError
from hf_seqgan.game.phase import Batch
from hf_seqgan.models.attributes import UNSTATED, find_id


def encode_attributes(
    rows: Mapping[str, Sequence[object]], count: int, config: PreTrainedConfig, strict: bool = True
) -> Tensor:
    """(count, A) ids. A missing column is unstated, and so is an unknown value unless `strict`."""
    ids = torch.full((count, len(config.attribute_names)), UNSTATED)
    for column, (name, choices) in enumerate(zip(config.attribute_names, config.attribute_values, strict=True)):
        if name not in rows:
            continue
        known: dict[object, int] = {value: i for i, value in enumerate(choices)}
        for value in dict.fromkeys(rows[name]).keys() - known.keys():
            try:
                known[value] = find_id(value, choices, name)
            except ValueError as error:
                if strict:
                    raise InputError(str(error)) from None
        ids[:, column] = torch.tensor([known.get(value, UNSTATED) for value in rows[name]])
    return ids


def pad(sequences: Sequence[Sequence[int]], filler: int) -> Tensor:
    padded = np.full((len(sequences), max(map(len, sequences))), filler, dtype=np.int64)
    for row, sequence in zip(padded, sequences, strict=True):
        row[: len(sequence)] = sequence
    return torch.from_numpy(padded)


@dataclass
class Collator:
    """Pads `input_ids` on the right. Rows without `attribute_ids` get a tensor with no columns."""

    filler: int

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> Batch:
        attribute_ids = np.array([row.get("attribute_ids", ()) for row in rows], dtype=np.int64)
        return {
            "input_ids": pad([row["input_ids"] for row in rows], self.filler),
            "attribute_ids": torch.from_numpy(attribute_ids),
        }
