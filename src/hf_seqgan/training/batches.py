"""Rows of ids as padded batches."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc
import torch
from datasets import Dataset

from hf_seqgan.engine.phase import Batch
from hf_seqgan.models.tokens import pad


def row_lengths(dataset: Any) -> np.ndarray:
    if isinstance(dataset, Dataset):
        return pc.list_value_length(dataset.with_format("arrow")["input_ids"]).to_numpy()
    return np.array([len(dataset[row]["input_ids"]) for row in range(len(dataset))])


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
