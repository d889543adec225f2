"""Token log-probabilities and their gradient, without ever holding the logits of a whole batch."""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import PreTrainedModel

from hf_seqgan.models.fast.head import Head
from hf_seqgan.models.generator import NEVER, SeqGANGenerator
from hf_seqgan.models.language_model import logits_at
from hf_seqgan.models.sampling import inference
from hf_seqgan.models.tokens import silent_ids, token_mask

TOKENS_AT_ONCE = 2**13
LANGUAGE_MODEL_TOKENS_AT_ONCE = 2**10


def scored_mask(generator: PreTrainedModel, input_ids: Tensor) -> Tensor:
    """(B, T): the tokens that the generator wrote or could have written. Padding and unknown words are not."""
    mask = token_mask(input_ids, generator.config)
    return (mask & torch.isin(input_ids, input_ids.new_tensor(silent_ids(generator.config)), invert=True))[:, 1:]


def row_chunks(generator: PreTrainedModel, input_ids: Tensor) -> tuple[Tensor, ...]:
    """Row numbers in groups small enough for one pass."""
    tokens = TOKENS_AT_ONCE if isinstance(generator, SeqGANGenerator) else LANGUAGE_MODEL_TOKENS_AT_ONCE
    return torch.arange(len(input_ids), device=input_ids.device).split(max(1, tokens // input_ids.shape[1]))


def token_log_probs(
    generator: PreTrainedModel, input_ids: Tensor, attribute_ids: Tensor | None = None, temperature: float = 1.0
) -> Tensor:
    """(B, T) log-probabilities of `input_ids[:, 1:]`, zero outside `scored_mask`. No dropout, no gradient."""
    log_probs = torch.zeros(input_ids[:, 1:].shape, device=input_ids.device)
    with inference(generator):
        for rows in row_chunks(generator, input_ids):
            ids, mask = _trimmed(generator, input_ids[rows])
            values = _log_probs(
                generator, ids, None if attribute_ids is None else attribute_ids[rows], mask, temperature
            )
            log_probs[rows, : mask.shape[1]] = values.new_zeros(mask.shape).masked_scatter(mask, values)
    return log_probs


def mean_nll(
    generator: PreTrainedModel, input_ids: Tensor, attribute_ids: Tensor | None = None, temperature: float = 1.0
) -> float:
    """Negative log-likelihood in nats per scored token."""
    total = token_log_probs(generator, input_ids, attribute_ids, temperature).sum(dtype=torch.float64)
    return -float(total / scored_mask(generator, input_ids).sum())


def weighted_nll(
    generator: PreTrainedModel, input_ids: Tensor, weights: Tensor, attribute_ids: Tensor | None = None
) -> Tensor:
    """The sum over scored tokens of -weight * log-probability. Equal weights give MLE, advantages give REINFORCE."""
    ids, mask = _trimmed(generator, input_ids)
    weights = weights.expand(input_ids[:, 1:].shape)[:, : mask.shape[1]][mask].float()
    if not isinstance(generator, SeqGANGenerator):
        return -(weights * _log_probs(generator, ids, attribute_ids, mask, 1.0)).sum()
    head_inputs = _head_inputs(generator, ids, attribute_ids, mask)
    with torch.autocast(ids.device.type, enabled=False):
        return _FusedHeadLoss.apply(*head_inputs, generator.config.silent_token_ids, ids[:, 1:][mask], weights)


def _trimmed(generator: PreTrainedModel, input_ids: Tensor) -> tuple[Tensor, Tensor]:
    """The ids up to the last column that is scored, and their `scored_mask`."""
    mask = scored_mask(generator, input_ids)
    width = max(mask.any(0).nonzero()[:, 0].tolist(), default=0) + 1
    return input_ids[:, : 1 + width], mask[:, :width]


def _log_probs(
    generator: PreTrainedModel, input_ids: Tensor, attribute_ids: Tensor | None, mask: Tensor, temperature: float
) -> Tensor:
    targets = input_ids[:, 1:][mask]
    silent = silent_ids(generator.config)
    if not isinstance(generator, SeqGANGenerator):
        logits = logits_at(generator, input_ids[:, :-1], attribute_ids, mask) / temperature
        return -F.cross_entropy(logits.index_fill_(1, targets.new_tensor(silent), NEVER), targets, reduction="none")
    features, weight, bias = _head_inputs(generator, input_ids, attribute_ids, mask)
    log_probs = features.new_empty(len(features))
    for rows, exponents in Head(weight, bias, silent, temperature).chunks(features):
        log_probs[rows] = _exponentiate(exponents, targets[rows, None])[0][:, 0]
    return log_probs


def _head_inputs(
    generator: SeqGANGenerator, input_ids: Tensor, attribute_ids: Tensor | None, mask: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    features = generator.features(input_ids[:, :-1], attribute_ids)[0].flatten(0, 1)
    scored = features.index_select(0, mask.flatten().nonzero()[:, 0])  # A mask's backward pass is far slower.
    return scored.float(), generator.head.weight.float(), generator.head.bias.float()


def _exponentiate(exponents: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Turn exponents into their powers. Gives the targets' log-probabilities and the rows' sums, each (rows, 1)."""
    target_exponents = exponents.gather(1, targets)
    total = exponents.exp2_().sum(1, keepdim=True)
    return (target_exponents - total.log2()) * math.log(2), total


class _FusedHeadLoss(torch.autograd.Function):
    """Since the weights are known in advance, each chunk's gradient is taken while its logits are in the cache."""

    @staticmethod
    def forward(
        ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, silent: list[int], targets: Tensor, weights: Tensor
    ) -> Tensor:
        loss = features.new_zeros(())
        d_features, d_weight, d_bias = torch.empty_like(features), torch.zeros_like(weight), torch.zeros_like(bias)
        for rows, exponents in Head(weight, bias, silent).chunks(features):
            target, scale = targets[rows, None], weights[rows, None]
            log_probs, total = _exponentiate(exponents, target)
            loss -= (scale * log_probs).sum()
            # The gradient of the logits is scale * (softmax - one hot); its row factor moves to the small operands.
            errors, scale = exponents.scatter_add_(1, target, -total), scale / total
            torch.mul(errors @ weight, scale, out=d_features[rows])
            d_weight.addmm_(errors.T, features[rows] * scale)
            d_bias.addmv_(errors.T, scale[:, 0])
        ctx.save_for_backward(d_features, d_weight, d_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        return (*(gradient * d_loss for gradient in ctx.saved_tensors), None, None, None)
