"""GAN beside WGAN on MNIST, and whether a dynamic data set helps on real images."""

import functools
import time
from pathlib import Path
from typing import Any

import torch

from hf_seqgan.errors import InputError
from hf_seqgan.experiments.digits_judge import DigitJudge
from hf_seqgan.experiments.results import Results, Row
from hf_seqgan.experiments.settings import DigitsSettings
from hf_seqgan.images.gan import ImageGAN
from hf_seqgan.images.pixels import grid, open_table, read_images, to_picture

ARMS: dict[str, dict[str, Any]] = {
    "wgan": {"loss": "wgan-gp"},
    "gan": {},
    "gan-dynamic": {"initial_blur": 3.0},
    "wgan-clip": {"loss": "wgan-clip", "discriminator_learning_rate": 2e-4},
    "plain-gan": {"r1_penalty": 0.0},
    "plain-gan-dynamic": {"r1_penalty": 0.0, "initial_blur": 3.0},
    "plain-gan-paced": {"r1_penalty": 0.0, "initial_blur": 3.0, "max_gap": 0.1},
}
COLUMNS = ("digits_covered", "recognised", "balance", "rarest_digit_share", "variety", "cpu_seconds")


def run(settings: DigitsSettings) -> str:
    table = open_table(settings.data)
    if not {"image", "label"} <= set(table.column_names):
        raise InputError(f"{settings.data} needs the columns image and label.")
    results = Results("digits", settings)
    size, samples = (300, 100) if settings.quick else (5000, 2000)
    table = table.shuffle(seed=0, keep_in_memory=True).take(min(size, len(table)))
    images, labels = read_images(table, "image") / 255, torch.tensor(table["label"][:]).unique(return_inverse=True)[1]
    unseen = len(table) // 10  # Neither the judge nor any GAN learns from these.
    judge = DigitJudge(images[unseen:], labels[unseen:])
    length: dict[str, Any] = {"steps": settings.steps}
    if settings.quick:
        length = {"steps": 10, "hidden_size": 16, "num_evaluations": 1}

    def judged(shown: torch.Tensor, picture: Path) -> Row:
        grid([to_picture(image) for image in shown[:100]]).save(picture)
        return judge.measure(shown)

    def train(arm: str, seed: int) -> list[Row]:
        start = time.process_time()
        gan = ImageGAN.fit(table.skip(unseen), image_column="image", seed=seed, **length, **ARMS[arm])
        measures = gan.info["held_out"] | {"cpu_seconds": time.process_time() - start}
        return [judged(gan.sample_pixels(samples, seed), results.folder / f"{arm}-{seed}.png") | measures]

    results.part(lambda: [judged(images[:unseen], results.folder / "real.png")], arm="real", seed=0)
    for seed in settings.seeds:
        for arm in ARMS:
            results.part(functools.partial(train, arm, seed), arm=arm, seed=seed)
    return results.write_table(["arm"], COLUMNS)
