"""Setting up a trainer for a stack of images."""

import zlib
from typing import Any

import torch
from torch import Tensor

from hf_seqgan.errors import InputError
from hf_seqgan.images.arguments import ImageGANTrainingArguments
from hf_seqgan.images.dynamic import DynamicDataset, sharpening
from hf_seqgan.images.models import ImageDiscriminator, ImageGANConfig, ImageGenerator
from hf_seqgan.images.pixels import ImageRows
from hf_seqgan.images.settings import ImageSettings
from hf_seqgan.images.trainer import ImageGANTrainer

MIN_IMAGES = 10
MAX_HELD_OUT = 1000


def assemble(pixels: Tensor, sizes: ImageSettings, args: ImageGANTrainingArguments, **options: Any) -> ImageGANTrainer:
    """New players for bytes `(N, C, H, W)`, of which a tenth is held out."""
    if len(pixels) < MIN_IMAGES:
        raise InputError(f"Training needs at least {MIN_IMAGES} images, but there are {len(pixels)}.")
    torch.manual_seed(args.seed)
    pixels = pixels[torch.randperm(len(pixels))].contiguous()
    held_out = min(len(pixels) // 10, MAX_HELD_OUT)
    splits: list[Any] = [ImageRows(pixels[held_out:]), ImageRows(pixels[:held_out])]
    if sizes.initial_blur:
        splits = [DynamicDataset(rows, sharpening(sizes.initial_blur)) for rows in splits]
    config = ImageGANConfig(
        image_shape=list(pixels.shape[1:]),
        latent_size=sizes.latent_size,
        hidden_size=sizes.hidden_size,
        brightness=float(pixels.numpy().mean()) / 255,
    )
    players = ImageGenerator(config), ImageDiscriminator(config)
    trainer = ImageGANTrainer(*players, args, train_dataset=splits[0], eval_dataset=splits[1], **options)
    trainer.info["settings"] |= {name: getattr(sizes, name) for name in ("initial_blur", "latent_size", "hidden_size")}
    checksum = zlib.crc32(pixels.numpy().data)
    trainer.info["data"] = {"the checksum of the images": checksum, "initial_blur": sizes.initial_blur}
    return trainer
