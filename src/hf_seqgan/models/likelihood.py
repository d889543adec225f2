"""Token log-probabilities and their gradient, without ever holding the logits of a whole batch."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import PreTrainedModel

from hf_seqgan.models.generator import NEVER, SeqGANGenerator
from hf_seqgan.models.language_model import logits_at
from hf_seqgan.models.lstm_decoder import CPU_LOGITS, GPU_LOGITS
from hf_seqgan.models.sampling import inference
from hf_seqgan.models.tokens import silent_ids, token_mask

TOKENS_AT_ONCE = 2**13
LANGUAGE_MODEL_TOKENS_AT_ONCE = 2**10


def scored_mask(generator: PreTrainedModel, input_ids: Tensor) -> Tensor:
    """(B, T): the tokens that the generator wrote or could have written. Padding and unknown words are not."""
    silent = input_ids.new_tensor(silent_ids(generator.config))
    return (token_mask(input_ids, generator.config) & ~torch.isin(input_ids, silent))[:, 1:]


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
    weights = weights.expand(input_ids[:, 1:].shape)[scored_mask(generator, input_ids)].float()
    input_ids, mask = _trimmed(generator, input_ids)
    if not isinstance(generator, SeqGANGenerator):
        return -(weights * _log_probs(generator, input_ids, attribute_ids, mask, 1.0)).sum()
    head_inputs = _head_inputs(generator, input_ids, attribute_ids, mask)
    with torch.autocast(input_ids.device.type, enabled=False):
        return _FusedHeadLoss.apply(*head_inputs, input_ids[:, 1:][mask], weights)


def _trimmed(generator: PreTrainedModel, input_ids: Tensor) -> tuple[Tensor, Tensor]:
    """The ids without columns that are all padding, and their `scored_mask`."""
    input_ids = input_ids[:, : max(2, int(token_mask(input_ids, generator.config).any(0).sum()))]
    return input_ids, scored_mask(generator, input_ids)


def _log_probs(
    generator: PreTrainedModel, input_ids: Tensor, attribute_ids: Tensor | None, mask: Tensor, temperature: float
) -> Tensor:
    targets = input_ids[:, 1:][mask]
    if isinstance(generator, SeqGANGenerator):
        features, weight, bias = _head_inputs(generator, input_ids, attribute_ids, mask)
        chunks = _chunked_logits(features / temperature, weight, bias / temperature)
    else:
        logits = logits_at(generator, input_ids[:, :-1], attribute_ids, mask) / temperature
        chunks = iter([(slice(None), logits.index_fill_(1, targets.new_tensor(silent_ids(generator.config)), NEVER))])
    return -torch.cat([F.cross_entropy(logits, targets[part], reduction="none") for part, logits in chunks])


def _head_inputs(
    generator: SeqGANGenerator, input_ids: Tensor, attribute_ids: Tensor | None, mask: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    features, _ = generator.features(input_ids[:, :-1], attribute_ids)
    bias = generator.head.bias.index_fill(0, input_ids.new_tensor(generator.config.silent_token_ids), NEVER)
    return features[mask].float(), generator.head.weight.float(), bias.float()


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
            unnormalised = shifted.mul_(math.log2(math.e)).exp2_()  # exp, at half the cost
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
