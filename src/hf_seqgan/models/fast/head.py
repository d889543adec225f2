"""The LSTM generator's output layer, a chunk of rows at a time. It gives base-2 exponents: exp2 costs half of exp."""

import functools
import math
from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional as F

from hf_seqgan.models.fast.products import ROW_STEP, linear

CPU_LOGITS = 2**20
"""Logits made at a time: few enough to stay in the processor's cache."""
GPU_LOGITS = 2**26
SAFE_EXPONENT = 90
"""Powers of two within this range, their sums and their inverses are ordinary 32-bit numbers."""


def exponent_scale(temperature: float) -> float:
    return math.log2(math.e) / temperature


class Head:
    """Exponents whose powers of two are in proportion to the softmax. Silent tokens and padding get minus infinity."""

    def __init__(
        self, weight: Tensor, bias: Tensor, silent_ids: list[int], temperature: float = 1.0, padding: int = 0
    ) -> None:
        scale = exponent_scale(temperature)
        self.weight = F.pad(weight.float(), (0, 0, 0, padding)).mul_(scale)
        self.bias = F.pad(bias.float() * scale, (0, padding), value=-torch.inf)
        self.bias[silent_ids] = -torch.inf
        logits = CPU_LOGITS if weight.is_cpu else GPU_LOGITS
        self.rows_at_once = max(128, logits // len(self.bias) // ROW_STEP * ROW_STEP)

    @functools.cached_property
    def safe_norm(self) -> Tensor:
        """By Cauchy-Schwarz, features shorter than this give safe exponents."""
        room = SAFE_EXPONENT - self.bias.nan_to_num(neginf=0).abs().max()
        return room / self.weight.norm(dim=1).max()

    def chunks(self, features: Tensor) -> Iterator[tuple[slice, Tensor]]:
        """Each chunk's rows and exponents."""
        # Safe exponents need no maximum subtracted. Asking pays for many rows only, and would wait for a GPU.
        is_safe = features.is_cpu and len(features) > self.rows_at_once and features.norm(dim=1).max() < self.safe_norm
        for start in range(0, len(features), self.rows_at_once):
            rows = slice(start, start + self.rows_at_once)
            exponents = linear(features[rows], self.weight, self.bias)
            yield rows, exponents if is_safe else exponents.sub_(exponents.amax(1, keepdim=True))
