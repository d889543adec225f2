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
from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.models.discriminator import SeqGANDiscriminator
from hf_seqgan.models.fast.lstm import FastLSTM
from hf_seqgan.models.generator import NEVER
from hf_seqgan.models.growing import grown
from hf_seqgan.models.modes import inference
from hf_seqgan.models.negatives import junk
from hf_seqgan.models.protocols import Sequences, SharedPrefixes
from hf_seqgan.models.tokens import filler_id, like_lengths, pad, token_mask, unpadded

FILTERS_AT_ONCE = 64
"""Keeps each table small enough for the processor's cache."""
POOLED_FLOATS = 2**25
HIGHWAY_ROWS = 1024
TABLE_TOKENS = 2**14
"""Fewer do not repay the making of the tables."""
MIN_EXAMPLES, MAX_EXAMPLE_TOKENS = 200, 20_000
"""The real texts from which nonsense is made."""


@dataclass
class FastCNN:
    model: SeqGANDiscriminator
    kind = "cnn"

    def log_odds(self, batch: Sequences) -> Tensor:
        model = self.model
        with inference(model):
            plausibility = model.plausibility(*self._reading(batch.input_ids)) if model.config.reader else None
            return model.combine(*self.reward_terms(batch), batch.attribute_ids, plausibility)

    def reward_terms(self, batch: Sequences) -> tuple[Tensor, Tensor]:
        input_ids, attribute_ids, shared, _ = batch
        nothing = input_ids.new_zeros(len(input_ids))
        shared, parts = shared or SharedPrefixes(input_ids[:1], nothing, nothing), []
        rows_at_once = POOLED_FLOATS // sum(self.model.config.num_filters)
        with inference(self.model):
            if batch.shared is None and input_ids.numel() < TABLE_TOKENS:
                return self.model.classify(
                    self.model.pool(input_ids, token_mask(input_ids, self.model.config)), attribute_ids
                )
            for block in torch.arange(len(input_ids), device=input_ids.device).split(rows_at_once):
                prefixes = SharedPrefixes(shared.input_ids, shared.rows[block], shared.lengths[block])
                pooled = [part.split(HIGHWAY_ROWS) for part in _pool(self.model, input_ids[block], prefixes)]
                for rows, *columns in zip(block.split(HIGHWAY_ROWS), *pooled, strict=True):
                    parts.append(self.model.classify(torch.cat(columns, dim=1), attribute_ids[rows]))
        realism, log_probs = map(torch.cat, zip(*parts, strict=True))
        return realism, log_probs

    def loss(self, batch: Sequences, labels: Tensor) -> Tensor:
        return self.model(batch.input_ids, attribute_ids=batch.attribute_ids, labels=labels).loss

    def calibrate(self, real: Sequences, training: Sequences, mle: PreTrainedModel) -> None:
        """Centre the label term, so that columns that no text reveals cost nothing, and learn what nonsense is."""
        if real.attribute_ids.numel():
            ordered = self.reward_terms(real)[1].sort(0).values  # On CUDA, `median(0)` is not deterministic.
            self.model.typical_log_probs.copy_(ordered[len(ordered) // 2])
        if not self.model.config.reader:
            return
        plausibility, config = self.model.plausibility, mle.config
        plausibility.reader.load_state_dict(mle.state_dict(), strict=False)
        tokens = training.input_ids[:, 1:][token_mask(training.input_ids, config)[:, 1:]]
        counts = tokens.bincount(minlength=config.vocab_size) + 0.5
        plausibility.token_shares.weight.data.copy_((counts / counts.sum()).log()[:, None])
        texts = [*unpadded(real.input_ids, config), *unpadded(training.input_ids[:MIN_EXAMPLES], config)]
        texts = texts[
            : max(
                MIN_EXAMPLES,
                min(len(real.input_ids), MAX_EXAMPLE_TOKENS // max(1, len(tokens) // len(training.input_ids))),
            )
        ]
        with inference(self.model):
            batches = (pad(rows, filler_id(config)).to(tokens.device) for rows in (texts, junk(2 * texts, config)))
            signs = [plausibility.signs(*self._reading(input_ids)) for input_ids in batches]
        _fit_classifier(plausibility.network, *signs)

    def grown(self, config: PreTrainedConfig, tokenizer: PreTrainedTokenizerFast) -> SeqGANDiscriminator:
        return grown(self.model, len(tokenizer), config.attribute_values)

    def save(self, folder: Path, tokenizer: PreTrainedTokenizerFast) -> None:
        self.model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)

    def _reading(self, input_ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """What `Plausibility` takes."""
        reader, mask = FastLSTM(self.model.plausibility.reader), token_mask(input_ids, self.model.config)
        log_probs = torch.zeros(mask[:, 1:].shape, device=mask.device)
        for rows, width in like_lengths(mask.sum(1), reader.tokens_at_once):
            scored = mask[rows, 1:width]
            values = reader.log_probs(input_ids[rows, :width], None, scored, 1.0).clamp(min=NEVER)
            log_probs[rows, : width - 1] = values.new_zeros(scored.shape).masked_scatter(scored, values)
        return input_ids, mask, log_probs


@torch.enable_grad()
def _fit_classifier(network: torch.nn.Module, positive: Tensor, negative: Tensor) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), 0.03, weight_decay=0.05, fused=True)
    for _ in range(150):
        (F.softplus(-network(positive)).mean() + F.softplus(network(negative)).mean()).backward()
        optimizer.step()
        optimizer.zero_grad()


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
