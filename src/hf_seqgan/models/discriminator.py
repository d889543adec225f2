"""The CNN discriminator."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput

from .attributes import UNSTATED, AttributeEncoder
from .configuration import SeqGANDiscriminatorConfig, SeqGANGeneratorConfig
from .plausibility import Plausibility
from .tokens import like_lengths, token_mask

TOKENS_AT_ONCE = 2**13
NONSENSE_WEIGHT = 5
"""So that nonsense ranks below a real text whose labels are unclear."""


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
    A fluent text with the wrong label is then judged not real. With a `reader`, so is nonsense.
    """

    config_class = SeqGANDiscriminatorConfig
    _tied_weights_keys = {"plausibility.reader.head.weight": "plausibility.reader.embedding.weight"}  # noqa: RUF012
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
        if config.reader:
            self.plausibility = Plausibility(SeqGANGeneratorConfig(**config.reader))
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
        lengths, widest = mask.sum(1), max(self.config.kernel_sizes)
        groups, parts = like_lengths(lengths, TOKENS_AT_ONCE), []
        layers: Any = self.convolutions
        for rows, width in groups:
            embedded = self.embedding(input_ids[rows, :width]) * mask[rows, :width, None]
            embedded = F.pad(embedded, (0, 0, 0, max(0, widest - width)))
            parts.append(torch.cat([_ConvolveAndMax.apply(embedded, c.weight, lengths[rows, None]) for c in layers], 1))
        order = torch.cat([rows for rows, _ in groups]).argsort()
        return torch.cat(parts).index_select(0, order) + torch.cat([layer.bias for layer in layers])

    def classify(self, pooled: Tensor, attribute_ids: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The CNN's (B,) log-odds of "real", attributes aside, and its (B, A) log P(value | text)."""
        features = pooled.relu()
        transformed = self.highway(features)
        features = self.dropout(features.to(transformed.dtype).lerp(transformed.relu(), transformed.sigmoid()))
        realism = self.head(features)[:, 0].float()
        if attribute_ids is None or not attribute_ids.numel():
            return realism, realism.new_zeros(len(realism), 0)
        if not self.config.attribute_names:
            raise ValueError("This discriminator has no attributes.")
        return realism, self.attribute_encoder.log_probs(features, attribute_ids)

    def combine(self, realism: Tensor, log_probs: Tensor, attribute_ids: Any, plausibility: Tensor | None) -> Tensor:
        """(B,) log-odds of being a real row."""
        if log_probs.numel():
            fit = (log_probs - self.typical_log_probs) * (attribute_ids != UNSTATED)
            realism = realism + self.config.attribute_weight * fit.sum(1)
        return realism if plausibility is None else realism + NONSENSE_WEIGHT * F.logsigmoid(plausibility)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        attribute_ids: Tensor | None = None,
        labels: Tensor | None = None,
        return_dict: Any = None,
    ) -> SequenceClassifierOutput:
        """With `labels`, only the CNN takes part: the loss is that of its realism and of the real rows' attributes."""
        mask = token_mask(input_ids, self.config) if attention_mask is None else attention_mask.bool()
        mask, tokens_first = mask.sort(dim=1, descending=True, stable=True)
        input_ids, loss, plausibility = input_ids.gather(1, tokens_first), None, None
        realism, log_probs = self.classify(self.pool(input_ids, mask), attribute_ids)
        if labels is not None:
            # Both kinds count alike, however many there are of each.
            weights = 1 / labels.bincount(minlength=2)[labels]
            loss = F.binary_cross_entropy_with_logits(realism, labels.float(), weights / 2, reduction="sum")
            loss = loss - (log_probs.sum(1) * labels * weights).sum()
        elif self.config.reader and input_ids.shape[1] > 1:
            plausibility = self.plausibility(input_ids, mask, self.plausibility.read(input_ids, mask))
        log_odds = self.combine(realism, log_probs, attribute_ids, plausibility)
        return SequenceClassifierOutput(loss=loss, logits=F.pad(log_odds[:, None], (1, 0)))
