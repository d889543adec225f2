"""Where models compute."""

import atexit
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hf_seqgan.errors import InputError
from hf_seqgan.settings import Settings, setting

if TYPE_CHECKING:
    import torch

MPS_TORCH = "2.13"
"""Older releases may lack kernels for Apple's GPU that our models need, such as those of `unique` and `cummax`."""


@dataclass
class DeviceSettings(Settings):
    """The device."""

    device: str | None = setting(None, "cpu, cuda or mps. By default a GPU if there is one.")


def choose_device(name: "str | torch.device | None") -> "torch.device":
    import torch

    try:
        device = torch.device(name or default_device())
        torch.empty(0, device=device)
    except Exception as error:  # Each backend has an error of its own.
        raise InputError(f"The device {name!r} cannot be used: {str(error).splitlines()[0]:.200}") from None
    return device


def default_device() -> str:
    import torch

    if os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("1", "true"):  # As `accelerate launch --cpu` sets it.
        return "cpu"
    if torch.cuda.is_available():
        return "cuda"
    alone = os.environ.get("WORLD_SIZE", "1") == "1"  # Processes cannot connect through Apple's GPU.
    return "mps" if alone and torch.backends.mps.is_available() and torch.__version__ >= MPS_TORCH else "cpu"


def batch_limit(device: "torch.device", on_cpu: int, per_gib: int) -> int:
    """How much one call takes. A CPU gains nothing from more, and a GPU takes `per_gib` for each GiB that it has."""
    import torch

    if device.type == "cuda":
        memory = torch.cuda.get_device_properties(device).total_memory
    else:
        memory = torch.mps.recommended_max_memory() if device.type == "mps" else 0
    return max(on_cpu, per_gib * memory // 2**30)


def disconnect_at_exit() -> None:
    """Call it before processes connect. A thread of theirs that outlives Python would abort a finished job."""
    import torch.distributed.nn  # Imported later, its default arguments would keep the connection open.

    atexit.register(lambda: torch.distributed.is_initialized() and torch.distributed.destroy_process_group())
