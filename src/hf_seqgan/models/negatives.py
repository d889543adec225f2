"""What the discriminator learns to call not real, beside the generator's samples."""

import random
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedConfig

from hf_seqgan.models.tokens import token_mask


def junk(rows: list[list[int]], config: PreTrainedConfig) -> list[list[int]]:
    """Each row spoiled in one of several ways."""
    rng, end = random.Random(0), config.eos_token_id
    texts = [[token for token in row[1:] if token != end] for row in rows]
    unknown: Any = getattr(config, "unk_token_id", None)

    words = sorted({token for text in texts for token in text}) or [config.bos_token_id]

    def shuffled(text: list[int]) -> list[int]:
        size = rng.choice([1, 1, 1, 2, 4])
        pieces = [text[start : start + size] for start in range(0, len(text), size)]
        return [token for piece in rng.sample(pieces, len(pieces)) for token in piece]

    def foreign(text: list[int]) -> list[int]:
        share, unknown_share = rng.uniform(0.3, 1.5), 0 if unknown is None else rng.uniform(-0.3, 1.3)
        others = (unknown if rng.random() < unknown_share else rng.choice(words) for _ in text)
        return [other if rng.random() < share else own for own, other in zip(text, others, strict=True)]

    def cut(text: list[int]) -> list[int]:
        return text[: rng.randint(0, len(text) // 2)]

    def run_on(text: list[int]) -> list[int]:
        return text + [
            token for _ in range(rng.randint(1, 4)) for token in rng.choice([text, *rng.choices(texts, k=3)])
        ]

    def stuck(text: list[int]) -> list[int]:
        return (rng.sample(text, min(len(text), rng.randint(1, 2))) * len(text))[: len(text)]

    spoilers = [shuffled, shuffled, shuffled, foreign, foreign, stuck, *[cut, run_on] * (end is not None)]
    return [[config.bos_token_id, *rng.choice(spoilers)(text), *[end] * (end is not None)] for text in texts]


def with_unknown_words(input_ids: Tensor, share: float, config: PreTrainedConfig) -> Tensor:
    """A generator never writes the unknown token, which would otherwise prove a text real."""
    if not share:
        return input_ids
    inside = token_mask(input_ids, config) & (input_ids != config.bos_token_id) & (input_ids != config.eos_token_id)
    return input_ids.masked_fill(inside & (torch.rand(inside.shape, device=inside.device) < share), config.unk_token_id)
