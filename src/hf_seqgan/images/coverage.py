"""How many of the classes or modes of the data a generator makes, and how evenly."""

import math

import torch
from torch import Tensor

COVERED_SHARE = 0.25
"""A class or mode counts as covered from this fraction of its fair share of the samples."""


def coverage(labels: Tensor, classes: int, samples: int) -> tuple[int, float]:
    """The classes that `labels` cover among `samples` attempts, and their balance: entropy over its maximum."""
    counts = labels.bincount(minlength=classes)
    entropy = torch.special.entr(counts / counts.sum().clamp(min=1)).sum()
    return int((counts >= COVERED_SHARE * samples / classes).sum()), float(entropy / math.log(classes))
