"""The models' opinion of given texts."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.data.tokenization import encode_split
from hf_seqgan.errors import InputError
from hf_seqgan.models.likelihood import scored_mask, token_log_probs
from hf_seqgan.models.protocols import Discriminator, Sequences
from hf_seqgan.models.tokens import filler_id, pad, token_mask

MAX_TOKENS = 100_000
TOKENS_AT_ONCE = 2**18


class EncodedTexts:
    """Texts with their attribute ids, in batches of similar length so that one long text does not pad them all."""

    def __init__(
        self,
        generator: PreTrainedModel,
        tokenizer: PreTrainedTokenizerFast,
        texts: Sequence[str],
        attribute_ids: Tensor,
    ) -> None:
        self.rows, self.losses = encode_split(tokenizer, texts, 1 + MAX_TOKENS, "given")
        if max(map(len, self.rows)) > 1 + MAX_TOKENS:
            raise InputError(f"A text has more than {MAX_TOKENS:,} tokens. Give one short text a row.")
        self.texts, self.attribute_ids = texts, attribute_ids
        self.filler, self.device = filler_id(generator.config), generator.device

    def real_probabilities(self, discriminator: Discriminator) -> list[float]:
        scores = torch.empty(len(self.rows))
        for rows, input_ids, attribute_ids in self._batches():
            texts = [self.texts[row] for row in rows.tolist()]
            scores[rows] = discriminator.log_odds(Sequences(input_ids, attribute_ids, texts=texts)).sigmoid().cpu()
        return scores.tolist()

    def nll(self, generator: PreTrainedModel, temperature: float = 1.0) -> float:
        """Nats per token, the end token included. No unknown token costs less than a guess, or than a known one."""
        total, known, tokens = 0.0, 0, 0
        for _, input_ids, attribute_ids in self._batches():
            total -= float(token_log_probs(generator, input_ids, attribute_ids, temperature).sum())
            known += int(scored_mask(generator, input_ids).sum())
            tokens += int(token_mask(input_ids, generator.config)[:, 1:].sum())
        charge = max(math.log(generator.config.vocab_size), total / max(1, known))
        return (total + charge * (tokens - known)) / tokens

    def _batches(self) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        order = torch.from_numpy(np.argsort([-len(row) for row in self.rows], kind="stable"))
        while len(order):
            size = max(1, TOKENS_AT_ONCE // len(self.rows[order[0]]))
            rows, order = order[:size], order[size:]
            input_ids = pad([self.rows[row] for row in rows.tolist()], self.filler)
            yield rows, input_ids.to(self.device), self.attribute_ids[rows].to(self.device)
