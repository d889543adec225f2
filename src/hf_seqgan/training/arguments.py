"""The arguments of `SeqGANTrainer`."""

from dataclasses import dataclass
from typing import Any

from hf_seqgan.engine.arguments import RunArguments
from hf_seqgan.training.settings import PhaseSettings


@dataclass
class SeqGANTrainingArguments(PhaseSettings, RunArguments):
    """`TrainingArguments`, whose epochs, batch size, learning rate and its schedule apply to the MLE phase."""

    lr_scheduler_type: str = "cosine"
    warmup_steps: float = 0.1
    adam_beta2: float = 0.98

    def recorded(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*PhaseSettings.names(), "seed")}
