"""One loop for samples, prompts and rollouts: each is a prefix to complete."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from hf_seqgan.models.fast.categorical import Categorical
from hf_seqgan.models.loading import as_generator
from hf_seqgan.models.modes import inference
from hf_seqgan.models.protocols import Decoder
from hf_seqgan.models.tokens import filler_id, token_mask

STRIDE = 8
"""Tokens drawn between two looks at which sequences have ended, where looking costs more than it saves."""
SMALL_STEP = 2**23
"""Sequences times parameters. On the CPU, a step of this size costs about as much as a look."""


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
    wrap: Callable[[Decoder], Decoder] | None = None,
) -> Tensor:
    """`repeats` completions of each prefix `input_ids[rows[i], :lengths[i]]`, one after another.

    The prefixes must be unfinished. `max_new_tokens` counts from the start token. `wrap` may watch the decoder.
    """
    config, width = generator.config, 1 + max_new_tokens
    # Sequences may run on past their end, into columns that are cut off below.
    sequences = F.pad(input_ids, (0, width + STRIDE - input_ids.shape[1]))[rows.repeat_interleave(repeats)]
    keys = (lengths * len(input_ids) + rows).repeat_interleave(repeats)
    with inference(generator):
        decoder = as_generator(generator).decoder(input_ids, attribute_ids, choice, max_new_tokens)
        decoder = wrap(decoder) if wrap else decoder
        few = SMALL_STEP // sum(map(torch.numel, generator.parameters())) if rows.is_cpu else len(keys)
        # Prefixes of one length tend to finish together.
        for active in keys.argsort(stable=True).split(decoder.max_rows):
            # Sequences share a state and its softmax for as long as their tokens agree.
            prefixes, sources = keys[active].unique_consecutive(return_inverse=True)
            decoder.start(prefixes % len(input_ids), prefixes // len(input_ids))
            positions = keys[active] // len(input_ids)
            while True:
                count = min(STRIDE, width - int(positions.min())) if len(active) <= few else 1
                tokens, sources = _draw_ahead(decoder, sources, count)
                sequences[active[:, None], positions[:, None] + torch.arange(count, device=rows.device)] = tokens
                unfinished = positions + count < width
                if config.eos_token_id is not None:
                    unfinished &= (tokens != config.eos_token_id).all(1)
                if not len(kept := unfinished.nonzero()[:, 0]):
                    break
                branches, order = (sources * config.vocab_size + tokens[:, -1])[kept].sort(stable=True)
                branches, sources = branches.unique_consecutive(return_inverse=True)
                decoder.select(branches // config.vocab_size)
                decoder.advance(branches % config.vocab_size)
                active, positions = active[kept[order]], positions[kept[order]] + count
    return sequences[:, :width].where(token_mask(sequences[:, :width], config), filler_id(config))


def _draw_ahead(decoder: Decoder, sources: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """(sequences, count) tokens, drawn without reading any, and the state that each last token was drawn from."""
    tokens = [decoder.draw(sources)]
    if count > 1:
        decoder.select(sources)
        sources = torch.arange(len(sources), device=sources.device)
    for _ in range(count - 1):
        decoder.advance(tokens[-1])
        tokens.append(decoder.draw(sources))
    return torch.stack(tokens, dim=1), sources


def sample_sequences(
    generator: PreTrainedModel,
    count: int,
    *,
    max_new_tokens: int | None = None,
    attribute_ids: Tensor | None = None,
    prompt_ids: list[int] | None = None,
    choice: Categorical = Categorical(),  # noqa: B008
    wrap: Callable[[Decoder], Decoder] | None = None,
) -> Tensor:
    """`count` sequences, one for each row of `attribute_ids`, cut to the longest. Prompts have the start token."""
    max_new_tokens = max_new_tokens or generator.config.max_sequence_length
    prompt = torch.tensor([prompt_ids or [generator.config.bos_token_id]], device=generator.device)
    rows = prompt.new_zeros(count)
    options: dict[str, Any] = {"max_new_tokens": max_new_tokens, "choice": choice, "wrap": wrap}
    if attribute_ids is not None and attribute_ids.numel():
        if len(parts := attribute_ids.split(as_generator(generator).prompts_at_once)) > 1:
            options["prompt_ids"] = prompt_ids
            parts = tuple(sample_sequences(generator, len(ids), attribute_ids=ids, **options) for ids in parts)
            return pad_sequence([row for part in parts for row in part], True, filler_id(generator.config))
        attribute_ids, rows = attribute_ids.to(generator.device).unique(dim=0, return_inverse=True)
        prompt = prompt.expand(len(attribute_ids), -1)
    else:
        attribute_ids = None
    lengths = torch.full_like(rows, prompt.shape[1])
    sequences = complete(generator, prompt, rows, lengths, attribute_ids=attribute_ids, **options)
    return sequences[:, : int(token_mask(sequences, generator.config).sum(1).max())]
