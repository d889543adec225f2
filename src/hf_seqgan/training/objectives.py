"""From samples and their rewards to the generator's loss."""

from collections.abc import Callable
from dataclasses import dataclass

from torch import Tensor
from transformers import TrainingArguments

from hf_seqgan.rewards.policy import advantages


@dataclass(frozen=True)
class Samples:
    """B texts of up to T tokens, as the generator wrote them."""

    input_ids: Tensor
    """(B, 1 + T), from the start token on."""
    attribute_ids: Tensor
    """(B, A): what each was asked for."""
    groups: Tensor
    """(B,): one number for samples that were asked for the same."""
    mask: Tensor
    """(B, T): true up to the end token. The tensors below, and the rewards, are zero after it."""
    log_probs: Tensor
    """(B, T) under the generator. The loss reaches the weights through these alone."""
    mle_log_probs: Tensor
    """(B, T) under the MLE model, at the temperature that gives it real text's variety."""


Objective = Callable[[Samples, Tensor], Tensor]
"""Takes samples and their (B, T) rewards, and gives the loss."""


def reinforce(samples: Samples, rewards: Tensor, *, args: TrainingArguments) -> Tensor:
    """The paper's equation 7: an unbiased gradient of E[reward] - kl_weight * KL + entropy_weight * entropy."""
    log_probs = samples.log_probs.detach()
    weights = advantages(
        rewards,
        samples.mask,
        groups=samples.groups if args.baseline else None,
        stride=args.rollout_stride if args.reward_mode == "rollouts" else None,
        penalties=args.kl_weight * (log_probs - samples.mle_log_probs) + args.entropy_weight * log_probs,
    )
    return -(weights * samples.log_probs).sum(1).mean()
