"""How the batch size of the policy gradient changes quality, after Krivosheev et al."""

import copy
import dataclasses
import json
import random
import time
from collections.abc import Iterator
from functools import partial
from typing import Any, cast

from hf_seqgan.data.corpus import load_corpus
from hf_seqgan.data.tokenization import encode_texts
from hf_seqgan.evaluation.bleu import BleuPool
from hf_seqgan.experiments.captions import BLEU_COLUMNS, QUICK_TRAINING, Captions
from hf_seqgan.experiments.curves import plot_curves
from hf_seqgan.experiments.results import Results, Row
from hf_seqgan.experiments.settings import BatchSizeSettings
from hf_seqgan.records import Selection
from hf_seqgan.seqgan import SeqGAN
from hf_seqgan.storage.folders import write_json
from hf_seqgan.training.arguments import SeqGANTrainingArguments
from hf_seqgan.training.trainer import SeqGANTrainer

PRETRAINING: dict[str, Any] = {"per_device_train_batch_size": 1000, "num_train_epochs": 40, "learning_rate": 3e-2}
PRETRAINING |= {
    "dropout": 0.1,
    "embedding_size": 48,
    "hidden_size": 64,
    "discriminator_steps": 300,
    "adversarial_steps": 0,
}
REAL_CAPTIONS, SHOWN_SAMPLES = 500, 5


def run(settings: BatchSizeSettings) -> str:
    study = _Study(settings)
    results, steps = study.results, 1 if settings.quick else settings.adversarial_steps
    sizes = [max(2, size // 100) for size in settings.batch_sizes] if settings.quick else settings.batch_sizes
    results.part(study.real, arm="real", seed=0)
    results.part(study.mle, arm="mle", seed=0)
    equal_samples = max(sizes) * max(1, steps // 10)
    for seed in settings.seeds:
        arms = [(size, updates, "sequence") for size in sizes for updates in (steps, equal_samples // size)]
        for size, updates, mode in [*arms, (min(sizes), steps, "rollouts")]:
            arm = f"batch {size}" + (", rollouts" if mode == "rollouts" else "")
            results.part(partial(study.adversarial, size, updates, mode, seed), arm=arm, updates=updates, seed=seed)

    details = [json.loads(file.read_text(encoding="utf-8")) for file in sorted(study.details.glob("*.json"))]
    curves = [point for detail in details if detail["updates"] == steps for point in detail["curve"]]
    panels = [("update", name) for name in ("nll", "bleu_4", "heldout_accuracy")]
    plot_curves(curves, panels, results.folder / "batch-size.png")
    columns = [*BLEU_COLUMNS, "self_bleu_4", "heldout_nll", "discriminator_accuracy", "seconds"]
    return results.write_table(["arm", "updates", "samples_seen"], columns)


class _Study:
    def __init__(self, settings: BatchSizeSettings) -> None:
        self.settings, self.captions, self.results = settings, Captions(settings), Results("batch-size", settings)
        self.details = self.results.folder / "details"
        self.details.mkdir(exist_ok=True)
        options = PRETRAINING | (QUICK_TRAINING if settings.quick else {})
        folder = self.results.folder / "mle"
        self.start = SeqGAN.fit(self.captions.train, output_dir=folder, resume_from_checkpoint=True, **options)
        self.splits = {
            name: [{"input_ids": ids} for ids in encode_texts(self.start.tokenizer, rows["text"][:])]
            for name, rows in load_corpus(self.captions.train).items()
        }
        self.references = BleuPool([text.split() for text in self.captions.test], 4)

    def real(self) -> Iterator[Row]:
        texts = random.Random(0).sample(self.captions.train, min(REAL_CAPTIONS, len(self.captions.train)))
        # Self-BLEU of so few texts could not be compared with that of the other rows.
        yield {key: value for key, value in self.captions.score(texts).items() if key in BLEU_COLUMNS}

    def mle(self) -> Iterator[Row]:
        trainer = self._trainer("mle", discriminator_updates=0, adversarial_steps=1, adversarial_batch_size=2)
        trainer.train_adversarial(resume_from_checkpoint=True)
        self._write_details("mle", self.start, 0, [])
        accuracy = cast(Selection, trainer.kept.selection)["mle"]["heldout_accuracy"]
        yield self.captions.score_run(self.start, 0) | {"discriminator_accuracy": accuracy}

    def adversarial(self, size: int, updates: int, mode: str, seed: int) -> Iterator[Row]:
        name, start = f"{mode}-{size}-{updates}-{seed}", time.perf_counter()
        trainer = self._trainer(
            name, adversarial_batch_size=size, adversarial_steps=updates, reward_mode=mode, seed=seed
        )
        trainer.train_adversarial(resume_from_checkpoint=True)
        seconds = time.perf_counter() - start
        gan = dataclasses.replace(self.start, generator=trainer.model)
        line = {"arm": f"batch {size}, {mode}", "seed": seed}
        curve = [
            line | {"update": entry["step"]} | {key.partition("/")[2]: entry[key] for key in entry if "/" in key}
            for entry in trainer.history
            if "eval_adversarial/nll" in entry
        ]
        self._write_details(name, gan, updates, curve)
        yield self.captions.score_run(gan, seed) | {
            "batch_size": size,
            "samples_seen": size * updates,
            "discriminator_accuracy": cast(Selection, trainer.kept.selection)["last"]["heldout_accuracy"],
            "seconds": seconds,
        }

    def _trainer(self, name: str, **options: Any) -> SeqGANTrainer:
        options.setdefault("discriminator_updates", 1)
        args = SeqGANTrainingArguments(
            output_dir=str(self.results.folder / "checkpoints" / name),
            recipe="paper",
            adversarial_learning_rate=self.settings.learning_rate,
            keep="last",
            num_evaluations=4,
            num_eval_samples=20 if self.settings.quick else 1000,
            **options,
        )
        generator, discriminator = copy.deepcopy((self.start.generator, self.start.discriminator))
        return SeqGANTrainer(
            generator, discriminator, args, train_dataset=self.splits["train"], eval_dataset=self.splits["validation"]
        )

    def _write_details(self, name: str, gan: SeqGAN, updates: int, curve: list[Row]) -> None:
        texts = gan.sample(SHOWN_SAMPLES, raw=True, seed=0)["text"][:]
        scores = self.references.score([text.split() for text in texts])[4].tolist()
        samples = [{"text": text, "bleu_4": score} for text, score in zip(texts, scores, strict=True)]
        write_json(self.details / f"{name}.json", {"updates": updates, "samples": samples, "curve": curve})
