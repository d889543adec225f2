"""What several processes must agree on."""

from collections.abc import Mapping

import torch
from accelerate import PartialState
from accelerate.utils import gather_object, reduce
from torch import Tensor

from hf_seqgan.errors import InputError
from hf_seqgan.records import Measures


def mean_over_processes(values: Mapping[str, Tensor | float]) -> Measures:
    numbers = torch.tensor([float(value) for value in values.values()], device=PartialState().device)
    return dict(zip(values, reduce(numbers, "mean").tolist(), strict=True))


def average_in_place(tensors: list[Tensor]) -> None:
    """Stands in for DistributedDataParallel, which expects one forward pass of one model a step."""
    if PartialState().num_processes > 1:
        flat = reduce(torch.cat([tensor.flatten() for tensor in tensors]), "mean")
        for tensor, mean in zip(tensors, flat.split(list(map(Tensor.numel, tensors))), strict=True):
            tensor.copy_(mean.view_as(tensor))


def require_shared_folder(found: object) -> None:
    """Processes that resume from different points would wait for each other for ever."""
    if len(set(gather_object([found]))) > 1:
        raise InputError(
            "The processes find different things in output_dir. To resume, put it on a disk that all of them read, "
            "or copy it to each machine."
        )
