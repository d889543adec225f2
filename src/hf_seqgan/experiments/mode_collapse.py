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
from hf_seqgan.images.dynamic import DynamicDataset, staged
from hf_seqgan.images.models import ImageDiscriminator, ImageGANConfig, ImageGenerator
from hf_seqgan.images.pace import DEADLINE, MOVES
from hf_seqgan.images.trainer import ImageGANTrainer
from hf_seqgan.storage.folders import write_json

DISTANCES = (0.0, 1.0, 2.0, 3.0, 4.0, 6.0, 8.0, 10.0)
SPREADS: dict[str, Callable[[float], float]] = {
    "static": lambda _: 1.0,
    "timed": lambda progress: staged(max(0, progress - DEADLINE[0]), MOVES, DEADLINE[1] - DEADLINE[0]),
    "dynamic": lambda progress: progress,
}
"""How far apart the modes lie at each progress. Only the dynamic arm's progress waits for the generator."""
MAX_GAP = 0.1
OPTIMIZER: dict[str, Any] = {
    "learning_rate": 3e-3,
    "discriminator_learning_rate": 2e-3,
    "adam_beta1": 0.0,
    "adam_beta2": 0.9,
    "weight_decay": 0.3,
}
"""For all arms. At the trainer's default rates the plain GAN circles even a single mode, so it never catches up."""


def run(settings: ModeCollapseSettings) -> str:
    results = Results("mode-collapse", settings)
    folder = results.folder
    steps, rows = (10, 100) if settings.quick else (settings.steps, 4000)
    arms = [(arm, penalty) for penalty in settings.r1_penalties for arm in SPREADS]
    for modes in settings.modes:
        histories = {}
        for seed in settings.seeds[: 1 if settings.quick else None]:
            for arm, penalty in [*arms, ("wgan", 0.0)]:
                key: Row = {"modes": modes, "arm": arm, "r1_penalty": penalty, "seed": seed}
                file = folder / f"centres-{modes}-{arm}-{penalty:g}-{seed}.json"
                results.part(functools.partial(train_arm, file, steps, rows, **key), **key)
                if seed == settings.seeds[0]:
                    histories[f"{arm}, R1 {penalty:g}" if penalty else arm] = json.loads(file.read_text())
            plot_centres(histories, folder / f"centres-{modes}.png")
    if not (file := folder / "overlap.json").exists():
        distances = DISTANCES[::7] if settings.quick else DISTANCES
        write_json(file, [measure_overlap(distance, min(steps, 400), rows) for distance in distances])
    plot_overlap(json.loads(file.read_text()), folder / "overlap.png")
    return results.write_table(
        ["modes", "arm", "r1_penalty"],
        ["all_covered", "modes_covered", "balance", "clean_share", "forced_moves", "cpu_seconds"],
    )


def train_arm(history: Path, steps: int, rows: int, *, modes: int, arm: str, r1_penalty: float, seed: int) -> list[Row]:
    """All arms of a seed share their first weights, rows, batches and noise."""
    start = time.process_time()
    torch.manual_seed(seed)
    spread = SPREADS["static" if arm == "wgan" else arm]
    train, held_out = (blobs.blob_dataset(modes, count, spread) for count in (rows, rows // 8))
    shape = [1, blobs.SIZE, blobs.SIZE]
    config = ImageGANConfig(image_shape=shape, latent_size=16, hidden_size=64, brightness=blobs.BRIGHTNESS)
    centres = _Centres(modes, spread, train)
    with tempfile.TemporaryDirectory() as scratch:
        args = ImageGANTrainingArguments(
            output_dir=scratch,
            loss="wgan-gp" if arm == "wgan" else "non-saturating",
            r1_penalty=r1_penalty,
            steps=steps,
            max_gap=MAX_GAP if arm == "dynamic" else None,
            num_evaluations=8,
            seed=seed,
            save_strategy="no",
            disable_tqdm=True,
            **OPTIMIZER,
        )
        players = ImageGenerator(config), ImageDiscriminator(config)
        trainer = ImageGANTrainer(*players, args, train_dataset=train, eval_dataset=held_out, callbacks=[centres])
        trainer.train()
    write_json(history, centres.history)
    row: Row = blobs.measure(_sample(trainer.model, rows), modes)
    row["all_covered"] = int(row["modes_covered"] == modes)
    if trainer.pace:
        row["forced_moves"] = trainer.pace.forced_moves
    return [row | {"cpu_seconds": time.process_time() - start}]


class _Centres(TrainerCallback):
    def __init__(self, modes: int, spread: Callable[[float], float], dataset: DynamicDataset) -> None:
        self.ends = blobs.RADIUS * blobs.directions(modes)
        self.spread = spread
        self.dataset = dataset
        self.history: list[dict[str, Any]] = []

    def on_evaluate(self, args: Any, state: TrainerState, control: Any, model: ImageGenerator, **_: Any) -> None:
        modes = self.spread(self.dataset.progress) * self.ends
        centres = blobs.locate(_sample(model, 300))
        self.history.append({"step": state.global_step, "modes": modes.tolist(), "centres": centres.tolist()})


@torch.no_grad()
def _sample(generator: ImageGenerator, count: int) -> torch.Tensor:
    return generator(torch.randn(count, generator.config.latent_size, device=generator.device)).cpu()
