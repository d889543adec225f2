"""The CNN as a `Discriminator`: its `forward` for many sequences at once, with the same result.

A convolution over embeddings is a sum of rows from a table with one row for each token and offset, which costs one
addition where the product costs `embedding_size`. Windows inside a prefix are computed once for all its completions.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import PreTrainedTokenizerFast

from hf_seqgan.models.discriminator import SeqGANDiscriminator, lower_median
from hf_seqgan.models.modes import inference
from hf_seqgan.models.protocols import Sequences, SharedPrefixes
from hf_seqgan.models.tokens import token_mask

FILTERS_AT_ONCE = 64
"""Keeps each table small enough for the processor's cache."""
POOLED_FLOATS = 2**25
HIGHWAY_ROWS = 1024


@dataclass
class FastCNN:
    model: SeqGANDiscriminator
    kind = "cnn"

    def log_odds(self, batch: Sequences) -> Tensor:
        return self._read("logits", batch)[:, 1]

    def loss(self, batch: Sequences, labels: Tensor) -> Tensor:
        return self.model(batch.input_ids, attribute_ids=batch.attribute_ids, labels=labels).loss

    def calibrate(self, real: Sequences) -> None:
        """Centre the label term, so that columns that no text reveals cost nothing."""
        if real.attribute_ids.numel():
            self.model.typical_log_probs.copy_(lower_median(self._read("attribute_log_probs", real)))

    def save(self, folder: Path, tokenizer: PreTrainedTokenizerFast) -> None:
        self.model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)

    def _read(self, name: str, batch: Sequences) -> Tensor:
        input_ids, attribute_ids, shared, _ = batch
        nothing = input_ids.new_zeros(len(input_ids))
        shared, outputs = shared or SharedPrefixes(input_ids[:1], nothing, nothing), []
        rows_at_once = POOLED_FLOATS // sum(self.model.config.num_filters)
        with inference(self.model):
            for block in torch.arange(len(input_ids), device=input_ids.device).split(rows_at_once):
                prefixes = SharedPrefixes(shared.input_ids, shared.rows[block], shared.lengths[block])
                pooled = [part.split(HIGHWAY_ROWS) for part in _pool(self.model, input_ids[block], prefixes)]
                for rows, *parts in zip(block.split(HIGHWAY_ROWS), *pooled, strict=True):
                    outputs.append(self.model.classify(torch.cat(parts, dim=1), attribute_ids[rows])[name])
        return torch.cat(outputs)


def _pool(discriminator: SeqGANDiscriminator, input_ids: Tensor, shared: SharedPrefixes) -> list[Tensor]:
    """`SeqGANDiscriminator.pool`, as a list of column blocks."""
    config = discriminator.config
    mask = token_mask(input_ids, config)
    lengths = mask.sum(1)
    # Tables get rows only for the tokens in use. Row 0 is the zero vector that stands past a text's end.
    in_use = torch.zeros(1 + config.vocab_size, dtype=torch.bool, device=mask.device)
    in_use[0] = in_use[1 + input_ids] = in_use[1 + shared.input_ids] = True
    embeddings = F.pad(discriminator.embedding.weight, (0, 0, 1, 0))[in_use]
    table_row = (in_use.cumsum(0) - 1).int()[1:]
    tokens, prefix_tokens = (
        F.pad(ids, (0, max(0, max(config.kernel_sizes) - ids.shape[1])))
        for ids in (table_row[input_ids] * mask, table_row[shared.input_ids])
    )
    pooled = []
    convolution: Any
    for width, convolution in zip(config.kernel_sizes, discriminator.convolutions, strict=True):
        offsets = torch.arange(width, dtype=torch.int, device=mask.device)
        first_new = (shared.lengths - width + 1).clamp(min=0)
        counts = (lengths - width).clamp(min=0) + 1 - first_new
        # With the longest first, the rows that have a j-th new window are a leading slice.
        counts, order = counts.sort(descending=True, stable=True)
        starts = order * tokens.shape[1] + first_new[order]
        all_windows = tokens.flatten().unfold(0, width, 1)
        new_windows = [
            all_windows.index_select(0, starts[:rows] + j) * width + offsets
            for j, rows in enumerate((len(counts) - counts.bincount().cumsum(0))[:-1].tolist())
        ]
        prefix_windows = prefix_tokens.unfold(1, width, 1) * width + offsets  # (prefix rows, windows, width)
        prefix_slot = (shared.rows * (prefix_windows.shape[1] + 1) + first_new)[order]
        unsort = order.argsort()
        pieces = -(-len(convolution.bias) // FILTERS_AT_ONCE)
        for weight, bias in zip(convolution.weight.chunk(pieces), convolution.bias.chunk(pieces), strict=True):
            by_offset = weight.view(len(weight), width, -1).transpose(0, 1).flatten(0, 1)
            table = (embeddings @ by_offset.T).view(-1, len(weight))  # (tokens * width, filters)
            responses = F.embedding_bag(prefix_windows.flatten(0, 1), table, mode="sum")
            running = responses.view(*prefix_windows.shape[:2], -1).cummax(1).values
            best = F.pad(running, (0, 0, 1, 0), value=-torch.inf).flatten(0, 1).index_select(0, prefix_slot)
            for windows in new_windows:
                best[: len(windows)].clamp_(min=F.embedding_bag(windows, table, mode="sum"))
            pooled.append(best.add_(bias).index_select(0, unsort))
    return pooled
