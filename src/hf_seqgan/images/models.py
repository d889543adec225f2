"""Two perceptrons, as in Goodfellow et al. 2014. Images are `(B, C, H, W)` with values from 0 to 1."""

import math
from dataclasses import field

import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedModel, initialization


class ImageGANConfig(PreTrainedConfig):
    """Describes both players."""

    model_type = "image_gan"

    image_shape: list[int] = field(default_factory=lambda: [1, 28, 28])
    latent_size: int = 32
    hidden_size: int = 256
    brightness: float = 0.5
    """The mean pixel of an untrained generator. Starting at the data's saves the sigmoid from overshooting."""


class _Player(PreTrainedModel):
    config_class = ImageGANConfig

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Linear):
            for parameter in module.parameters():
                initialization.uniform_(parameter, -(module.in_features**-0.5), module.in_features**-0.5)
        else:
            super()._init_weights(module)


class ImageGenerator(_Player):
    main_input_name = "latents"

    def __init__(self, config: ImageGANConfig) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.layers = nn.Sequential(
            *(nn.Linear(config.latent_size, width), nn.BatchNorm1d(width), nn.LeakyReLU(0.2)),
            *(nn.Linear(width, width), nn.BatchNorm1d(width), nn.LeakyReLU(0.2)),
            nn.Linear(width, math.prod(config.image_shape)),
        )
        self.offset = float(torch.tensor(config.brightness, device="cpu").logit(eps=0.01))
        self.post_init()

    def forward(self, latents: Tensor) -> Tensor:
        """One image for each row of standard normal noise `(B, latent_size)`."""
        return (self.layers(latents) + self.offset).sigmoid().unflatten(1, self.config.image_shape)


class ImageDiscriminator(_Player):
    """It has no batch normalisation, because the penalties need each image's own slope."""

    main_input_name = "pixel_values"

    def __init__(self, config: ImageGANConfig) -> None:
        super().__init__(config)
        width = config.hidden_size
        self.layers = nn.Sequential(
            *(nn.Linear(math.prod(config.image_shape), width), nn.LeakyReLU(0.2)),
            *(nn.Linear(width, width), nn.LeakyReLU(0.2)),
            nn.Linear(width, 1),
        )
        self.post_init()

    def forward(self, pixel_values: Tensor) -> Tensor:
        """`(B,)`: the log-odds of "real" or, from a WGAN critic, a score that is higher for real images."""
        return self.layers(pixel_values.flatten(1)).squeeze(1)
