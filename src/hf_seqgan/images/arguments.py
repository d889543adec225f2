"""The arguments of `ImageGANTrainer`."""

from dataclasses import dataclass

from hf_seqgan.engine.arguments import GameArguments
from hf_seqgan.images.settings import ImageTrainingSettings


@dataclass
class ImageGANTrainingArguments(ImageTrainingSettings, GameArguments):
    """`TrainingArguments`, whose Adam betas serve both players."""

    adam_beta1: float = 0.5
    max_grad_norm: float = 0.0

    def __post_init__(self) -> None:
        ImageTrainingSettings.__post_init__(self)
        GameArguments.__post_init__(self)
