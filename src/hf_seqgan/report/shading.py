"""The first samples of a run, with the reward that each token earns."""

from typing import Any

from torch import nn
from transformers import PreTrainedTokenizerFast

from hf_seqgan.data.tokenization import decode_texts
from hf_seqgan.models.tokens import token_mask
from hf_seqgan.report.assessment import Assessment
from hf_seqgan.rewards.rollouts import monte_carlo_rewards

MAX_SAMPLES = 8
MIN_ROLLOUTS, MAX_ROLLOUTS = 4, 16


def shade_samples(assessment: Assessment, discriminator: nn.Module) -> dict[str, Any]:
    generator, name = assessment.generator, list(assessment.samples)[-1]
    sequences = assessment.sequences[name][:MAX_SAMPLES]
    lengths = token_mask(sequences, generator.config).sum(1)
    # One rollout of every prefix costs half the square of the length.
    costs, budget = (lengths**2 / 2).cumsum(0), assessment.affordable_tokens(generator, discriminator)
    count = max(1, int((costs * MIN_ROLLOUTS <= budget).sum()))
    num_rollouts = min(MAX_ROLLOUTS, max(1, int(budget / costs[count - 1])))
    rewards = monte_carlo_rewards(
        generator,
        discriminator,
        sequences[:count],
        num_rollouts=num_rollouts,
        max_new_tokens=generator.config.max_sequence_length,
        attribute_ids=assessment.attribute_ids(assessment.samples[name].take(range(count))).to(sequences.device),
        rng=assessment.rng,
    )
    samples = [
        {"tokens": _pieces(assessment.tokenizer, ids[:length], values), "p_real": values[length - 2]}
        for ids, length, values in zip(sequences.tolist(), lengths.tolist(), rewards.tolist(), strict=False)
    ]
    return {"num_rollouts": num_rollouts, "samples": samples}


def _pieces(tokenizer: PreTrainedTokenizerFast, ids: list[int], rewards: list[float]) -> list[tuple[str, float]]:
    """What each token adds to the text. Tokens that hold a part of a character join the next one."""
    prefixes = decode_texts(tokenizer, [ids[:end] for end in range(2, len(ids) + 1)])
    pieces, shown = [], 0
    for prefix, reward in zip(prefixes, rewards, strict=False):
        if len(prefix) > shown and prefixes[-1].startswith(prefix):
            pieces.append((prefix[shown:], reward))
            shown = len(prefix)
    return pieces
