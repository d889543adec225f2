"""What a trained discriminator tells a fixed generator whose blobs lie some distance from the real ones."""

import math
import tempfile
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from hf_seqgan.experiments import mode_collapse_blobs as blobs
from hf_seqgan.images.arguments import ImageGANTrainingArguments
from hf_seqgan.images.losses import generator_loss, slopes
from hf_seqgan.images.models import ImageDiscriminator, ImageGANConfig
from hf_seqgan.images.trainer import ImageGANTrainer


class FixedGenerator(nn.Module):
    """Perfect blobs around the wrong place."""

    def __init__(self, distance: float) -> None:
        super().__init__()
        self.config = ImageGANConfig(image_shape=[1, blobs.SIZE, blobs.SIZE], latent_size=2, hidden_size=64)
        self.mean = nn.Parameter(distance * blobs.directions(1))

    def forward(self, latents: Tensor) -> Tensor:
        return blobs.render(self.mean + blobs.CENTRE_DEVIATION * latents)


def exact_jsd(distance: float) -> float:
    """Between two normal distributions of centres. An image determines its centre, so the images' is the same."""
    shift = distance / blobs.CENTRE_DEVIATION
    x = torch.linspace(-10, 10, 4001, dtype=torch.float64)
    density = (-x.square() / 2).exp() / math.sqrt(2 * math.pi)
    return math.log(2) + float(torch.trapezoid(density * logsigmoid(shift**2 / 2 - shift * x), x))


def train_discriminator(distance: float, steps: int, rows: int, **settings: Any) -> ImageGANTrainer:
    torch.manual_seed(0)
    generator = FixedGenerator(distance)
    train, held_out = (blobs.blob_dataset(1, rows, lambda _: 0.0) for _ in range(2))
    with tempfile.TemporaryDirectory() as scratch:
        args = ImageGANTrainingArguments(
            output_dir=scratch,
            steps=steps,
            discriminator_steps=steps + 1,  # The generator's turn never comes.
            r1_penalty=0.0,
            num_evaluations=1,
            save_strategy="no",
            disable_tqdm=True,
            **settings,
        )
        discriminator = ImageDiscriminator(generator.config)
        trainer = ImageGANTrainer(generator, discriminator, args, train_dataset=train, eval_dataset=held_out)
        trainer.train()
    return trainer


def measure_overlap(distance: float, steps: int, rows: int) -> dict[str, float]:
    """The divergences, and for each loss the mean length of its gradient at a generated image."""
    gan, wgan = (train_discriminator(distance, steps, rows, loss=loss) for loss in ("minimax", "wgan-gp"))
    images = gan.model(torch.randn(rows, 2, device=gan.args.device))
    non_saturating = slopes(generator_loss(gan.discriminator(images), "non-saturating") * rows, images)
    minimax, wasserstein = gan.evaluate(), wgan.evaluate()
    return {
        "distance": distance,
        "exact_jsd": exact_jsd(distance),
        "jsd": minimax["eval_gan/jsd"],
        "minimax": minimax["eval_gan/generator_gradient"],
        "non-saturating": non_saturating.mean().item(),
        "wgan-gp": wasserstein["eval_gan/generator_gradient"],
    }
