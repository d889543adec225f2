"""Large matrix products. On a CPU torch gives them to MKL, which on AMD's takes twice as long as oneDNN."""

import platform

import torch
from torch import Tensor
from torch.nn import functional as F

ROW_STEP = 32
"""oneDNN compiles a kernel for each shape, so row counts are rounded up to a multiple of this."""
MIN_PRODUCTS = 2**22
ONEDNN = platform.machine() in ("x86_64", "AMD64") and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear` of a matrix, without a gradient."""
    if not (ONEDNN and is_large(inputs, weight)):
        return F.linear(inputs, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(with_round_rows(inputs), weight, bias, "none", [], "")[: len(inputs)]


def is_large(inputs: Tensor, weight: Tensor) -> bool:
    """Whether it is a product of the kind and size that oneDNN is quicker at."""
    large = len(inputs) >= ROW_STEP and len(inputs) * weight.numel() >= MIN_PRODUCTS
    return large and inputs.is_cpu and inputs.dtype == weight.dtype == torch.float32


def with_round_rows(matrix: Tensor) -> Tensor:
    return F.pad(matrix, (0, 0, 0, extra)) if (extra := -matrix.shape[0] % ROW_STEP) else matrix
