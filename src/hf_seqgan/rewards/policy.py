"""From rewards to the weight that REINFORCE gives each token's log-probability."""

import torch
from torch import Tensor


def advantages(
    rewards: Tensor,
    mask: Tensor,
    *,
    groups: Tensor | None = None,
    stride: int | None = None,
    penalties: Tensor | None = None,
) -> Tensor:
    """(B, T) weights whose weighted score function is an unbiased gradient of E[reward] - E[sum of penalties].

    With `groups` (B,), a baseline is subtracted: the mean of the other rows of the same group or, where rewards come
    from rollouts at every `stride`-th token, the last such reward before it. Neither depends on the token that it is
    subtracted from.
    `penalties` (B, T) are weighted log-ratios or log-probabilities; a token answers for its own and all later ones.
    """
    owed = torch.zeros_like(rewards) if penalties is None else (penalties * mask).flip(1).cumsum(1).flip(1)
    returns = rewards - owed
    if groups is not None:
        first = _mean_of_others(rewards[:, 0], groups)[:, None]
        starts = torch.arange(mask.shape[1], device=mask.device) // stride * stride if stride else [0]
        returns -= torch.cat([first, rewards], dim=1)[:, starts]
        returns += _mean_of_others((owed * mask).sum(1) / mask.sum(1), groups)[:, None]
    return returns * mask


def _mean_of_others(values: Tensor, groups: Tensor) -> Tensor:
    """Zero for a row that is alone in its group."""
    sums = torch.zeros_like(values).index_add_(0, groups, values)
    return (sums[groups] - values) / (groups.bincount()[groups] - 1).clamp(min=1)
