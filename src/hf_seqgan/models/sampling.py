"""One loop for samples, prompts and rollouts: each is a prefix to complete."""

import contextlib
from collections.abc import Iterator
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from hf_seqgan.models.cached_decoder import MAX_ROWS, CachedDecoder
from hf_seqgan.models.categorical import Categorical
from hf_seqgan.models.generator import SeqGANGenerator
from hf_seqgan.models.lstm_decoder import LSTMDecoder
from hf_seqgan.models.tokens import filler_id, token_mask


class Decoder(Protocol):
    """A batch of unfinished sequences, begun from prefixes of the `input_ids` that the decoder has read."""

    max_rows: int

    def start(self, rows: Tensor, lengths: Tensor) -> None:
        """Let sequence i be the first `lengths[i]` tokens of row `rows[i]`."""

    def draw(self, count: int) -> Tensor:
        """(sequences, count) independent next tokens."""

    def select(self, rows: Tensor) -> None:
        """Keep, repeat or drop sequences."""

    def advance(self, tokens: Tensor) -> None:
        """Append one token to each sequence."""


@contextlib.contextmanager
def inference(model: nn.Module) -> Iterator[None]:
    """No dropout, gradients or reduced precision inside the block."""
    was_training = model.training
    model.eval()
    try:
        with torch.no_grad(), torch.autocast(next(model.parameters()).device.type, enabled=False):
            yield
    finally:
        model.train(was_training)


def complete(
    generator: PreTrainedModel,
    input_ids: Tensor,
    rows: Tensor,
    lengths: Tensor,
    *,
    max_new_tokens: int,
    repeats: int = 1,
    attribute_ids: Tensor | None = None,
    choice: Categorical = Categorical(),  # noqa: B008
) -> Tensor:
    """`repeats` completions of each prefix `input_ids[rows[i], :lengths[i]]`, one after another.

    The prefixes must be unfinished. `max_new_tokens` counts from the start token.
    """
    config, width = generator.config, 1 + max_new_tokens
    in_prefix = torch.arange(width, device=rows.device) < lengths[:, None]
    prefixes = F.pad(input_ids, (0, width - input_ids.shape[1]))[rows].where(in_prefix, filler_id(config))
    sequences = prefixes.repeat_interleave(repeats, dim=0)
    with inference(generator):
        decoder: Decoder = (
            LSTMDecoder(generator, input_ids, attribute_ids, choice)
            if isinstance(generator, SeqGANGenerator)
            else CachedDecoder(generator, input_ids, attribute_ids, choice, max_new_tokens)
        )
        # Prefixes of one length tend to finish together.
        for part in lengths.argsort(stable=True).split(max(1, decoder.max_rows // repeats)):
            decoder.start(rows[part], lengths[part])
            # A prefix's repeats share its state and its first softmax.
            tokens = decoder.draw(repeats).flatten()
            sources = torch.arange(len(tokens), device=rows.device) // repeats
            active = (part[:, None] * repeats + torch.arange(repeats, device=rows.device)).flatten()
            positions = lengths[part][sources]
            while True:
                sequences[active, positions] = tokens
                unfinished = positions + 1 < width
                if config.eos_token_id is not None:
                    unfinished &= tokens != config.eos_token_id
                if not len(kept := unfinished.nonzero()[:, 0]):
                    break
                decoder.select(sources[kept])
                decoder.advance(tokens[kept])
                tokens, active, positions = decoder.draw(1)[:, 0], active[kept], positions[kept] + 1
                sources = torch.arange(len(tokens), device=rows.device)
    return sequences


def sample_sequences(
    generator: PreTrainedModel,
    count: int,
    *,
    max_new_tokens: int,
    attribute_ids: Tensor | None = None,
    prompt_ids: list[int] | None = None,
    choice: Categorical = Categorical(),  # noqa: B008
) -> Tensor:
    """`count` sequences, one for each row of `attribute_ids`, cut to the longest. Prompts have the start token."""
    prompt = torch.tensor([prompt_ids or [generator.config.bos_token_id]], device=generator.device)
    rows = prompt.new_zeros(count)
    if attribute_ids is not None and attribute_ids.numel():
        if count > MAX_ROWS and not isinstance(generator, SeqGANGenerator):  # Each prompt has a cache of its own.
            options: dict[str, Any] = {"max_new_tokens": max_new_tokens, "prompt_ids": prompt_ids, "choice": choice}
            parts = [
                sample_sequences(generator, len(ids), attribute_ids=ids, **options)
                for ids in attribute_ids.split(MAX_ROWS)
            ]
            return pad_sequence([row for part in parts for row in part], True, filler_id(generator.config))
        attribute_ids, rows = attribute_ids.to(generator.device).unique(dim=0, return_inverse=True)
        prompt = prompt.expand(len(attribute_ids), -1)
    else:
        attribute_ids = None
    lengths = torch.full_like(rows, prompt.shape[1])
    sequences = complete(
        generator, prompt, rows, lengths, max_new_tokens=max_new_tokens, attribute_ids=attribute_ids, choice=choice
    )
    return sequences[:, : int(token_mask(sequences, generator.config).sum(1).max())]
