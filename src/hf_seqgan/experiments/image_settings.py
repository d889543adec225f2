"""The settings of the experiments on images."""

from dataclasses import dataclass

from hf_seqgan.errors import InputError
from hf_seqgan.experiments.settings import ExperimentSettings
from hf_seqgan.settings import setting


@dataclass
class DigitsSettings(ExperimentSettings):
    """GAN beside WGAN on MNIST, judged by an independent classifier."""

    data: str = setting("ylecun/mnist", "A Parquet file or Hub data set with the columns image and label.")
    steps: int = setting(6000, "Training steps of each arm.", ge=1)


@dataclass
class ModeCollapseSettings(ExperimentSettings):
    """A static data set, a dynamic one and WGAN, on images of one blob near one of several modes."""

    seeds: tuple[int, ...] = setting((0, 1, 2, 3, 4), "One repetition for each seed.")
    modes: tuple[int, ...] = setting((4,), "The numbers of modes to try, each from 2 to 10.")
    r1_penalties: tuple[float, ...] = setting((1.0,), "The static and dynamic arms run once with each.")
    steps: int = setting(2400, "Training steps of each arm.", ge=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(2 <= count <= 10 for count in self.modes):
            raise InputError(f"modes should be from 2 to 10, as more would overlap, but they are {self.modes}.")
        if min(self.r1_penalties, default=0) < 0:
            raise InputError(f"r1_penalties should not be negative, but they are {self.r1_penalties}.")
