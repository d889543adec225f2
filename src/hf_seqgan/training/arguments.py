"""The arguments of `SeqGANTrainer`."""

from dataclasses import dataclass

from hf_seqgan.engine.arguments import GameArguments
from hf_seqgan.training.settings import PhaseSettings


@dataclass
class SeqGANTrainingArguments(PhaseSettings, GameArguments):
    """`TrainingArguments`, whose epochs, batch size, learning rate and its schedule apply to the MLE phase."""

    lr_scheduler_type: str = "cosine"
    warmup_steps: float = 0.1
