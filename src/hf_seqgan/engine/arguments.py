"""`TrainingArguments` for two players."""

import os
from dataclasses import dataclass

import torch
from transformers import TrainingArguments
from transformers.integrations import get_reporting_integration_callbacks

from hf_seqgan.engine.settings import GameSettings
from hf_seqgan.errors import InputError

UNSUPPORTED = (
    "fp16",
    "deepspeed",
    "fsdp",
    "load_best_model_at_end",
    "auto_find_batch_size",
    "push_to_hub",
    "label_smoothing_factor",
)


@dataclass
class GameArguments(GameSettings, TrainingArguments):
    """Subclasses list their own `Settings` before this class."""

    resume_from_checkpoint: str | None = None  # Or True; `HfArgumentParser` cannot parse that union.
    save_total_limit: int | None = 1
    logging_nan_inf_filter: bool = False
    remove_unused_columns: bool = False
    dataloader_pin_memory: bool = False

    def __post_init__(self) -> None:
        GameSettings.__post_init__(self)
        for name in UNSUPPORTED:
            if getattr(self, name):
                raise InputError(f"{name} is not supported in two-player training.")
        if self.max_steps > 0:
            raise InputError("max_steps is not supported: set the length of each phase instead.")
        # Without this flag, processes on a CPU never connect, and each would write the output.
        self.use_cpu = self.use_cpu or not torch.cuda.is_available()
        if (resume := str(self.resume_from_checkpoint).lower()) in ("true", "false"):
            self.resume_from_checkpoint = resume == "true"  # type: ignore[assignment]
        try:
            TrainingArguments.__post_init__(self)
            get_reporting_integration_callbacks(self.report_to)
        except ValueError as error:
            raise InputError(str(error)) from error
        if self.world_size != int(os.environ.get("WORLD_SIZE", 1)):
            raise InputError("The launched processes are not connected. Start them with `accelerate launch`.")
