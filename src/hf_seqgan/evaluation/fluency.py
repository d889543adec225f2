"""Fluency as the negative log-likelihood under a pretrained language model."""

import re
from collections.abc import Sequence

import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from hf_seqgan.devices import batch_limit, choose_device
from hf_seqgan.errors import InputError
from hf_seqgan.models.fast.stock_layers import quick_layers
from hf_seqgan.models.language_model import reads_ahead
from hf_seqgan.models.loading import load_language_model, load_tokenizer

BATCH_TOKENS = 512  # logits take this many times the vocabulary size


class FluencyModel:
    """Any causal language model, by Hub name or folder."""

    def __init__(self, name: str, device: str | None = None) -> None:
        self._model, self._tokenizer = load_language_model(name).to(choose_device(device)), load_tokenizer(name)
        if reads_ahead(self._model):
            raise InputError(f"The fluency model {name!r} reads ahead. Give a causal language model, such as GPT-2.")
        starts = (self._tokenizer.bos_token_id, self._tokenizer.eos_token_id)
        self._start = [token for token in starts if token is not None][:1]
        self.max_tokens: int = getattr(self._model.config, "max_position_embeddings", None) or 1024

    @torch.inference_mode()
    def nll(self, texts: Sequence[str]) -> float | None:
        """Nats a token over the first `max_tokens` of each text, or None if there is no token to score."""
        encoded = self._tokenizer([_as_written(text) for text in texts], add_special_tokens=False)["input_ids"]
        rows = [torch.tensor((self._start + ids)[: self.max_tokens]) for ids in encoded]
        rows = sorted((row for row in rows if len(row) > 1), key=len, reverse=True)
        total, done, tokens = 0.0, 0, batch_limit(self._model.device, BATCH_TOKENS, per_gib=128)
        while done < len(rows):
            batch = rows[done : done + max(1, tokens // len(rows[done]))]
            ids = pad_sequence(batch, batch_first=True, padding_value=-100).to(self._model.device)  # (B, 1 + T)
            with quick_layers(self._model):
                logits = self._model(input_ids=ids[:, :-1].clamp(min=0), attention_mask=ids[:, :-1] >= 0).logits
            total += cross_entropy(logits.flatten(0, 1), ids[:, 1:].flatten(), reduction="sum").item()
            done += len(batch)
        return total / sum(len(row) - 1 for row in rows) if rows else None


def _as_written(text: str) -> str:
    """Undo the marks of tokenised corpora, which a model of ordinary text would count as faults."""
    text = re.sub(r" ([.,])(?!\w)", r"\1", text.strip())
    return text[:1].upper() + text[1:]
