"""Exact draws from many softmax distributions, several times cheaper than `torch.multinomial`."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from hf_seqgan.models.fast.head import CPU_LOGITS

ONE_BLOCK = 128
"""Vocabularies this small gain too little from blocks."""


def block_size(vocab_size: int) -> int:
    """Tokens are grouped in blocks of about the vocabulary's square root, in whole SIMD registers."""
    return vocab_size if vocab_size <= ONE_BLOCK else 16 * math.ceil(math.sqrt(vocab_size) / 16)


def padding(vocab_size: int) -> int:
    """The impossible tokens that fill the last block."""
    return -vocab_size % block_size(vocab_size)


@dataclass(frozen=True)
class Categorical:
    """How tokens are chosen. `temperature`, `top_k` and `top_p` act in this order, as in `generate`."""

    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0
    rng: torch.Generator | None = None
    bias: Callable[[Tensor], None] | None = None
    """Changes the exponents in place. For each token a decoder shows it every state, in order, a chunk at a time."""

    def draw(self, exponents: Tensor, block: int, sources: Tensor) -> Tensor:
        """A token from each row that `sources` names, with a chance in proportion to 2 ** exponent.

        The width of `exponents` is a multiple of `block`, and they are overwritten.
        """
        if self.bias:
            self.bias(exponents)
        weights = exponents.exp2_()
        if 0 < self.top_k < weights.shape[1]:
            weights *= weights >= weights.topk(self.top_k, sorted=False).values.amin(1, keepdim=True)
        if self.top_p < 1:
            parts = sources.split(max(len(weights), CPU_LOGITS // weights.shape[1]))
            return torch.cat([self._draw_nucleus(weights[part], block) for part in parts])
        return self._draw_by_blocks(weights, block, sources)

    def _draw_by_blocks(self, weights: Tensor, block: int, sources: Tensor) -> Tensor:
        """Pick a block by its sum, then a token in it: two short cumulative sums instead of a long one."""
        if weights.shape[1] == block:
            return self._invert(weights.index_select(0, sources))
        blocks = weights.view(len(weights), -1, block)
        chosen = self._invert(blocks.sum(2).index_select(0, sources))
        inside = weights.view(-1, block).index_select(0, chosen.add(sources, alpha=blocks.shape[1]))
        return self._invert(inside).add_(chosen, alpha=block)

    def _invert(self, weights: Tensor) -> Tensor:
        cumulative = weights.cumsum_(1)
        total, uniform = cumulative[:, -1:], torch.rand(len(weights), 1, generator=self.rng, device=weights.device)
        # In (0, total], so that rounding can never land on a weight of zero or past the end.
        return (
            torch.searchsorted(cumulative, total.addcmul(uniform, total, value=-1))
            .clamp_(max=weights.shape[1] - 1)
            .view(-1)
        )

    def _draw_nucleus(self, weights: Tensor, block: int) -> Tensor:
        """Top-p without a sort: redraw, among the likelier tokens only, while those already hold the mass p."""
        limit = (self.top_p * weights.sum(1)).clamp_(min=torch.finfo(weights.dtype).tiny)  # At zero no draw passes.
        tokens = weights.new_empty(len(weights), dtype=torch.long)
        rows = torch.arange(len(weights), device=weights.device)
        while len(rows):
            tokens[rows] = drawn = self._draw_by_blocks(weights, block, torch.arange(len(rows), device=rows.device))
            likelier = weights.where(weights > weights.gather(1, drawn[:, None]), 0)
            outside = likelier.sum(1) >= limit[rows]
            rows, weights = rows[outside], likelier[outside]
        return tokens
