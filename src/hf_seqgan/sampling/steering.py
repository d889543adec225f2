"""A decoder that leans toward `include` and away from `exclude`. The filters have the last word.

A wanted phrase's next token becomes likelier by a factor until the phrase is written, so it lands where the generator
finds it least strange. The end token is left alone. Shapes: N states, S spellings of phrases, L tokens.
"""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
import regex
import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import PreTrainedTokenizerFast

from hf_seqgan.data.letters import SPACED_LETTER, UNSPACED
from hf_seqgan.data.tokenization import encode_texts
from hf_seqgan.errors import InputError
from hf_seqgan.models.protocols import Decoder
from hf_seqgan.models.tokens import pad
from hf_seqgan.sampling.filters import Filters

TARGET = 0.65
"""The share of texts that should hold every phrase. A harder push is quicker, and reads worse."""
FIRST_BITS, MAX_BITS = 3.0, 48.0


class Steering:
    def __init__(
        self, tokenizer: PreTrainedTokenizerFast, filters: Filters, prompt_ids: Sequence[int], device: torch.device
    ) -> None:
        self.filters, self.prompt_ids, phrases = filters, prompt_ids, filters.settings.include
        pieces = tokenizer.backend_tokenizer.decode_batch([[token] for token in range(len(tokenizer))])
        pieces = [piece.strip() for piece in pieces]
        banned = [token for token, piece in enumerate(pieces) if piece and filters.unwanted.fullmatch(piece)]
        self.banned = torch.tensor(banned, dtype=torch.long, device=device)
        spaced = not filters.secrets.cased and len(list(filter(regex.compile(UNSPACED).search, pieces))) * 3 < len(
            pieces
        )
        spelled = [(i, ids) for i, phrase in enumerate(phrases) for ids in _spellings(tokenizer, phrase, spaced)]
        self.owners, spellings = map(list, zip(*spelled or [(0, (0,))], strict=True))  # No tensor may be empty.
        self.related = torch.from_numpy(np.equal.outer(self.owners, self.owners)).float().to(device)  # (S, S)
        self.tokens = F.pad(pad(spellings, 0), (0, 1)).to(device)  # (S, L + 1)
        self.lengths = torch.tensor(list(map(len, spellings)), device=device)
        # Pushing a space would shorten every word, and GPT-2's start token is its end token too.
        pushed = [[bool(pieces[token] and phrases) for token in ids] for ids in spellings]
        self.shares = F.normalize(F.pad(pad(pushed, 0), (0, 1)).float()).to(device)
        self.bits = np.full(max(1, len(phrases)), FIRST_BITS)

    def adjust(self, texts: Sequence[str]) -> None:
        """Push each phrase harder or softer, by how many of the last texts hold it."""
        hits, target = self.filters.included(texts).sum(1), TARGET ** (1 / len(self.bits))
        odds = (hits + 0.5) / (len(texts) - hits + 0.5)
        self.bits = (self.bits + math.log2(target / (1 - target)) - np.log2(odds)).clip(0, MAX_BITS)

    def around(self, decoder: Decoder) -> Self:
        """Follow `decoder`, whose `Categorical` must call `bias`."""
        self.decoder, self.max_rows = decoder, decoder.max_rows
        self.pushes = self.shares * self.shares.new_tensor(self.bits[self.owners])[:, None]
        return self

    def start(self, rows: Tensor, lengths: Tensor) -> None:
        self.decoder.start(rows, lengths)
        self.progress = rows.new_zeros(len(self.tokens), len(rows))  # (S, N): how many of its tokens end the text.
        for token in self.prompt_ids:
            self._read(torch.full_like(rows, token))

    def select(self, rows: Tensor) -> None:
        self.decoder.select(rows)
        self.progress = self.progress[:, rows]

    def advance(self, tokens: Tensor) -> None:
        self.decoder.advance(tokens)
        self._read(tokens)

    def draw(self, sources: Tensor) -> Tensor:
        self.undrawn = self.progress
        return self.decoder.draw(sources)

    def bias(self, exponents: Tensor) -> None:
        progress, self.undrawn = self.undrawn[:, : len(exponents)], self.undrawn[:, len(exponents) :]
        exponents.scatter_add_(1, self.tokens.gather(1, progress).T, self.pushes.gather(1, progress).T)
        exponents.index_fill_(1, self.banned, -torch.inf).sub_(exponents.amax(1, keepdim=True))

    def _read(self, tokens: Tensor) -> None:
        lengths, goes_on = self.lengths[:, None], tokens == self.tokens.gather(1, self.progress)
        progress = torch.where(goes_on, self.progress + 1, tokens == self.tokens[:, :1])
        written = self.related @ (torch.maximum(progress, self.progress) >= lengths).float() > 0
        self.progress = torch.where(written, lengths, progress)


def _spellings(tokenizer: PreTrainedTokenizerFast, phrase: str, spaced: bool) -> list[tuple[int, ...]]:
    """The phrase's ids after the start token, after a space and, unless it would join a word there, after none."""
    glues = [" "] if spaced and regex.match(SPACED_LETTER, phrase) else [" ", ""]
    opening, mark, *inside = encode_texts(tokenizer, [phrase, ".", *(f".{g}{phrase}" for g in glues)], closed=False)
    every = dict.fromkeys(map(tuple, [opening, *(ids[len(mark) :] for ids in inside)]))
    unknown = {tokenizer.unk_token_id} - {opening[0]}
    if not (spellings := [ids for ids in every if ids and unknown.isdisjoint(ids)]):
        raise InputError(f"The generator cannot write {phrase!r} of include: the corpus lacks it, or it is too rare.")
    return spellings
