"""The LSTM as a `Generator`. The logits of a whole batch never exist at once."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerFast

from hf_seqgan.devices import batch_limit
from hf_seqgan.models.fast.categorical import Categorical
from hf_seqgan.models.fast.head import Head
from hf_seqgan.models.fast.lstm_decoder import LSTMDecoder
from hf_seqgan.models.fast.products import linear, with_round_rows
from hf_seqgan.models.generator import SeqGANGenerator
from hf_seqgan.models.growing import grown


@dataclass
class FastLSTM:
    model: SeqGANGenerator
    kind = "lstm"
    prompts_at_once = 2**16

    @property
    def tokens_at_once(self) -> int:
        return batch_limit(self.model.device, 2**13, per_gib=2**11)

    def log_probs(self, input_ids: Tensor, attribute_ids: Tensor | None, mask: Tensor, temperature: float) -> Tensor:
        features, weight, bias, silent = self._head_inputs(input_ids, attribute_ids, mask)
        targets, log_probs = input_ids[:, 1:][mask], features.new_empty(len(features))
        for rows, exponents in Head(weight, bias, silent, temperature).chunks(features):
            log_probs[rows] = _exponentiate(exponents, targets[rows, None])[0][:, 0]
        return log_probs

    def weighted_nll(self, input_ids: Tensor, attribute_ids: Tensor | None, mask: Tensor, weights: Tensor) -> Tensor:
        head_inputs = self._head_inputs(input_ids, attribute_ids, mask)
        with torch.autocast(input_ids.device.type, enabled=False):
            return _FusedHeadLoss.apply(*head_inputs, input_ids[:, 1:][mask], weights)

    def decoder(self, input_ids: Tensor, attribute_ids: Tensor | None, choice: Categorical, length: int) -> LSTMDecoder:
        return LSTMDecoder(self.model, input_ids, attribute_ids, choice)

    def adapt(self, tokenizer: PreTrainedTokenizerFast) -> None: ...

    def limit_length(self, length: int) -> None:
        self.model.config.max_sequence_length, self.model.generation_config.max_length = length, 1 + length

    def sharpen(self, factor: float) -> None:
        model = self.model
        if not model.config.tie_word_embeddings:
            scaled = list(model.head.parameters())
        elif scaled := list(model.projection.parameters()):
            codes = [model.attribute_encoder.embedding.weight] if model.config.attribute_names else []
            scaled += [model.head.bias, *(code[:, model.config.embedding_size :] for code in codes)]  # type: ignore[list-item]
        for weights in scaled:
            weights.detach().mul_(factor)

    def policy_rates(self) -> dict[Tensor, float]:
        """Each value's vector is seldom asked for and changes nothing else. Rare words' would only collect noise."""
        if not self.model.config.attribute_names:
            return {}
        return {self.model.attribute_encoder.embedding.weight: 10.0, self.model.embedding.weight: 0.0}

    def grown(self, vocab_size: int, attribute_values: list[list[str]]) -> SeqGANGenerator:
        return grown(self.model, vocab_size, attribute_values)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)

    def _head_inputs(self, input_ids: Tensor, attribute_ids: Tensor | None, mask: Tensor) -> tuple[Any, ...]:
        model = self.model
        features = model.features(input_ids[:, :-1], attribute_ids)[0].flatten(0, 1)
        scored = features.index_select(0, mask.flatten().nonzero()[:, 0])  # A mask's backward pass is far slower.
        return scored.float(), model.head.weight.float(), model.head.bias.float(), model.config.silent_token_ids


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
        count, loss = len(features), features.new_zeros(())
        features, targets, weights = map(with_round_rows, (features, targets[:, None], weights[:, None]))
        d_features, d_weight, d_bias = (
            torch.empty_like(features),
            weight.new_zeros(weight.T.shape),
            torch.zeros_like(bias),
        )
        for rows, exponents in Head(weight, bias, silent).chunks(features):
            target, scale = targets[rows], weights[rows]
            log_probs, total = _exponentiate(exponents, target)
            loss -= (
                scale * log_probs.nan_to_num(neginf=0, nan=torch.nan)
            ).sum()  # An added row may ask for a silent token.
            # The gradient of the logits is scale * (softmax - one hot); its row factor moves to the small operands.
            errors, scale = exponents.scatter_add_(1, target, -total), scale / total
            torch.mul(linear(errors, weight.T), scale, out=d_features[rows])
            d_weight += linear((features[rows] * scale).T, errors.T)
            d_bias.addmv_(errors.T, scale[:, 0])
        ctx.save_for_backward(d_features[:count], d_weight.T, d_bias)
        return loss

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        return (*(gradient * d_loss for gradient in ctx.saved_tensors), None, None, None)
