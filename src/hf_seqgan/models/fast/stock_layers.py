"""Quicker kernels for the layers of any stock model. Its weights, its config and its results stay as they are."""

import contextlib
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode
from transformers import PreTrainedModel
from transformers.activations import NewGELUActivation

from hf_seqgan.models.fast import products


def fuse_activations(model: nn.Module) -> None:
    """GPT-2 spells its GELU out in eight operations, and torch has it as one."""
    for path, module in list(model.named_modules()):
        if isinstance(module, NewGELUActivation):
            model.set_submodule(path, nn.GELU("tanh"))


def quick_layers(model: PreTrainedModel) -> contextlib.AbstractContextManager[Any]:
    """Inside the block, linear layers go to `products.linear`, and so do their gradients later."""
    # Checkpointing would repeat the forward pass outside the block, and autocast has quicker kernels.
    repeats = model.training and any(getattr(module, "gradient_checkpointing", False) for module in model.modules())
    if products.ONEDNN and model.device.type == "cpu" and not (repeats or torch.is_autocast_enabled("cpu")):
        return _QuickLayers()
    return contextlib.nullcontext()


class _QuickLayers(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is F.linear and not kwargs:
            return _linear(*args)
        if function is torch.addmm and not kwargs and args[0].dim() == 1:  # GPT-2's layers.
            return _linear(args[1], args[2].T, args[0])
        return function(*args, **kwargs or {})


def _linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if weight.dim() != 2 or not products.is_large(rows := inputs.reshape(-1, inputs.shape[-1]), weight):
        return F.linear(inputs, weight, bias)
    outputs = _Linear.apply(products.with_round_rows(rows), weight, bias)
    return outputs[: len(rows)].view(*inputs.shape[:-1], -1)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(inputs, weight)
        return products.linear(inputs, weight, bias).detach()

    @staticmethod
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor | None, ...]:
        (inputs, weight), needed = ctx.saved_tensors, ctx.needs_input_grad
        d_inputs = products.linear(d_outputs, weight.T) if needed[0] else None
        d_weight = None
        if needed[1]:  # In the weight's own layout, or autograd would copy it.
            d_weight = (
                products.linear(d_outputs.T, inputs.T)
                if weight.is_contiguous()
                else products.linear(inputs.T, d_outputs.T).T
            )
        return d_inputs, d_weight, d_outputs.sum(0) if needed[2] else None
