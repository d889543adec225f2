"""Models must agree with their data: on where a sequence starts and ends, and from one resumption to the next."""

import json
import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow.compute as pc
from datasets import Dataset
from torch import nn
from transformers import PreTrainedModel

from hf_seqgan.errors import InputError
from hf_seqgan.models.discriminator import SeqGANDiscriminator
from hf_seqgan.models.generator import SeqGANGenerator
from hf_seqgan.models.language_model import adapt_language_model, adapt_tokenizer
from hf_seqgan.models.tokens import filler_id
from hf_seqgan.training.batches import row_lengths

CHECKED_ROWS = 200


def fit_to_data(generator: PreTrainedModel, discriminator: nn.Module, tokenizer: Any, dataset: Any) -> int:
    """Give the generator the data's length and return it. Refuse ids with which training would silently go wrong."""
    config, lengths = generator.config, row_lengths(dataset)
    longest = int(lengths.max()) - 1
    if isinstance(generator, SeqGANGenerator):
        config.max_sequence_length, generator.generation_config.max_length = longest, 1 + longest
    elif tokenizer is not None and not hasattr(config, "max_sequence_length"):
        adapt_tokenizer(tokenizer)
        adapt_language_model(generator, tokenizer, {}, longest)

    if isinstance(discriminator, SeqGANDiscriminator):
        # A model that pads with its end token needs no padding id.
        ids = [(c.bos_token_id, c.eos_token_id, filler_id(c)) for c in (config, discriminator.config)]
        if ids[0] != ids[1]:
            raise InputError(
                f"The start, end and padding ids are {ids[0]} in the generator but {ids[1]} in the discriminator."
            )
    rows = [list(dataset[int(row)]["input_ids"]) for row in lengths.argsort()[:CHECKED_ROWS]]
    if any(row[:1] != [config.bos_token_id] for row in rows):
        raise InputError(f"Each row of input_ids must begin with the start token, {config.bos_token_id}.")
    if lengths.min() < lengths.max() and not any(config.eos_token_id in row[1:] for row in rows):
        raise InputError("Rows of input_ids that differ in length must end with the configs' eos_token_id.")
    return longest


def corpus_checksum(generator: PreTrainedModel, tokenizer: Any, *datasets: Any) -> int:
    """Covers the ids of every row, and the tokens and attribute values that they stand for."""
    meanings: list[Any] = [
        tokenizer.get_vocab() if tokenizer else {},
        getattr(generator.config, "attribute_values", []),
    ]
    checksum = zlib.crc32(json.dumps([meanings, list(map(len, datasets))], sort_keys=True).encode())
    for dataset in datasets:
        for column in sorted({"input_ids", "attribute_ids"} & set(dataset[0])):
            for ids in _ids(dataset, column):
                checksum = zlib.crc32(np.ascontiguousarray(ids, np.int32).data, checksum)
    return checksum


def _ids(dataset: Any, column: str) -> Iterable[Any]:
    if isinstance(dataset, Dataset) and column in dataset.column_names:  # A transform may add the column.
        return (pc.list_flatten(batch[column]) for batch in dataset.with_format("arrow").iter(100_000))
    return (dataset[row][column] for row in range(len(dataset)))
