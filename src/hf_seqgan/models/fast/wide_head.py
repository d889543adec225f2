"""The loss of a pretrained model's output layer, most of whose words are far too unlikely to have a gradient.

The loss is exact. Its gradient passes through the words that are asked for or likely somewhere in the batch, and
through a random few of the others, which count for those left out. Nothing is kept from one batch to the next, so the
model stays a stock one that can write any word. Shapes: N tokens, V vocabulary, K words that are kept.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from hf_seqgan.models.fast.products import linear

MIN_WORDS = 2**13
"""Fewer do not repay the second pass."""
LIKELY = 2e-3
"""A word with this probability at any position is always kept, and a less likely one in proportion."""


def thinned_nll(features: Tensor, head: nn.Linear, silent: list[int], targets: Tensor, weights: Tensor) -> Tensor:
    """The sum of `weights` times the cross-entropy of `head(features)`, in which `silent` words take no part."""
    with torch.no_grad():
        logits = linear(features, head.weight, head.bias)  # (N, V)
        logits[:, silent] = -torch.inf
        wanted = logits.sub_(logits.amax(1, keepdim=True)).gather(1, targets[:, None])[:, 0]
        totals = logits.exp_().sum(1, keepdim=True)
        exact = weights @ (totals[:, 0].log() - wanted)
        chances = (logits.div_(totals).amax(0) / LIKELY).clamp(max=1).index_fill(0, targets, 1)  # (V,)
        kept = (torch.rand_like(chances) < chances).nonzero()[:, 0]
    bias = (0 if head.bias is None else head.bias[kept]) - chances[kept].log()
    few = F.linear(features, head.weight.index_select(0, kept), bias)  # (N, K)
    estimate = weights @ F.cross_entropy(few, torch.searchsorted(kept, targets), reduction="none")
    return exact + (estimate - estimate.detach())
