"""Rewards from a discriminator, for each token of a batch."""

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from hf_seqgan.errors import InputError
from hf_seqgan.models.fast.categorical import Categorical
from hf_seqgan.models.loading import Scorer, as_scorer
from hf_seqgan.models.protocols import SharedPrefixes
from hf_seqgan.models.sampling import complete
from hf_seqgan.models.tokens import token_mask

TOKENS_AT_ONCE = 2**20
"""Bounds the completions in memory, whatever the number of rollouts."""


def monte_carlo_rewards(
    generator: PreTrainedModel,
    discriminator: nn.Module | Scorer,
    input_ids: Tensor,
    *,
    num_rollouts: int = 16,
    max_new_tokens: int | None = None,
    attribute_ids: Tensor | None = None,
    rng: torch.Generator | None = None,
    stride: int = 1,
) -> Tensor:
    """(B, T): at `t`, the mean P(real) of `num_rollouts` completions of the prefix that ends in generated token `t`.

    `input_ids` is (B, 1 + T), starts with the start token and is padded on the right. Completions stop at the end token
    or `max_new_tokens` (by default T) after the start token. A prefix that is already whole gets its own score, and
    positions after the end token get zero.

    With a `stride`, only every `stride`-th prefix is completed, and the tokens since the last one share its reward.
    """
    config, steps = generator.config, input_ids.shape[1] - 1
    max_new_tokens = steps if max_new_tokens is None else max_new_tokens
    if min(num_rollouts, stride) < 1 or max_new_tokens < steps:
        raise InputError(
            f"num_rollouts and stride must be at least 1, and max_new_tokens at least the {steps} given tokens."
        )
    if (input_ids[:, 0] != config.bos_token_id).any():
        raise InputError("Each row of input_ids must begin with the start token, and be padded on the right.")
    attribute_ids = input_ids[:, :0] if attribute_ids is None else attribute_ids
    if len(attribute_ids) != len(input_ids):
        raise InputError("attribute_ids needs one row for each row of input_ids.")
    scorer = as_scorer(discriminator, config)
    mask = token_mask(input_ids, config)[:, 1:]
    rewards, unfinished = scorer(input_ids, attribute_ids, None)[:, None] * mask, mask.clone()
    unfinished[:, max_new_tokens - 1 :] = False
    if config.eos_token_id is not None:
        unfinished &= input_ids[:, 1:] != config.eos_token_id
    unfinished &= torch.arange(1, 1 + steps, device=unfinished.device) % stride == 0
    rewards[unfinished] = 0
    sequences_at_once = max(1, TOKENS_AT_ONCE // (1 + max_new_tokens))
    for done in range(0, num_rollouts if unfinished.any() else 0, sequences_at_once):
        repeats = min(sequences_at_once, num_rollouts - done)
        for part in unfinished.nonzero().split(sequences_at_once // repeats):
            rows, positions = part.T
            # Only the rows of this part are read again.
            used, local_rows = rows.unique_consecutive(return_inverse=True)
            sources, attributes, lengths = input_ids[used], attribute_ids[used], positions + 2
            completions = complete(
                generator,
                sources,
                local_rows,
                lengths,
                max_new_tokens=max_new_tokens,
                repeats=repeats,
                attribute_ids=attributes,
                choice=Categorical(rng=rng),
            )
            shared = SharedPrefixes(sources, local_rows.repeat_interleave(repeats), lengths.repeat_interleave(repeats))
            scores = scorer(completions, attributes[shared.rows], shared)
            rewards[rows, positions] += scores.view(-1, repeats).sum(1) / num_rollouts
    ends = (torch.arange(steps, device=rewards.device) // stride + 1) * stride - 1
    return rewards.gather(1, torch.minimum(ends, mask.sum(1, keepdim=True) - 1)) * mask
