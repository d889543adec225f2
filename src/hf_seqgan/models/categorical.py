"""Exact draws from many softmax distributions, several times cheaper than `torch.multinomial`."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor


def block_size(vocab_size: int) -> int:
    """Tokens are grouped in blocks of about the vocabulary's square root, in whole SIMD registers."""
    return 16 * math.ceil(math.sqrt(vocab_size) / 16)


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

    @property
    def scale(self) -> float:
        """Turns logits into base-2 exponents; exp2 costs half as much as exp."""
        return math.log2(math.e) / self.temperature

    def draw(self, exponents: Tensor, block: int, count: int = 1) -> Tensor:
        """(rows, count) tokens from `scale` * logits, whose width is a multiple of `block`. Overwrites its input."""
        weights = exponents.sub_(exponents.amax(1, keepdim=True)).exp2_()
        if 0 < self.top_k < weights.shape[1]:
            weights *= weights >= weights.topk(self.top_k, sorted=False).values.amin(1, keepdim=True)
        if self.top_p < 1:
            return torch.cat([self._draw_nucleus(weights, block) for _ in range(count)], dim=1)
        return self._draw_by_blocks(weights, block, count)

    def _draw_by_blocks(self, weights: Tensor, block: int, count: int) -> Tensor:
        """Pick a block by its sum, then a token in it: two short cumulative sums instead of a long one."""
        blocks = weights.view(len(weights), -1, block)
        chosen = self._invert(blocks.sum(2), count)
        rows = torch.arange(len(weights), device=weights.device)[:, None]
        inside = weights.view(-1, block).index_select(0, (rows * blocks.shape[1] + chosen).flatten())
        return chosen * block + self._invert(inside, 1).view_as(chosen)

    def _invert(self, weights: Tensor, count: int) -> Tensor:
        cumulative = weights.cumsum(1)
        # In (0, 1], so that rounding can never land on a weight of zero or past the end.
        uniform = 1 - torch.rand(len(weights), count, generator=self.rng, device=weights.device)
        return torch.searchsorted(cumulative, uniform * cumulative[:, -1:]).clamp_(max=weights.shape[1] - 1)

    def _draw_nucleus(self, weights: Tensor, block: int) -> Tensor:
        """Top-p without a sort: redraw, among the likelier tokens only, while those already hold the mass p."""
        limit = self.top_p * weights.sum(1)
        tokens = weights.new_empty(len(weights), 1, dtype=torch.long)
        rows = torch.arange(len(weights), device=weights.device)
        while len(rows):
            tokens[rows] = drawn = self._draw_by_blocks(weights, block, 1)
            likelier = weights.where(weights > weights.gather(1, drawn), 0)
            outside = likelier.sum(1) >= limit[rows]
            rows, weights = rows[outside], likelier[outside]
        return tokens
