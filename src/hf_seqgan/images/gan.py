"""`ImageGAN`: from a folder of images to a saved run and new samples."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, cast

import torch
from PIL import Image
from torch import Tensor

from hf_seqgan.errors import InputError
from hf_seqgan.images.card import write_card
from hf_seqgan.images.models import ImageDiscriminator, ImageGenerator
from hf_seqgan.images.pixels import grid, read_images, to_picture
from hf_seqgan.images.settings import GridSettings, ImageSettings, ImageTrainingSettings
from hf_seqgan.settings import refuse_unknown
from hf_seqgan.storage import folders

KIND = "image"
SAMPLES = "samples.png"
MAX_SAMPLED_VALUES = 2**28

logger = logging.getLogger(__name__)


@dataclass(repr=False)
class ImageGAN:
    generator: ImageGenerator
    discriminator: ImageDiscriminator
    info: dict[str, Any]
    """The settings and held-out measures of training. It holds no path."""

    @classmethod
    def fit(cls, source: Any, *, output_dir: str | Path | None = None, **settings: Any) -> Self:
        """Train on an image folder, Parquet file, Hub name or `Dataset`, and save the run if there is an `output_dir`.

        `settings` are the flags of `hf-seqgan train-images`, any other `TrainingArguments`, and `callbacks`.
        """
        with folders.training_folder(output_dir, settings) as settings:
            return cls._fit(source, settings)

    @classmethod
    def from_pretrained(cls, source: str | Path, *, device: str = "cpu", **hub_options: Any) -> Self:
        """Open a run's folder or Hub name. No code in it is run."""
        with folders.reading(source, KIND, **hub_options) as (folder, config):
            generator = ImageGenerator.from_pretrained(folder, use_safetensors=True)
            discriminator = ImageDiscriminator.from_pretrained(folder / "discriminator", config=generator.config)
            return cls(generator.to(device), discriminator.to(device), config["info"])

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

    def save_pretrained(self, folder: str | Path) -> None:
        """Write the run into a folder that holds no other."""
        self._write(Path(folder).expanduser())

    def push_to_hub(self, repo_id: str, *, private: bool | None = None, token: str | None = None) -> str:
        """Upload both models, the card and its grid of samples."""
        return folders.push(self._write, repo_id, private=private, token=token)

    @classmethod
    def _fit(cls, source: Any, settings: dict[str, Any]) -> Self:
        # Sampling need not wait for the Trainer's imports.
        from hf_seqgan.engine import checkpoints
        from hf_seqgan.images.arguments import ImageGANTrainingArguments
        from hf_seqgan.images.assembly import assemble

        refuse_unknown(settings, ["callbacks", *ImageSettings.names(), *ImageGANTrainingArguments.names()])
        sizes = ImageSettings.pick(settings)
        args, folder = ImageGANTrainingArguments.pick(settings), Path(settings["output_dir"])
        finished = folders.claim_unless_finished(folder, bool(args.resume_from_checkpoint))
        pixels = read_images(source, sizes.image_column, sizes.max_image_size)
        trainer = assemble(pixels, sizes, args, callbacks=settings.get("callbacks"))
        chosen = {name: getattr(args, name) for name in [*ImageTrainingSettings.names(), "seed"]}
        chosen |= {"initial_blur": sizes.initial_blur}
        if finished:
            gan = cls.from_pretrained(folder)
            checkpoints.require_same(folder, gan.info["settings"] | gan.info["data"], chosen | trainer.fixed)
            logger.info(f"The run in {folder} has already finished.")
            return gan
        trainer.train()

        logged = [item for entry in trainer.history for item in entry.items()]
        info = {
            "settings": chosen,
            "data": trainer.fixed,
            "images": {"train": len(trainer.train_dataset), "validation": len(trainer.eval_dataset)},
            "held_out": {key.removeprefix("eval_gan/"): value for key, value in logged if key.startswith("eval_gan/")},
        }
        gan = cls(trainer.model, cast(ImageDiscriminator, trainer.discriminator), info)
        if args.should_save:
            gan._write(folder, resume=True)
            checkpoints.remove_all(folder)
        trainer.accelerator.wait_for_everyone()
        return gan

    def _write(self, folder: Path, resume: bool = False) -> None:
        with folders.writing(folder, KIND, {"info": self.info}, resume) as staged:
            self.generator.save_pretrained(staged)
            self.discriminator.save_pretrained(staged / "discriminator")
            self.save_grid(staged / SAMPLES, seed=0)
            write_card(staged / "README.md", self.generator.config.image_shape, self.info, SAMPLES)
