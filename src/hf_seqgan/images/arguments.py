"""The arguments of `ImageGANTrainer`."""

from dataclasses import dataclass

from hf_seqgan.engine.arguments import RunArguments
from hf_seqgan.images.settings import ImageTrainingSettings


@dataclass
class ImageGANTrainingArguments(ImageTrainingSettings, RunArguments):
    """`TrainingArguments`, whose Adam betas serve both players."""

    adam_beta1: float = 0.5
    max_grad_norm: float = 0.0
