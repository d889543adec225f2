"""One text for each row of attributes, with the fault that the filters find in it."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.data.tokenization import decode_texts, encode_texts
from hf_seqgan.errors import InputError
from hf_seqgan.models.fast.categorical import Categorical
from hf_seqgan.models.protocols import Discriminator, Sequences
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.sampling.filters import Filters
from hf_seqgan.sampling.steering import Steering

TOKENS_AT_ONCE = 2**22
FIRST_STEERED_ROWS = 64
"""The steering learns from each batch, so batches begin small and double."""


class Draft(NamedTuple):
    text: str
    fault: str
    ended: bool = True
    score: float = -math.inf
    """The discriminator's log-odds, if it was asked."""


class Drafter:
    def __init__(
        self, generator: PreTrainedModel, tokenizer: PreTrainedTokenizerFast, filters: Filters, seed: int
    ) -> None:
        self.generator, self.tokenizer, self.filters, settings = generator, tokenizer, filters, filters.settings
        self.prompt_ids = self._encode_prompt(settings.prompt.strip())
        steered = settings.include or settings.exclude
        self.steering = Steering(tokenizer, filters, self.prompt_ids, generator.device) if steered else None
        rng, bias = torch.Generator(generator.device).manual_seed(seed), self.steering.bias if self.steering else None
        self.choice = Categorical(settings.temperature, settings.top_k, settings.top_p, rng, bias)
        self.rows_at_once = max(1, TOKENS_AT_ONCE // generator.config.max_sequence_length)

    def draw(self, attribute_ids: Tensor, judge: Discriminator | None = None) -> list[Draft]:
        drafts: list[Draft] = []
        while (done := len(drafts)) < len(attribute_ids):
            size = min(self.rows_at_once, max(FIRST_STEERED_ROWS, done)) if self.filters.wanted else self.rows_at_once
            drafts += self._batch(attribute_ids[done : done + size], judge)
        return drafts

    def _batch(self, attribute_ids: Tensor, judge: Discriminator | None) -> list[Draft]:
        sequences = sample_sequences(
            self.generator,
            len(attribute_ids),
            attribute_ids=attribute_ids,
            prompt_ids=self.prompt_ids,
            choice=self.choice,
            wrap=self.steering.around if self.steering else None,
        )
        texts, end = decode_texts(self.tokenizer, sequences.tolist()), self.generator.config.eos_token_id
        ended = np.ones(len(texts), bool) if end is None else (sequences[:, 1:] == end).any(1).cpu().numpy()
        if self.steering and self.filters.wanted:
            self.steering.adjust(texts[: 8 * FIRST_STEERED_ROWS])
        columns = [texts, self.filters.faults(texts, ended), ended.tolist()]
        if judge:
            columns.append(judge.log_odds(Sequences(sequences, attribute_ids.to(sequences.device))).tolist())
        return list(map(Draft, *columns))

    def _encode_prompt(self, prompt: str) -> list[int]:
        if not prompt:
            return [self.generator.config.bos_token_id]
        ids = encode_texts(self.tokenizer, [prompt], closed=False)[0]
        if len(ids) > self.generator.config.max_sequence_length:
            raise InputError("The prompt is as long as the longest training text, so nothing can follow it.")
        if self.tokenizer.unk_token_id in ids[1:]:
            known = decode_texts(self.tokenizer, [ids[: ids.index(self.tokenizer.unk_token_id, 1)]])[0]
            raise InputError(f"The prompt has a word that the corpus lacks, at {prompt[len(known) :].strip()!r}.")
        return ids
