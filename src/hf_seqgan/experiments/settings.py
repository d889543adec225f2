"""The settings of the experiments."""

from dataclasses import dataclass

from hf_seqgan.errors import InputError
from hf_seqgan.settings import Settings, setting


@dataclass
class ExperimentSettings(Settings):
    output_dir: str | None = setting(None, "Folder for the results, by default runs/EXPERIMENT. A rerun resumes in it.")
    seeds: tuple[int, ...] = setting((0,), "One repetition for each seed.")
    quick: bool = setting(False, "A run of seconds that only shows the experiment working.")


@dataclass
class OracleSettings(ExperimentSettings):
    """The synthetic benchmark of Yu et al. 2017, in which a known LSTM writes the data and scores the samples."""

    seeds: tuple[int, ...] = setting((0, 1, 2), "One repetition for each seed.")
    weights: str | None = setting(None, "A safetensors file of the oracle. By default a random LSTM from the seed.")
    adversarial_steps: int = setting(50, "Policy updates of each adversarial arm.", ge=1)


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


@dataclass
class DigitsSettings(ExperimentSettings):
    """GAN beside WGAN on MNIST, judged by an independent classifier."""

    data: str = setting("ylecun/mnist", "A Parquet file or Hub data set with the columns image and label.")
    steps: int = setting(6000, "Training steps of each arm.", ge=1)


@dataclass
class ModeCollapseSettings(ExperimentSettings):
    """The plain GAN on static and on moving data, and WGAN, on images of one blob near one of several modes."""

    seeds: tuple[int, ...] = setting(tuple(range(10)), "One repetition for each seed.")
    modes: tuple[int, ...] = setting((4,), "The numbers of modes to try, each from 2 to 10.")
    r1_penalties: tuple[float, ...] = setting((0.0,), "Each arm but WGAN runs once with each. 0 is the plain GAN.")
    steps: int = setting(1600, "Training steps of each arm.", ge=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(2 <= count <= 10 for count in self.modes):
            raise InputError(f"modes should be from 2 to 10, as more would overlap, but they are {self.modes}.")
        if min(self.r1_penalties, default=0) < 0:
            raise InputError(f"r1_penalties should not be negative, but they are {self.r1_penalties}.")
