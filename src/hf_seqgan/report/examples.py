"""The samples that the page shows, and the reward that each of their tokens earns."""

from typing import Any

import torch
from torch import nn
from transformers import PreTrainedTokenizerFast

from hf_seqgan.data.tokenization import decode_texts, encode_split
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.models.tokens import filler_id, pad
from hf_seqgan.report.assessment import Assessment
from hf_seqgan.rewards.rollouts import monte_carlo_rewards

NUM_SHOWN, NUM_SHADED = 12, 8
MIN_BUDGET = 1_000
MIN_ROLLOUTS, MAX_ROLLOUTS = 4, 16


def choose_examples(assessment: Assessment, discriminator: nn.Module | None) -> dict[str, Any]:
    """The first requests for which each generator's text passes the filters, so that the page gives nothing away."""
    drafts = assessment.drafts
    rows = [row for row, each in enumerate(zip(*drafts.values(), strict=True)) if not any(d.fault for d in each)]
    texts = {name: [each[row].text for row in rows[:NUM_SHOWN]] for name, each in drafts.items()}
    shown = Rows([*texts.values()][-1], assessment.requests.take(rows[:NUM_SHOWN]).labels)
    shaded = _shade(assessment, discriminator, shown) if rows and discriminator is not None else None
    return {"samples": texts, "sample_attributes": shown.labels, "shaded": shaded}


def _shade(assessment: Assessment, discriminator: nn.Module, rows: Rows) -> dict[str, Any] | None:
    """None if even the first text is too long for the budget."""
    generator, limit = assessment.generator, assessment.generator.config.max_sequence_length
    sequences, _ = encode_split(assessment.tokenizer, rows.texts[:NUM_SHADED], limit)
    # One rollout of every prefix costs half the square of the length.
    costs = (torch.tensor(list(map(len, sequences))) ** 2 / 2).cumsum(0)
    if costs[0] > (budget := assessment.affordable_tokens(generator, discriminator)) + MIN_BUDGET:
        return None
    count = max(1, int((costs * MIN_ROLLOUTS <= budget).sum()))
    num_rollouts = min(MAX_ROLLOUTS, max(1, int(budget / costs[count - 1])))
    rewards = monte_carlo_rewards(
        generator,
        discriminator,
        pad(sequences[:count], filler_id(generator.config)).to(generator.device),
        num_rollouts=num_rollouts,
        max_new_tokens=limit,
        attribute_ids=assessment.attribute_ids(rows)[:count].to(generator.device),
        rng=torch.Generator(generator.device).manual_seed(assessment.seed),
    )
    samples = [
        {"tokens": _pieces(assessment.tokenizer, ids, values), "p_real": values[len(ids) - 2]}
        for ids, values in zip(sequences, rewards.tolist(), strict=False)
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
