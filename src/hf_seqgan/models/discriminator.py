"""The CNN discriminator."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel
from transformers.utils import ModelOutput

from .attributes import UNSTATED, AttributeEncoder
from .configuration import SeqGANDiscriminatorConfig
from .tokens import token_mask

TOKENS_AT_ONCE = 2**13


@dataclass
class DiscriminatorOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None
    attribute_log_probs: Tensor | None = None
    """(B, A): the log-probability of each given attribute value, read from the text."""


def lower_median(values: Tensor) -> Tensor:
    """Of each column. On CUDA, `median(0)` is not deterministic."""
    return values.sort(0).values[(len(values) - 1) // 2]


class _ConvolveAndMax(torch.autograd.Function):
    """Each filter's largest response. Only the winning window has a gradient, so the others are never revisited."""

    @staticmethod
    def forward(ctx: Any, embedded: Tensor, weight: Tensor, lengths: Tensor) -> Tensor:
        windows = _ConvolveAndMax.windows(embedded, weight)
        count = windows.shape[1]
        past_end = torch.arange(count, device=lengths.device) > (lengths - embedded.shape[1] + count - 1).clamp(min=0)
        responses = F.linear(windows.contiguous(), weight).add_(torch.where(past_end, -torch.inf, 0)[..., None])
        # With the filters last in memory, pooling is ten times as fast as `max`.
        best, winners = F.max_pool2d(responses[:, None].permute(0, 3, 1, 2), (1, count), return_indices=True)
        ctx.save_for_backward(embedded, weight, winners.flatten(1))
        return best.flatten(1)

    @staticmethod
    def backward(ctx: Any, d_best: Tensor) -> tuple[Tensor, Tensor, None]:
        embedded, weight, winners = ctx.saved_tensors
        windows, d_best = _ConvolveAndMax.windows(embedded, weight), d_best.to(weight.dtype)
        rows, count = windows.shape[:2]
        numbers = torch.arange(rows * count, device=winners.device)
        winners = winners + numbers[::count, None]
        # A filter's gradient is a weighted sum of the windows that it chose, and a window's of the filters.
        d_weight = F.embedding_bag(winners.T, windows.flatten(0, 1), mode="sum", per_sample_weights=d_best.T)
        winners, filters = winners.sort(1)
        starts, factors = torch.searchsorted(winners.flatten(), numbers), d_best.gather(1, filters).flatten()
        d_windows = F.embedding_bag(filters.flatten(), weight, starts, mode="sum", per_sample_weights=factors)
        d_embedded = torch.zeros_like(embedded)
        for offset, part in enumerate(d_windows.view(rows, count, -1, embedded.shape[2]).unbind(2)):
            d_embedded[:, offset : offset + count].add_(part)
        return d_embedded, d_weight, None

    @staticmethod
    def windows(embedded: Tensor, weight: Tensor) -> Tensor:
        """A view, (B, windows, width * embedding)."""
        return embedded.flatten(1).unfold(1, weight.shape[1], embedded.shape[2])


class SeqGANDiscriminator(PreTrainedModel):
    """Convolutions, max over time, a highway layer, and logits (B, 2) in which label 1 is "real".

    With attributes, the log-odds of "real" gain log P(value | text) for each column, less its median on real text.
    A fluent text with the wrong label is then judged not real.
    """

    config_class = SeqGANDiscriminatorConfig
    _input_embed_layer = "embedding"

    def __init__(self, config: SeqGANDiscriminatorConfig) -> None:
        super().__init__(config)
        size = sum(config.num_filters)
        self.embedding = nn.Embedding(config.vocab_size, config.embedding_size)
        # A convolution, as one product with each window's concatenated embeddings.
        self.convolutions = nn.ModuleList(
            nn.Linear(width * config.embedding_size, filters)
            for width, filters in zip(config.kernel_sizes, config.num_filters, strict=True)
        )
        self.highway = nn.Linear(size, size)
        self.dropout = nn.Dropout(config.dropout)
        self.head = nn.Linear(size, 1)
        if config.attribute_names:
            self.attribute_encoder = AttributeEncoder(config.attribute_values, size)
            self.register_buffer("typical_log_probs", torch.zeros(len(config.attribute_names)))
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear | nn.Embedding):
            nn.init.normal_(module.weight, std=module.weight.shape[1] ** -0.5)
        if isinstance(module, nn.Linear):
            nn.init.zeros_(module.bias)

    def pool(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        """Each filter's largest response, (B, filters). A text shorter than a filter is filled with zeros."""
        tokens_first = mask.sort(dim=1, descending=True, stable=True)
        lengths = mask.sum(1, keepdim=True)
        embedded = self.embedding(input_ids.gather(1, tokens_first.indices)) * tokens_first.values[..., None]
        embedded = F.pad(embedded, (0, 0, 0, max(0, max(self.config.kernel_sizes) - embedded.shape[1])))
        rows = max(1, TOKENS_AT_ONCE // embedded.shape[1])
        parts = list(zip(embedded.split(rows), lengths.split(rows), strict=True))
        pooled = []
        layer: Any
        for layer in self.convolutions:
            best = [_ConvolveAndMax.apply(part, layer.weight, ends) for part, ends in parts]
            pooled.append(torch.cat(best) + layer.bias)
        return torch.cat(pooled, dim=1)

    def classify(
        self, pooled: Tensor, attribute_ids: Tensor | None = None, labels: Tensor | None = None
    ) -> DiscriminatorOutput:
        features = pooled.relu()
        transformed = self.highway(features)
        features = self.dropout(features.to(transformed.dtype).lerp(transformed.relu(), transformed.sigmoid()))
        log_odds, log_probs = self.head(features)[:, 0].float(), None
        if attribute_ids is not None and attribute_ids.numel():
            if not self.config.attribute_names:
                raise ValueError("This discriminator has no attributes.")
            log_probs = self.attribute_encoder.log_probs(features, attribute_ids)
            fit, typical = log_probs.detach(), self.typical_log_probs  # Only real text may teach what a label means.
            if self.training and labels is not None and labels.any():
                typical = lower_median(fit[labels == 1])  # The stored value would lag behind the weights.
            log_odds = log_odds + self.config.attribute_weight * ((fit - typical) * (attribute_ids != UNSTATED)).sum(1)
        return DiscriminatorOutput(logits=F.pad(log_odds[:, None], (1, 0)), attribute_log_probs=log_probs)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        attribute_ids: Tensor | None = None,
        labels: Tensor | None = None,
        return_dict: Any = None,
    ) -> DiscriminatorOutput:
        """With `labels`, the loss is the cross-entropy of the label plus that of real rows' attributes."""
        mask = token_mask(input_ids, self.config) if attention_mask is None else attention_mask.bool()
        output = self.classify(self.pool(input_ids, mask), attribute_ids, labels)
        if labels is None:
            return output
        loss = F.cross_entropy(output["logits"], labels)
        if output.attribute_log_probs is not None:
            loss = loss - (output.attribute_log_probs.sum(1) * labels).sum() / labels.sum().clamp(min=1)
        return DiscriminatorOutput(loss=loss, **output)
