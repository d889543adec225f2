"""The stock progress bar, named after the phase and kept off standard output."""

import sys
from typing import Any

from transformers import ProgressCallback, TrainerControl, TrainerState, TrainingArguments


class PhaseProgress(ProgressCallback):
    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        super().on_train_begin(*args, **kwargs)
        if self.training_bar is not None and not sys.stderr.isatty():
            self.training_bar.mininterval = 10  # A log file keeps every redraw.

    def on_log(
        self, args: TrainingArguments, state: TrainerState, control: TrainerControl, logs: dict[str, Any], **_: Any
    ) -> None:
        grouped = [(*key.split("/", 1), value) for key, value in logs.items() if "/" in key]
        if self.training_bar is not None and grouped:
            self.training_bar.set_description(grouped[0][0], refresh=False)
            self.training_bar.set_postfix({name: value for _, name, value in grouped[:3]}, refresh=False)
