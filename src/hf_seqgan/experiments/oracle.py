"""The synthetic benchmark of Yu et al. 2017. Oracle NLL favours narrowness, so held-out NLL stands beside it."""

import copy
import functools
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from transformers import set_seed

from hf_seqgan.errors import InputError
from hf_seqgan.experiments.curves import plot_curves
from hf_seqgan.experiments.results import Results, Row
from hf_seqgan.experiments.settings import OracleSettings
from hf_seqgan.models.configuration import SeqGANDiscriminatorConfig, SeqGANGeneratorConfig
from hf_seqgan.models.discriminator import SeqGANDiscriminator
from hf_seqgan.models.fast.categorical import Categorical
from hf_seqgan.models.generator import SeqGANGenerator
from hf_seqgan.models.likelihood import mean_nll
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.training.arguments import SeqGANTrainingArguments
from hf_seqgan.training.trainer import SeqGANTrainer

LENGTH = 20
PAPER_CNN = {
    "kernel_sizes": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 15, 20],
    "num_filters": [100, 200, 200, 200, 200, 100, 100, 100, 100, 100, 160, 160],
}
PAPER_MLE = {
    "num_train_epochs": 30,
    "learning_rate": 1e-2,
    "weight_decay": 0,
    "lr_scheduler_type": "constant",
    "warmup_steps": 0,
    "keep": "last",
    "discriminator_steps": 1500,
}
PAPER_UPDATES = {"recipe": "paper", "adversarial_learning_rate": 1e-2, "discriminator_learning_rate": 1e-3}
PAPER_UPDATES |= {"per_device_train_batch_size": 64, "adversarial_batch_size": 64, "adam_beta2": 0.999}
TUNED_LSTM = {"embedding_size": 32, "hidden_size": 64, "dropout": 0.15}
TUNED_MLE = {"num_train_epochs": 14, "learning_rate": 0.02, "weight_decay": 0.2, "per_device_train_batch_size": 64}
TEMPERATURES = (0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.55, 0.5)
QUICK = {"num_train_epochs": 1, "discriminator_steps": 2, "adversarial_steps": 1, "adversarial_batch_size": 4}
QUICK |= {"num_rollouts": 2, "discriminator_batch_size": 4, "num_eval_samples": 16}


def run(settings: OracleSettings) -> str:
    given = _load_oracle(settings.weights) if settings.weights else None
    results = Results("oracle", settings)
    for seed in settings.seeds:
        task = _Task(given or _random_oracle(seed), seed, settings, results.folder)
        for arm in (task.oracle, task.mle, task.mle_cooled, task.paper, task.constant, task.tuned_mle, task.default):
            results.part(arm, arm=arm.__name__.replace("_", "-"), seed=seed)
    trained = [row for row in results.rows if row["arm"] != "oracle"]
    plot_curves(trained, [("heldout_nll", "oracle_nll")], results.folder / "oracle.png")
    return results.write_table(["arm", "temperature"], ["oracle_nll", "heldout_nll", "seconds"])


def _random_oracle(seed: int) -> SeqGANGenerator:
    oracle = SeqGANGenerator(SeqGANGeneratorConfig())
    rng = torch.Generator().manual_seed(seed)
    for name, weights in oracle.named_parameters():
        # The paper's LSTM has one bias for each gate, where torch's has two.
        torch.nn.init.normal_(weights, std=0.0 if "bias_hh" in name else 1.0, generator=rng)
    return oracle


def _load_oracle(file: str) -> SeqGANGenerator:
    try:
        weights = load_file(file)
        (vocab_size, embedding_size), hidden_size = weights["embedding.weight"].shape, weights["head.weight"].shape[1]
        config = SeqGANGeneratorConfig(vocab_size=vocab_size, embedding_size=embedding_size, hidden_size=hidden_size)
        (oracle := SeqGANGenerator(config)).load_state_dict(weights)
    except (OSError, SafetensorError, KeyError, RuntimeError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{file} should hold the tensors of embedding, lstm and head: {reason:.200}") from error
    return oracle


class _Task:
    """One oracle's data, and a method for each arm."""

    def __init__(self, oracle: SeqGANGenerator, seed: int, settings: OracleSettings, folder: Path) -> None:
        self.source, self.seed, self.settings, self.folder = oracle, seed, settings, folder
        self.size = 64 if settings.quick else 10_000
        data = self._sample(oracle, self.size * 8 // 5, 1.0, stream=0)
        self.train, self.validation, self.test = data.tensor_split([self.size, self.size * 11 // 10])

    def oracle(self) -> Iterator[Row]:
        return self._measure(self.source)

    def mle(self) -> Iterator[Row]:
        start = time.perf_counter()
        return self._measure(self._paper_start.model, start=start)

    def mle_cooled(self) -> Iterator[Row]:
        return self._measure(self._paper_start.model, TEMPERATURES)

    def paper(self) -> Iterator[Row]:
        return self._adversarial("paper", self._paper_start, **PAPER_UPDATES)

    def constant(self) -> Iterator[Row]:
        """The paper's updates with no discriminator: whatever this gains was not learned from one."""
        unjudged = {"discriminator_weight": 0, "discriminator_updates": 0, "reward_mode": "sequence"}
        return self._adversarial(
            "constant", self._paper_start, reward_function=lambda texts: [1] * len(texts), **PAPER_UPDATES | unjudged
        )

    def tuned_mle(self) -> Iterator[Row]:
        start = time.perf_counter()
        return self._measure(self._tuned_start.model, (1.0, *TEMPERATURES), start)

    def default(self) -> Iterator[Row]:
        return self._adversarial("default", self._tuned_start)

    @functools.cached_property
    def _paper_start(self) -> SeqGANTrainer:
        return self._pretrain("mle", {}, PAPER_CNN, **PAPER_MLE | PAPER_UPDATES)

    @functools.cached_property
    def _tuned_start(self) -> SeqGANTrainer:
        return self._pretrain("tuned-mle", TUNED_LSTM, {}, **TUNED_MLE)

    def _pretrain(self, name: str, lstm: dict[str, Any], cnn: dict[str, Any], **options: Any) -> SeqGANTrainer:
        set_seed(self.seed)
        vocab_size = self.source.config.vocab_size
        generator = SeqGANGenerator(SeqGANGeneratorConfig(vocab_size=vocab_size, **lstm))
        discriminator = SeqGANDiscriminator(SeqGANDiscriminatorConfig(vocab_size=vocab_size, **cnn))
        trainer = self._trainer(name, generator, discriminator, **options)
        trainer.args.adversarial_steps = 0
        trainer.train(resume_from_checkpoint=True)
        return trainer

    def _adversarial(self, name: str, pretrained: SeqGANTrainer, **options: Any) -> Iterator[Row]:
        start = time.perf_counter()
        options |= {"adversarial_steps": self.settings.adversarial_steps, "keep": "last"}
        trainer = self._trainer(name, *copy.deepcopy((pretrained.model, pretrained.discriminator)), **options)
        trainer.train_adversarial(resume_from_checkpoint=True)
        return self._measure(trainer.model, (1.1, 1.05, 1.0, 0.95), start)

    def _trainer(self, name: str, *players: Any, reward_function: Any = None, **options: Any) -> SeqGANTrainer:
        options = {"num_evaluations": 4, "num_eval_samples": 1000} | options | (QUICK if self.settings.quick else {})
        folder = self.folder / "checkpoints" / f"{name}-{self.seed}"
        args = SeqGANTrainingArguments(output_dir=str(folder), seed=self.seed, **options)
        train, validation = ([{"input_ids": row} for row in ids.tolist()] for ids in (self.train, self.validation))
        return SeqGANTrainer(
            players[0], players[1], args, train_dataset=train, eval_dataset=validation, reward_function=reward_function
        )

    def _measure(
        self, generator: SeqGANGenerator, temperatures: Sequence[float] = (1.0,), start: float | None = None
    ) -> Iterator[Row]:
        seconds = None if start is None else time.perf_counter() - start
        for temperature in temperatures:
            samples = self._sample(generator, self.size, temperature, stream=1)
            yield {
                "temperature": temperature,
                "oracle_nll": mean_nll(self.source, samples.cpu()),
                "heldout_nll": mean_nll(generator, self.test.to(generator.device), temperature=temperature),
                "seconds": seconds if temperature == 1 else None,
            }

    def _sample(self, generator: SeqGANGenerator, count: int, temperature: float, stream: int) -> torch.Tensor:
        choice = Categorical(temperature, rng=torch.Generator(generator.device).manual_seed(2 * self.seed + stream))
        return sample_sequences(generator, count, max_new_tokens=LENGTH, choice=choice)
