"""A trained image GAN: its samples, and its files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from PIL import Image
from torch import Tensor
from transformers import PreTrainedModel

from hf_seqgan.errors import InputError
from hf_seqgan.images.models import ImageDiscriminator, ImageGenerator
from hf_seqgan.images.pixels import grid, to_picture
from hf_seqgan.images.settings import GridSettings
from hf_seqgan.models.loading import load_model
from hf_seqgan.records import RunInfo
from hf_seqgan.report.card import image_card
from hf_seqgan.storage.run import Run

MAX_SAMPLED_VALUES = 2**28


@dataclass(repr=False)
class ImageRun(Run):
    KIND = "image"

    generator: PreTrainedModel
    discriminator: Any
    info: RunInfo

    @torch.no_grad()
    def sample_pixels(self, n: int = 64, seed: int | None = None) -> Tensor:
        """`(n, C, H, W)` with values from 0 to 1."""
        asked, config = GridSettings(n, seed), self.generator.config
        most = MAX_SAMPLED_VALUES // max(torch.Size(config.image_shape).numel(), config.hidden_size, config.latent_size)
        if asked.n > most:
            raise InputError(f"One call makes at most {most:,} images of this size, but n is {asked.n:,}.")
        rng = torch.Generator()
        rng.manual_seed(rng.seed() if asked.seed is None else asked.seed)
        latents = torch.randn(asked.n, config.latent_size, generator=rng)
        return self.generator.eval()(latents.to(self.generator.device)).cpu()

    def sample(self, n: int = 64, seed: int | None = None) -> list[Image.Image]:
        """New PIL images."""
        return [to_picture(image) for image in self.sample_pixels(n, seed)]

    def save_grid(self, output: str | Path, count: int = 64, seed: int | None = None) -> None:
        """Write samples into a new PNG file."""
        path = Path(output).expanduser()
        if path.suffix.lower() != ".png":
            raise InputError(f"A grid of images is written to a .png file, not to {output}.")
        sheet = grid(self.sample(count, seed))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                sheet.save(file, "PNG")
        except OSError as error:
            raise InputError(f"{output} cannot be written: {error.strerror}.") from None

    @classmethod
    def _load(cls, folder: Path, config: dict[str, Any]) -> Self:
        generator = load_model(ImageGenerator, folder, use_safetensors=True)
        discriminator = load_model(ImageDiscriminator, folder / "discriminator", config=generator.config)
        return cls(generator, discriminator, config["info"])

    def _config(self, shared: bool) -> dict[str, Any]:
        return {"info": self.info}

    def _save(self, folder: Path, hub_name: str | None) -> None:
        self.generator.save_pretrained(folder)
        self.discriminator.save_pretrained(folder / "discriminator")
        self.save_grid(folder / "samples.png", seed=0)
        image_card(self.info, self.generator.config.image_shape).save(folder / "README.md")
