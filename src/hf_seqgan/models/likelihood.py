"""Token log-probabilities and their gradient, without ever holding the logits of a whole batch."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from hf_seqgan.models.generator import NEVER
from hf_seqgan.models.lstm_decoder import CPU_LOGITS, GPU_LOGITS
from hf_seqgan.models.sampling import inference
from hf_seqgan.models.tokens import token_mask

TOKENS_AT_ONCE = 2**13


def scored_mask(generator: PreTrainedModel, input_ids: Tensor) -> Tensor:
    """(B, T): the tokens that the generator wrote or could have written. Padding and unknown words are not."""
    silent = input_ids.new_tensor(generator.config.silent_token_ids)
    return (token_mask(input_ids, generator.config) & ~torch.isin(input_ids, silent))[:, 1:]


def row_chunks(input_ids: Tensor) -> tuple[Tensor, ...]:
    """Row numbers in groups small enough for one pass."""
    return torch.arange(len(input_ids), device=input_ids.device).split(max(1, TOKENS_AT_ONCE // input_ids.shape[1]))


def token_log_probs(
    generator: PreTrainedModel, input_ids: Tensor, attribute_ids: Tensor | None = None, temperature: float = 1.0
) -> Tensor:
    """(B, T) log-probabilities of `input_ids[:, 1:]`, zero outside `scored_mask`. No dropout, no gradient."""
    parts = []
    with inference(generator):
        for rows in row_chunks(input_ids):
            attributes = None if attribute_ids is None else attribute_ids[rows]
            mask, features, weight, bias, targets = _head_inputs(generator, input_ids[rows], attributes)
            chunks = _chunked_logits(features / temperature, weight, bias / temperature)
            values = [logits.log_softmax(1).gather(1, targets[part, None])[:, 0] for part, logits in chunks]
            parts.append(features.new_zeros(mask.shape).masked_scatter(mask, torch.cat(values)))
    return torch.cat(parts)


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
    mask, *head_inputs = _head_inputs(generator, input_ids, attribute_ids)
    with torch.autocast(input_ids.device.type, enabled=False):
        return _FusedHeadLoss.apply(*head_inputs, weights.expand(mask.shape)[mask].float())


def _head_inputs(generator: PreTrainedModel, input_ids: Tensor, attribute_ids: Tensor | None) -> tuple[Tensor, ...]:
    mask = scored_mask(generator, input_ids)
    features, _ = generator.features(input_ids[:, :-1], attribute_ids)
    bias = generator.head.bias.index_fill(0, input_ids.new_tensor(generator.config.silent_token_ids), NEVER)
    return mask, features[mask].float(), generator.head.weight.float(), bias.float(), input_ids[:, 1:][mask]


def _chunked_logits(features: Tensor, weight: Tensor, bias: Tensor) -> Iterator[tuple[slice, Tensor]]:
    size = max(256, (CPU_LOGITS if weight.is_cpu else GPU_LOGITS) // len(weight))
    logits = weight.new_empty(0)
    for start in range(0, max(1, len(features)), size):
        part = slice(start, start + size)
        yield part, torch.addmm(bias, features[part], weight.T, out=logits.resize_(0))


class _FusedHeadLoss(torch.autograd.Function):
    """Since the weights are known in advance, each chunk's gradient is taken while its logits are in the cache."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        loss = features.new_zeros(())
        d_features, d_weight, d_bias = torch.empty_like(features), torch.zeros_like(weight), torch.zeros_like(bias)
        for part, logits in _chunked_logits(features, weight, bias):
            target, scale = targets[part, None], weights[part, None]
            shifted = logits.sub_(logits.amax(1, keepdim=True))
            target_logit = shifted.gather(1, target)
            unnormalised = shifted.mul_(1.4426950408889634).exp2_()  # exp, at half the cost
            total = unnormalised.sum(1, keepdim=True)
            loss += (scale * (total.log() - target_logit)).sum()
            # The gradient of the logits is scale * (softmax - one hot); its row factor moves to the small operands.
            errors, scale = unnormalised.scatter_add_(1, target, -total), scale / total
            d_features[part] = errors @ weight * scale
            d_weight.addmm_(errors.T, features[part] * scale)
            d_bias.addmv_(errors.T, scale[:, 0])
        ctx.save_for_backward(d_features, d_weight, d_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        return (*(gradient * d_loss for gradient in ctx.saved_tensors), None, None)
