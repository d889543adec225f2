"""The settings of the experiments on sequences."""

from dataclasses import dataclass

from hf_seqgan.errors import InputError
from hf_seqgan.experiments.settings import ExperimentSettings
from hf_seqgan.settings import setting


@dataclass
class OracleSettings(ExperimentSettings):
    """The synthetic benchmark of Yu et al. 2017, in which a known LSTM writes the data and scores the samples."""

    weights: str | None = setting(None, "A safetensors file of the oracle. By default a random LSTM from the seed.")
    adversarial_steps: int = setting(80, "Policy updates of each adversarial arm.", ge=1)


@dataclass
class CaptionSettings(ExperimentSettings):
    data: str = setting("coco", "A folder with train.txt and test.txt, one tokenised caption a line.")


@dataclass
class CocoSettings(CaptionSettings):
    """Our defaults on COCO captions, beside any published_NAME_samples.txt in the data folder."""


@dataclass
class BatchSizeSettings(CaptionSettings):
    """The study of Krivosheev et al.: adversarial training from one MLE model at several batch sizes."""

    seeds: tuple[int, ...] = setting((0, 1, 2), "One repetition of the adversarial training for each seed.")
    batch_sizes: tuple[int, ...] = setting((40, 400, 4000), "Samples for each policy update.")
    adversarial_steps: int = setting(
        40,
        "Policy updates. Small batches also run until they have seen as many samples "
        "as the largest does in a tenth of these.",
        ge=10,
    )
    learning_rate: float = setting(3e-3, "The policy gradient's learning rate.", gt=0, le=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if min(self.batch_sizes, default=0) < 1:
            raise InputError(f"batch_sizes should be at least 1, but they are {self.batch_sizes}.")
