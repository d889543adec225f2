"""Our paths beside the textbook loop, by default at the sizes of Yu et al. 2017. See docs/benchmarks.md."""

import argparse
from collections.abc import Callable

import textbook
import torch
from measures import peak_gigabytes, seconds
from torch.nn import functional as F

from hf_seqgan import (
    SeqGANDiscriminator,
    SeqGANDiscriminatorConfig,
    SeqGANGenerator,
    SeqGANGeneratorConfig,
    monte_carlo_rewards,
)
from hf_seqgan.experiments.oracle import PAPER_CNN
from hf_seqgan.models.likelihood import weighted_nll
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.training.settings import ModelSettings

Work = Callable[[], object]
DEFAULT_CNN = {"kernel_sizes": ModelSettings.kernel_sizes, "num_filters": ModelSettings.num_filters[0]}
CNNS = {"paper": PAPER_CNN, "default": DEFAULT_CNN}


def step(model: torch.nn.Module, loss: Callable[[], torch.Tensor], fused: bool) -> Work:
    optimizer = torch.optim.Adam(model.parameters(), 1e-6, fused=fused)

    def work() -> None:
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()
        next(model.parameters()).flatten()[0].item()  # Waits for a GPU to finish.

    return work


def jobs(args: argparse.Namespace) -> dict[str, tuple[Work, Work]]:
    """For each job, our way and the textbook's."""
    config = SeqGANGeneratorConfig(vocab_size=args.vocab_size, hidden_size=args.hidden_size)
    generator = SeqGANGenerator(config).to(args.device)
    cnn = SeqGANDiscriminatorConfig(vocab_size=args.vocab_size, dropout=0.0, **CNNS[args.cnn])
    discriminator = SeqGANDiscriminator(cnn).to(args.device)
    ids = sample_sequences(generator, args.batch_size, max_new_tokens=args.length)
    labels = torch.arange(len(ids), device=args.device) % 2
    weight = torch.tensor(1 / ids[:, 1:].numel(), device=args.device)
    return {
        "rewards": (
            lambda: monte_carlo_rewards(generator, discriminator, ids, num_rollouts=args.rollouts).cpu(),
            lambda: textbook.rewards(generator, discriminator, ids, args.rollouts).cpu(),
        ),
        "samples": (
            lambda: sample_sequences(generator, args.samples, max_new_tokens=args.length).cpu(),
            lambda: textbook.sample(generator, args.samples, args.length, args.batch_size).cpu(),
        ),
        "MLE step": (
            step(generator, lambda: weighted_nll(generator, ids, weight), fused=True),
            step(generator, lambda: textbook.nll(generator, ids), fused=False),
        ),
        "discriminator step": (
            step(discriminator, lambda: discriminator(ids, labels=labels).loss, fused=True),
            step(
                discriminator,
                lambda: F.binary_cross_entropy_with_logits(textbook.log_odds(discriminator, ids), labels.float()),
                fused=False,
            ),
        ),
    }


def parse(argv: list[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = {"vocab_size": 5000, "hidden_size": 32, "length": 20, "batch_size": 64, "rollouts": 16, "samples": 10_000}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--cnn", choices=CNNS, default="paper")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--ours_only", action="store_true", help="Skip the textbook loop, as when measuring memory.")
    return parser.parse_args(argv)


def main() -> None:
    args = parse()
    torch.manual_seed(0)
    for name, (ours, theirs) in jobs(args).items():
        line = f"{name:<20} {(fast := seconds(ours)):8.3f} s"
        if not args.ours_only:
            line += f"   textbook {(slow := seconds(theirs)):8.3f} s   {slow / fast:5.1f}x"
        print(line, flush=True)
    print(f"peak memory {peak_gigabytes():.2f} GB")


if __name__ == "__main__":
    main()
