"""`TrainingArguments` for two players."""

import os
from dataclasses import dataclass

import torch
from transformers import TrainingArguments

from hf_seqgan.errors import InputError
from hf_seqgan.game.settings import GameSettings


@dataclass
class GameArguments(GameSettings, TrainingArguments):
    """Subclasses list their own `Settings` before this class."""

    save_total_limit: int | None = 1
    logging_nan_inf_filter: bool = False
    remove_unused_columns: bool = False
    dataloader_pin_memory: bool = False

    def __post_init__(self) -> None:
        GameSettings.__post_init__(self)
        for name in ("fp16", "deepspeed", "fsdp", "load_best_model_at_end", "auto_find_batch_size", "push_to_hub"):
            if getattr(self, name):
                raise InputError(f"{name} is not supported in two-player training.")
        if self.max_steps > 0:
            raise InputError("max_steps is not supported: set the length of each phase instead.")
        # Without this flag, processes on a CPU never connect, and each would write the output.
        self.use_cpu = self.use_cpu or not torch.accelerator.is_available()
        if not isinstance(self.report_to, str):
            self.report_to = list(self.report_to)  # type: ignore[assignment]
        try:
            TrainingArguments.__post_init__(self)
        except ValueError as error:
            raise InputError(str(error)) from error
        if self.world_size != int(os.environ.get("WORLD_SIZE", 1)):
            raise InputError("The launched processes are not connected. Start them with `accelerate launch`.")
