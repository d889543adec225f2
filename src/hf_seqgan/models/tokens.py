"""Where sequences end. `input_ids` start with the start token and are padded on the right."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedConfig

MAX_PADDING = 2**9
"""Tokens of padding that cost a CPU as much as another pass."""


def filler_id(config: PreTrainedConfig) -> int:
    """The token that follows the end token in a padded batch."""
    ids = (config.pad_token_id, config.eos_token_id, config.bos_token_id)
    return next(token for token in ids if token is not None)


def silent_ids(config: PreTrainedConfig) -> list[int]:
    """Special tokens that the generator never writes."""
    return getattr(config, "silent_token_ids", [])


def token_mask(input_ids: Tensor, config: PreTrainedConfig) -> Tensor:
    """True up to and including the end token, except on padding."""
    mask = torch.ones_like(input_ids, dtype=torch.bool)
    if config.pad_token_id not in (None, config.eos_token_id):
        mask &= input_ids != config.pad_token_id
        mask[:, 0] |= config.pad_token_id == config.bos_token_id
    if config.eos_token_id is not None:
        ends = input_ids == config.eos_token_id
        ends[:, 0] = False  # Some models start with their end token.
        mask &= ends.cumsum(1) == ends
    return mask


def pad(sequences: Sequence[Sequence[int]], filler: int) -> Tensor:
    padded = np.full((len(sequences), max(map(len, sequences))), filler, dtype=np.int64)
    for row, sequence in zip(padded, sequences, strict=True):
        row[: len(sequence)] = sequence
    return torch.from_numpy(padded)


def unpadded(input_ids: Tensor, config: PreTrainedConfig) -> list[list[int]]:
    lengths = token_mask(input_ids, config).sum(1).tolist()
    return [row[:length] for row, length in zip(input_ids.tolist(), lengths, strict=True)]


def like_lengths(lengths: Tensor, tokens_at_once: int) -> list[tuple[Tensor, int]]:
    """Row numbers in groups that fit into one pass and waste little on padding, each with its longest length."""
    ordered, order = lengths.sort(descending=True, stable=True)
    sizes, starts, padding = ordered.tolist(), [0], 0
    for row, size in enumerate(sizes[1:], start=1):
        padding += (sizes[starts[-1]] - size) * lengths.is_cpu
        if padding > MAX_PADDING or (1 + row - starts[-1]) * sizes[starts[-1]] > tokens_at_once:
            starts.append(row)
            padding = 0
    return [(rows, sizes[start]) for rows, start in zip(order.tensor_split(starts[1:]), starts, strict=True)]
