"""Rollout rewards with a transformer generator, beside calling `generate()` on each prefix. See docs/benchmarks.md."""

import argparse
import time

import torch

from hf_seqgan import SeqGAN, monte_carlo_rewards
from hf_seqgan.models.loading import as_discriminator
from hf_seqgan.models.protocols import Sequences
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.models.tokens import token_mask


@torch.no_grad()
def by_generate(gan: SeqGAN, input_ids: torch.Tensor, rollouts: int, together: bool) -> torch.Tensor:
    """One call for each prefix or, `together`, for all the prefixes of one length."""
    generator, config = gan.generator, gan.generator.config
    judge = as_discriminator(gan.discriminator, config)
    lengths = token_mask(input_ids, config).sum(1)
    rewards = torch.zeros(input_ids[:, 1:].shape)
    for length in range(2, int(lengths.max())):
        rows = (lengths > length).nonzero()[:, 0]
        for part in [rows] if together else rows.split(1):
            prefixes = input_ids[part, :length]
            completions = generator.generate(
                prefixes,
                attention_mask=torch.ones_like(prefixes),
                num_return_sequences=rollouts,
                max_length=1 + config.max_sequence_length,
            )
            rewards[part, length - 2] = (
                judge.log_odds(Sequences(completions, completions[:, :0])).sigmoid().view(-1, rollouts).mean(1)
            )
    return rewards


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="A run without attributes whose generator is a Hub model.")
    parser.add_argument("--batch_size", type=int, default=8)
    parser.add_argument("--rollouts", type=int, default=4)
    args = parser.parse_args()
    gan = SeqGAN.from_pretrained(args.run, device="cpu")
    limit = gan.generator.config.max_sequence_length
    torch.manual_seed(0)
    ids = sample_sequences(gan.generator, args.batch_size, max_new_tokens=limit)
    times = {}
    for name, work in {
        "ours": lambda: monte_carlo_rewards(
            gan.generator, gan.discriminator, ids, num_rollouts=args.rollouts, max_new_tokens=limit
        ),
        "generate, each prefix": lambda: by_generate(gan, ids, args.rollouts, together=False),
        "generate, each length": lambda: by_generate(gan, ids, args.rollouts, together=True),
    }.items():
        start = time.perf_counter()
        work()
        times[name] = time.perf_counter() - start
        print(f"{name:<24} {times[name]:7.1f} s   {times[name] / times['ours']:5.1f}x", flush=True)


if __name__ == "__main__":
    main()
