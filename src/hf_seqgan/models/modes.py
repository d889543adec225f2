"""How a model computes: for scores, or for a gradient."""

import contextlib
from collections.abc import Iterator

import torch
from torch import nn


@contextlib.contextmanager
def inference(model: nn.Module) -> Iterator[None]:
    """No dropout, gradients or reduced precision inside the block."""
    was_training = model.training
    model.eval()
    try:
        with torch.no_grad(), torch.autocast(next(model.parameters(), torch.empty(0)).device.type, enabled=False):
            yield
    finally:
        model.train(was_training)


def train_without_dropout(model: nn.Module) -> None:
    model.eval()
    for layer in recurrent_layers(model):
        layer.train()  # cuDNN has no backward pass in evaluation mode.


def make_trainable(*models: nn.Module) -> None:
    """Half-precision weights round small updates away, and a kernel from the Hub may have no backward pass."""
    for module in nn.ModuleList(models).float().modules():
        if getattr(module, "use_kernels", False):
            module.use_kernels = False  # type: ignore[assignment]


def recurrent_layers(model: nn.Module) -> list[nn.RNNBase]:
    return [module for module in model.modules() if isinstance(module, nn.RNNBase)]
