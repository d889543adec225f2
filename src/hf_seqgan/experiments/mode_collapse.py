"""Does a data set that starts as one mode and moves apart keep a GAN from collapsing? After Henry Rotte's study."""

import functools
import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback, TrainerState

from hf_seqgan.experiments import mode_collapse_blobs as blobs
from hf_seqgan.experiments.mode_collapse_overlap import measure_overlap
from hf_seqgan.experiments.mode_collapse_plots import plot_centres, plot_overlap
from hf_seqgan.experiments.results import Results, Row
from hf_seqgan.experiments.settings import ModeCollapseSettings
from hf_seqgan.images.arguments import ImageGANTrainingArguments
from hf_seqgan.images.dynamic import staged
from hf_seqgan.images.models import ImageDiscriminator, ImageGANConfig, ImageGenerator
from hf_seqgan.images.trainer import ImageGANTrainer
from hf_seqgan.storage.folders import write_json

DISTANCES = (0.0, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 10.0)


def run(settings: ModeCollapseSettings) -> str:
    results = Results("mode-collapse", settings)
    folder = results.folder
    steps, rows = (10, 100) if settings.quick else (settings.steps, 4000)
    arms = [(arm, penalty) for penalty in settings.r1_penalties for arm in ("static", "dynamic")]
    for modes in settings.modes:
        histories = {}
        for seed in settings.seeds[: 1 if settings.quick else None]:
            for arm, penalty in [*arms, ("wgan", 0.0)]:
                key: Row = {"modes": modes, "arm": arm, "r1_penalty": penalty, "seed": seed}
                file = folder / f"centres-{modes}-{arm}-{penalty:g}-{seed}.json"
                results.part(functools.partial(train_arm, file, steps, rows, **key), **key)
                if seed == settings.seeds[0]:
                    histories[arm if arm == "wgan" else f"{arm}, R1 {penalty:g}"] = json.loads(file.read_text())
            plot_centres(histories, folder / f"centres-{modes}.png")
    if not (file := folder / "overlap.json").exists():
        distances = DISTANCES[::7] if settings.quick else DISTANCES
        write_json(file, [measure_overlap(distance, min(steps, 400), rows) for distance in distances])
    plot_overlap(json.loads(file.read_text()), folder / "overlap.png")
    return results.write_table(
        ["modes", "arm", "r1_penalty"], ["modes_covered", "balance", "clean_share", "cpu_seconds"]
    )


def train_arm(history: Path, steps: int, rows: int, *, modes: int, arm: str, r1_penalty: float, seed: int) -> list[Row]:
    """All arms of a seed share their first weights, rows, batches and noise."""
    start = time.process_time()
    torch.manual_seed(seed)
    spread: Callable[[float], float] = staged if arm == "dynamic" else lambda _: 1.0
    train, held_out = (blobs.blob_dataset(modes, count, spread) for count in (rows, rows // 8))
    shape = [1, blobs.SIZE, blobs.SIZE]
    config = ImageGANConfig(image_shape=shape, latent_size=16, hidden_size=64, brightness=blobs.BRIGHTNESS)
    centres = _Centres(modes, spread)
    with tempfile.TemporaryDirectory() as scratch:
        args = ImageGANTrainingArguments(
            output_dir=scratch,
            loss="wgan-gp" if arm == "wgan" else "non-saturating",
            r1_penalty=r1_penalty,
            steps=steps,
            per_device_train_batch_size=32,
            num_evaluations=8,
            seed=seed,
            save_strategy="no",
            disable_tqdm=True,
        )
        players = ImageGenerator(config), ImageDiscriminator(config)
        trainer = ImageGANTrainer(*players, args, train_dataset=train, eval_dataset=held_out, callbacks=[centres])
        trainer.train()
    write_json(history, centres.history)
    return [blobs.measure(_sample(trainer.model, rows), modes) | {"cpu_seconds": time.process_time() - start}]


class _Centres(TrainerCallback):
    def __init__(self, modes: int, spread: Callable[[float], float]) -> None:
        self.ends = blobs.RADIUS * blobs.directions(modes)
        self.spread = spread
        self.history: list[dict[str, Any]] = []

    def on_evaluate(self, args: Any, state: TrainerState, control: Any, model: ImageGenerator, **_: Any) -> None:
        modes = self.spread((state.global_step - 1) / state.max_steps) * self.ends
        centres = blobs.locate(_sample(model, 300))
        self.history.append({"step": state.global_step, "modes": modes.tolist(), "centres": centres.tolist()})


@torch.no_grad()
def _sample(generator: ImageGenerator, count: int) -> torch.Tensor:
    return generator(torch.randn(count, generator.config.latent_size, device=generator.device)).cpu()
