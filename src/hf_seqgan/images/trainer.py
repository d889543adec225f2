"""`ImageGANTrainer`: one phase, in which both players step on the same batch."""

import math
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers.trainer_utils import TrainOutput

from hf_seqgan.engine.diagnostics import discrimination
from hf_seqgan.engine.loop import PhasedTrainer
from hf_seqgan.engine.phase import Batch, Monitor, Phase
from hf_seqgan.engine.processes import mean_over_processes
from hf_seqgan.errors import InputError
from hf_seqgan.images.arguments import ImageGANTrainingArguments
from hf_seqgan.images.dynamic import DynamicDataset
from hf_seqgan.images.losses import discriminator_loss, generator_loss, is_wasserstein, slopes
from hf_seqgan.images.pace import Pace, energy_gap
from hf_seqgan.images.run import ImageRun
from hf_seqgan.images.settings import ImageTrainingSettings, Loss
from hf_seqgan.records import Measures, RunInfo

DECAY_SHARE = 0.3
"""Both rates fall to zero over this last share of the run, so that the players stop circling each other."""
EVAL_BATCH_SIZE = 512


class ImageGANTrainer(PhasedTrainer):
    """Trains `model`, which maps noise of `config.latent_size` to images, against `discriminator`.

    The rows of both data sets hold `pixel_values`. Either may be a `DynamicDataset`.
    """

    pace: Pace | None = None

    def __init__(
        self,
        model: nn.Module,
        discriminator: nn.Module,
        args: ImageGANTrainingArguments | None = None,
        *,
        train_dataset: Any,
        eval_dataset: Any,
        **kwargs: Any,
    ) -> None:
        args = args or ImageGANTrainingArguments()
        for name, dataset in (("train_dataset", train_dataset), ("eval_dataset", eval_dataset)):
            if dataset is None or not len(dataset) or "pixel_values" not in dataset[0]:
                raise InputError(f"{name} needs at least one row, with the column pixel_values.")
        if args.max_gap and not isinstance(train_dataset, DynamicDataset):
            raise InputError("max_gap paces a data set that changes. Set initial_blur, or train on a DynamicDataset.")
        super().__init__(model, discriminator, args, train_dataset=train_dataset, eval_dataset=eval_dataset, **kwargs)
        self.info = RunInfo(settings={name: getattr(args, name) for name in [*ImageTrainingSettings.names(), "seed"]})

    def train(self, resume_from_checkpoint: str | bool | None = None) -> TrainOutput:
        args = self.args
        if args.max_gap:
            self.pace = self.checkpointed["pace"] = Pace(args.max_gap, args.steps * args.gradient_accumulation_steps)
        for dataset in (self.train_dataset, self.eval_dataset):
            if isinstance(dataset, DynamicDataset):
                dataset.pace = self.pace

        def rates(step: int) -> tuple[float, float]:
            share = min(1.0, (1 - step / args.steps) / DECAY_SHARE)
            return share * args.learning_rate, share * args.discriminator_learning_rate

        batches = DataLoader(self.eval_dataset, EVAL_BATCH_SIZE, collate_fn=self.data_collator)
        monitor, eval_steps = (
            _HeldOut(self.model, self.discriminator, batches, args.loss),
            math.ceil(args.steps / args.num_evaluations),
        )
        phase = Phase(
            "gan",
            self.play,
            monitor,
            args.steps,
            args.per_device_train_batch_size,
            eval_steps,
            rates,
            args.weight_decay,
        )
        return self.run([phase], resume_from_checkpoint)

    def play(self, batch: Batch, step: int) -> None:
        if not (self.model.training and self.discriminator.training):
            self.model.train()
            self.discriminator.train()
        real, generator_moves = batch["pixel_values"], (step + 1) % self.args.discriminator_steps == 0
        with torch.set_grad_enabled(generator_moves):
            generated = _generate(self.model, real)
        self.backward(loss := discriminator_loss(self.discriminator, real, generated.detach(), self.args))
        self.track(discriminator_loss=loss)
        if generator_moves:
            # The generator's loss must leave no gradient in its opponent.
            frozen = {name: weights.detach() for name, weights in self.discriminator.named_parameters()}
            loss = generator_loss(torch.func.functional_call(self.discriminator, frozen, generated), self.args.loss)
            self.backward(loss)
            self.track(generator_loss=loss)
        if self.pace:
            gap = mean_over_processes({"gap": energy_gap(real, generated)})["gap"]  # So that all move together.
            self.track(gap=gap, progress=self.pace.progress)
            self.pace.observe(gap, (step + 1) / self.args.steps)

    def as_run(self) -> ImageRun:
        logged = [item for entry in self.history for item in entry.items() if item[0].startswith("eval_gan/")]
        self.info["held_out"] = {key.removeprefix("eval_gan/"): value for key, value in logged}
        self.info["images"] = {"train": len(self.train_dataset), "validation": len(self.eval_dataset)}
        return ImageRun(self.model, self.discriminator, self.info)

    def setup(self) -> dict[str, Any]:
        return super().setup() | self.info.get("data", {})

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        optimizer = super().create_optimizer(model)
        if self.args.loss == "wgan-clip":
            optimizer.register_step_post_hook(self._clip_weights)
        return optimizer

    @torch.no_grad()
    def _clip_weights(self, *_: Any) -> None:
        for parameter in self.discriminator.parameters():
            parameter.clamp_(-self.args.weight_clip, self.args.weight_clip)


@dataclass
class _HeldOut(Monitor):
    generator: Any
    discriminator: nn.Module
    batches: DataLoader[Batch]
    loss: Loss

    def measure(self) -> Measures:
        measured = []
        for batch in self.batches:
            real = batch["pixel_values"].to(next(self.discriminator.parameters()).device)
            generated = _generate(self.generator, real).requires_grad_()
            with torch.enable_grad():
                scores = self.discriminator(generated)
                pull = slopes(generator_loss(scores, self.loss) * len(real), generated)
            measured.append(torch.stack([self.discriminator(real), scores, pull]))
        real_scores, scores, pull = torch.cat(measured, dim=1)
        if is_wasserstein(self.loss):
            measures = {"wasserstein": float(real_scores.mean() - scores.mean())}
        else:
            measures = discrimination(real_scores, scores)
        return measures | {"generator_gradient": float(pull.mean())}


def _generate(generator: Any, like: Tensor) -> Tensor:
    return generator(torch.randn(len(like), generator.config.latent_size, device=like.device))
