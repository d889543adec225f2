"""The jobs of speed.py over many sizes, as a Markdown table of speed-ups. See docs/benchmarks.md."""

import speed
import torch
from measures import in_fork, peak_gigabytes, print_header, print_row, seconds

NAMES = "vocab_size", "hidden_size", "length", "batch_size", "cnn"
SIZES = [
    (5000, 32, 20, 64, "paper"),
    (5000, 32, 20, 64, "default"),
    (5000, 160, 20, 64, "default"),
    (100, 32, 10, 64, "default"),
    (100, 32, 10, 1024, "default"),
    (100, 32, 200, 8, "default"),
    (5000, 32, 200, 2, "paper"),
    (50_000, 32, 20, 16, "default"),
    (100, 1024, 20, 16, "default"),
    (5000, 1024, 20, 16, "default"),
    (50_000, 1024, 10, 8, "default"),
    (5000, 32, 20, 8, "default"),
    (5000, 32, 20, 1, "paper"),
    (100, 32, 10, 1, "default"),
]
BUDGET = 1.0


def measure(size: tuple[int, int, int, int, str]) -> list[str]:
    """One rollout, and one batch of samples: the least that our batching can gain."""
    torch.manual_seed(0)
    args = speed.parse([f"--{name}={value}" for name, value in zip(NAMES, size, strict=True)])
    args.rollouts, args.samples = 1, args.batch_size
    jobs = speed.jobs(args).values()
    times = [seconds(ours, BUDGET) for ours, _ in jobs]
    memory = peak_gigabytes()  # Before the textbook loop adds to it.
    ratios = [seconds(theirs, BUDGET) / time for (_, theirs), time in zip(jobs, times, strict=True)]
    return [*(f"{ratio:.1f}x" for ratio in ratios), f"{memory:.1f} GB"]


if __name__ == "__main__":
    jobs = "Rewards", "Samples", "MLE step", "Discriminator step"
    print_header("Vocabulary", "Hidden", "Length", "Batch", "CNN", *jobs, "Peak memory")
    for size in SIZES:
        print_row(*size, *in_fork(measure, size))
