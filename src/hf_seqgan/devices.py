"""Where models compute."""

import atexit
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hf_seqgan.errors import InputError
from hf_seqgan.settings import Settings, setting

if TYPE_CHECKING:
    import torch


@dataclass
class DeviceSettings(Settings):
    """The device."""

    device: str | None = setting(None, "cpu, cuda or mps. By default cuda if it is there.")


def choose_device(name: "str | torch.device | None") -> "torch.device":
    import torch

    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(0, device=device)
    except Exception as error:  # Each backend has an error of its own.
        raise InputError(f"The device {name!r} cannot be used: {str(error).splitlines()[0]:.200}") from None
    return device


def disconnect_at_exit() -> None:
    """Call it before processes connect. A thread of theirs that outlives Python would abort a finished job."""
    import torch.distributed.nn  # Imported later, its default arguments would keep the connection open.

    atexit.register(lambda: torch.distributed.is_initialized() and torch.distributed.destroy_process_group())
