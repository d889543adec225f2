"""Token log-probabilities under any generator, and their gradient."""

import torch
from torch import Tensor
from transformers import PreTrainedModel

from hf_seqgan.models.loading import as_generator
from hf_seqgan.models.modes import inference
from hf_seqgan.models.tokens import like_lengths, silent_ids, token_mask


def scored_mask(generator: PreTrainedModel, input_ids: Tensor) -> Tensor:
    """(B, T): the tokens that the generator wrote or could have written. Padding and unknown words are not."""
    mask = token_mask(input_ids, generator.config)
    return (mask & torch.isin(input_ids, input_ids.new_tensor(silent_ids(generator.config)), invert=True))[:, 1:]


def row_chunks(generator: PreTrainedModel, input_ids: Tensor) -> list[Tensor]:
    """Row numbers in groups of like length that are small enough for one pass."""
    lengths = token_mask(input_ids, generator.config).sum(1)
    return [rows for rows, _ in like_lengths(lengths, as_generator(generator).tokens_at_once)]


def token_log_probs(
    generator: PreTrainedModel, input_ids: Tensor, attribute_ids: Tensor | None = None, temperature: float = 1.0
) -> Tensor:
    """(B, T) log-probabilities of `input_ids[:, 1:]`, zero outside `scored_mask`. No dropout, no gradient."""
    log_probs = torch.zeros(input_ids[:, 1:].shape, device=input_ids.device)
    with inference(generator):
        for rows in row_chunks(generator, input_ids):
            ids, mask = _trimmed(generator, input_ids[rows])
            attributes = None if attribute_ids is None else attribute_ids[rows]
            values = as_generator(generator).log_probs(ids, attributes, mask, temperature)
            log_probs[rows, : mask.shape[1]] = values.new_zeros(mask.shape).masked_scatter(mask, values)
    return log_probs


def mean_nll(
    generator: PreTrainedModel, input_ids: Tensor, attribute_ids: Tensor | None = None, temperature: float = 1.0
) -> float:
    """Negative log-likelihood in nats per scored token."""
    total = token_log_probs(generator, input_ids, attribute_ids, temperature).sum()
    return -float(total / scored_mask(generator, input_ids).sum())


def weighted_nll(
    generator: PreTrainedModel, input_ids: Tensor, weights: Tensor, attribute_ids: Tensor | None = None
) -> Tensor:
    """The sum over scored tokens of -weight * log-probability. Equal weights give MLE, advantages give REINFORCE."""
    ids, mask = _trimmed(generator, input_ids)
    weights = weights.expand(input_ids[:, 1:].shape)[:, : mask.shape[1]][mask].float()
    return as_generator(generator).weighted_nll(ids, attribute_ids, mask, weights)


def _trimmed(generator: PreTrainedModel, input_ids: Tensor) -> tuple[Tensor, Tensor]:
    """The ids up to the last column that is scored, and their `scored_mask`."""
    mask = scored_mask(generator, input_ids)
    width = max(mask.any(0).nonzero()[:, 0].tolist(), default=0) + 1
    return input_ids[:, : 1 + width], mask[:, :width]
