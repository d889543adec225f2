"""The training and validation rows, as the phases need them."""

import json
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import torch
from datasets import Dataset
from torch import Tensor
from torch.utils.data import Subset
from transformers import PreTrainedConfig, PreTrainedTokenizerFast, TrainingArguments

from hf_seqgan.data.tokenization import decode_texts
from hf_seqgan.data.tokenizer_settings import TokenizerSettings
from hf_seqgan.engine.phase import Batch
from hf_seqgan.errors import InputError
from hf_seqgan.models.attributes import UNSTATED
from hf_seqgan.models.protocols import Sequences
from hf_seqgan.models.tokens import pad, token_mask
from hf_seqgan.sampling.mix import AttributeMix
from hf_seqgan.sampling.schema import Schema
from hf_seqgan.sampling.secrets import Secrets

MAX_VALIDATION_ROWS = 2000
MAX_REFERENCE_ROWS = 20_000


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


class EncodedRows:
    """`training` and `validation` are fixed random rows to measure on."""

    def __init__(
        self, train: Any, held_out: Any, collate: Any, config: PreTrainedConfig, args: TrainingArguments
    ) -> None:
        datasets = {"train_dataset": train, "eval_dataset": held_out}
        for name, dataset in datasets.items():
            if dataset is None or not len(dataset) or "input_ids" not in dataset[0]:
                raise InputError(f"{name} needs at least one row, with the column input_ids.")
        self._ids = [_column(dataset, "input_ids") for dataset in datasets.values()]
        self._attributes = [_column(dataset, "attribute_ids") for dataset in datasets.values()]
        self.counts = {"train": len(train), "validation": len(held_out)}

        def draw(dataset: Any, limit: int) -> Sequences:
            rows = np.random.default_rng(args.seed).permutation(len(dataset))[:limit].tolist()
            batch = collate(Subset(dataset, range(len(dataset))).__getitems__(rows))
            return Sequences(batch["input_ids"].to(args.device), batch["attribute_ids"].to(args.device))

        self.training, self.validation = draw(train, MAX_REFERENCE_ROWS), draw(held_out, MAX_VALIDATION_ROWS)
        self.lengths = pc.list_value_length(self._ids[0]).to_numpy() - 1
        input_ids = self.training.input_ids
        mask = token_mask(input_ids, config)[:, 1:]
        self._lengths = mask.sum(1).float()
        self.mean_length, self.length_spread = float(self._lengths.mean()), float(self._lengths.std(correction=0))
        unknown = getattr(config, "unk_token_id", None)
        self.unknown_share = 0.0 if unknown is None else float((input_ids[:, 1:][mask] == unknown).float().mean())
        if (input_ids[:, 0] != config.bos_token_id).any():
            raise InputError(f"Each row of input_ids must begin with the start token, {config.bos_token_id}.")
        shortest = self._ids[0][int(self.lengths.argmin())].as_py()
        if np.ptp(self.lengths) and config.eos_token_id not in shortest[1:]:
            raise InputError("Rows of input_ids that differ in length must end with the configs' eos_token_id.")

    def draw_attributes(self, count: int) -> Tensor:
        """Attribute ids in the training rows' mix."""
        return self.training.attribute_ids[torch.randint(len(self.training.attribute_ids), (count,))]

    def usual_lengths(self, attribute_ids: Tensor) -> Tensor:
        """(B,): the mean length of the training rows that share most of each row's attributes."""
        distinct, rows = (
            attribute_ids.unique(dim=0, return_inverse=True) if attribute_ids.numel() else (attribute_ids[:1], [0])
        )
        matches = (distinct[:, None] == self.training.attribute_ids).sum(2)
        closest = (matches == matches.amax(1, keepdim=True)).float()
        return (closest @ self._lengths / closest.sum(1))[rows]

    def checksum(self, tokenizer: PreTrainedTokenizerFast, config: PreTrainedConfig) -> int:
        """Covers the ids of every row, and the tokens and attribute values that they stand for."""
        meanings = [tokenizer.get_vocab(), config.attribute_values, self.counts]
        checksum = zlib.crc32(json.dumps(meanings, sort_keys=True).encode())
        for chunk in (chunk for column in (*self._ids, *self._attributes) for chunk in column.chunks):
            checksum = zlib.crc32(np.array(chunk.flatten(), np.int32).data, checksum)
        return checksum

    def schema(self, tokenizer: PreTrainedTokenizerFast, config: PreTrainedConfig) -> Schema:
        """For rows that came without their table."""
        texts = [text for column in self._ids for text in decode_texts(tokenizer, column.to_pylist())]
        attribute_ids = torch.tensor(self._attributes[0].to_pylist(), dtype=torch.long)
        if attribute_ids.shape[1] != len(config.attribute_names):
            attribute_ids = torch.full((1, len(config.attribute_names)), UNSTATED)
        cut = any(config.eos_token_id not in (None, *ids[1:]) for ids in self._ids[0].to_pylist())
        mix, secrets = AttributeMix.of(attribute_ids), Secrets.of(texts, TokenizerSettings.min_word_rows)
        return Schema(["text", *config.attribute_names], "text", mix, secrets, cut=cut)


def _column(dataset: Any, name: str) -> pa.ChunkedArray:
    if isinstance(dataset, Dataset) and name in dataset.column_names and dataset.format["type"] != "custom":
        return dataset.with_format("arrow")[:][name]
    rows = [np.asarray(dataset[row].get(name, ()), np.int32) for row in range(len(dataset))]
    return pa.chunked_array([pa.array(rows, pa.list_(pa.int32()))])
