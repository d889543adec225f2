"""Steps many sequences of a transformer language model at once, from one key-value cache of the batch."""

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import DynamicCache, PreTrainedModel

from hf_seqgan.devices import batch_limit
from hf_seqgan.models.fast.categorical import Categorical, block_size, padding
from hf_seqgan.models.fast.head import exponent_scale
from hf_seqgan.models.fast.stock_layers import quick_layers
from hf_seqgan.models.prompts import head_reading, model_inputs
from hf_seqgan.models.tokens import silent_ids

CACHE_FLOATS = 2**27
MAX_ROWS = 512


def row_limit(device: torch.device) -> int:
    return batch_limit(device, MAX_ROWS, per_gib=64)


class CachedDecoder:
    def __init__(
        self,
        model: PreTrainedModel,
        input_ids: Tensor,
        attribute_ids: Tensor | None,
        choice: Categorical,
        max_new_tokens: int,
    ) -> None:
        self.model, self.choice = model, choice
        self.inputs = model_inputs(model, input_ids, attribute_ids)
        self.offset = self.inputs["input_ids"].shape[1] - input_ids.shape[1]
        with head_reading(model, torch.zeros_like(input_ids, dtype=torch.bool)), quick_layers(model):
            model(**self.inputs, cache=(cache := DynamicCache()), use_cache=True)
        self.all_layers = [(layer.keys, layer.values) for layer in cache.layers]  # Each (B, heads, T, size).
        per_token = sum(part[0, :, 0].numel() for layer in self.all_layers for part in layer)
        self.last_position = self.offset + max_new_tokens - 1
        floats = batch_limit(model.device, CACHE_FLOATS, per_gib=2**24)
        self.max_rows = max(1, min(row_limit(model.device), floats // (per_token * (1 + self.last_position))))
        self.silent_ids = input_ids.new_tensor(silent_ids(model.config))

    def start(self, rows: Tensor, lengths: Tensor) -> None:
        """Take each prefix's cache up to its last token, shifted so that all end together, and read that token."""
        last = self.offset + lengths - 1
        width = max(1, int(last.max()))
        columns = last[:, None] + torch.arange(-width, 0, device=rows.device)
        at = rows[:, None], columns.clamp(min=0)
        self.cache = DynamicCache()
        for number, layer in enumerate(self.all_layers):
            keys, values = (part.transpose(1, 2)[at].transpose(1, 2) for part in layer)
            self.cache.update(keys, values, number)
        self.mask = self.inputs["attention_mask"][at] * (columns >= 0)
        self.advance(self.inputs["input_ids"][rows, last])

    def select(self, rows: Tensor) -> None:
        self.cache.reorder_cache(rows)
        self.mask = self.mask[rows]

    def advance(self, tokens: Tensor) -> None:
        positions = self.mask.sum(1, keepdim=True).clamp(max=self.last_position)  # Finished rows may run on.
        self.mask = F.pad(self.mask, (0, 1), value=1)
        inputs = {"input_ids": tokens[:, None], "attention_mask": self.mask, "position_ids": positions}
        with quick_layers(self.model):
            self.logits = self.model(**inputs, cache=self.cache, use_cache=True).logits[:, 0]

    def draw(self, sources: Tensor) -> Tensor:
        vocab_size = self.logits.shape[1]
        logits = F.pad(self.logits.float(), (0, padding(vocab_size)), value=-torch.inf)
        logits.index_fill_(1, self.silent_ids, -torch.inf).sub_(logits.amax(1, keepdim=True))
        return self.choice.draw(logits.mul_(exponent_scale(self.choice.temperature)), block_size(vocab_size), sources)
