"""The settings of an image run."""

from dataclasses import dataclass
from typing import Literal

from hf_seqgan.settings import Settings, setting

Loss = Literal["minimax", "non-saturating", "wgan-clip", "wgan-gp"]


@dataclass
class ImageSettings(Settings):
    """The images and the models."""

    image_column: str | None = setting(None, "The column of images, if there are several.")
    max_image_size: int = setting(32, "Larger images are scaled down to this many pixels a side.", ge=1, le=256)
    initial_blur: float = setting(0.0, "Start on images blurred by this many pixels, and sharpen them.", ge=0)
    latent_size: int = setting(32, "Dimensions of the generator's noise.", ge=1, le=4096)
    hidden_size: int = setting(256, "Width of both players' two hidden layers.", ge=1, le=4096)


@dataclass
class ImageTrainingSettings(Settings):
    """The game."""

    loss: Loss = setting("non-saturating", "The game to play.")
    steps: int = setting(6000, "Updates of the discriminator.", ge=1)
    discriminator_steps: int = setting(1, "Updates of the discriminator for each one of the generator.", ge=1)
    per_device_train_batch_size: int = setting(64, "Real images, and generated ones, in a batch.", ge=2, le=65536)
    learning_rate: float = setting(5e-4, "The generator's rate.", gt=0)
    discriminator_learning_rate: float = setting(1e-3, "The discriminator's rate.", gt=0)
    r1_penalty: float = setting(1.0, "Weight of the squared slope at real images (minimax, non-saturating).", ge=0)
    gradient_penalty: float = setting(10.0, "Weight of the penalty on slopes other than 1 (wgan-gp).", ge=0)
    weight_clip: float = setting(0.01, "Bound on the critic's weights (wgan-clip).", gt=0)
    max_gap: float | None = setting(
        None, "Sharpen or move a dynamic data set only while samples are this close to it, such as 0.1.", gt=0
    )
    num_evaluations: int = setting(10, "Evaluations on held-out images, evenly spaced.", ge=1)


@dataclass
class GridSettings(Settings):
    """Sampling images."""

    n: int = setting(64, "How many images.", ge=1)
    seed: int | None = setting(None, "Seed of the noise. By default each call gives new images.", ge=0, lt=2**64)
