"""`ImageGANTrainer`: one phase, in which both players step on the same batch."""

import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers.trainer_utils import TrainOutput

from hf_seqgan.engine.diagnostics import discrimination
from hf_seqgan.engine.phase import Batch, Phase
from hf_seqgan.engine.trainer import GameTrainer
from hf_seqgan.errors import InputError
from hf_seqgan.images.arguments import ImageGANTrainingArguments
from hf_seqgan.images.losses import discriminator_loss, generator_loss, is_wasserstein, slopes

DECAY_SHARE = 0.3
"""Both rates fall to zero over this last share of the run, so that the players stop circling each other."""
EVAL_BATCH_SIZE = 512


class ImageGANTrainer(GameTrainer):
    """Trains `model`, which maps noise of `config.latent_size` to images, against `discriminator`.

    The rows of both data sets hold `pixel_values`. Either may be a `DynamicDataset`.
    """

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
        betas = (args.adam_beta1, args.adam_beta2)
        parameters = discriminator.to(args.device).parameters()
        optimizer = torch.optim.Adam(parameters, args.discriminator_learning_rate, betas, fused=True)
        super().__init__(
            model, discriminator, optimizer, args, train_dataset=train_dataset, eval_dataset=eval_dataset, **kwargs
        )
        self.fixed: dict[str, Any] = {}
        """Facts about the data that a resumed run must share."""
        if args.loss == "wgan-clip":
            optimizer.register_step_post_hook(self._clip_weights)

    def train(self, resume_from_checkpoint: str | bool | None = None) -> TrainOutput:
        return self.run([_Game(self)], resume_from_checkpoint)

    def setup(self) -> dict[str, Any]:
        return super().setup() | self.fixed

    @torch.no_grad()
    def _clip_weights(self, *_: Any) -> None:
        for parameter in self.discriminator.parameters():
            parameter.clamp_(-self.args.weight_clip, self.args.weight_clip)


class _Game(Phase):
    name = "gan"

    def __init__(self, trainer: ImageGANTrainer) -> None:
        self.trainer, self.args = trainer, trainer.args
        self.generator, self.discriminator = trainer.model, trainer.discriminator
        self.steps = self.args.steps
        self.batch_size = self.args.per_device_train_batch_size
        self.eval_steps = math.ceil(self.steps / self.args.num_evaluations)
        self.weight_decay = self.args.weight_decay

    def learning_rate(self, step: int) -> float:
        return self.args.learning_rate * self._decay(step)

    def losses(self, batch: Batch, step: int) -> Iterator[Tensor]:
        if not (self.generator.training and self.discriminator.training):
            self.generator.train()
            self.discriminator.train()
        (group,) = self.trainer.discriminator_optimizer.param_groups
        group["lr"] = self.args.discriminator_learning_rate * self._decay(step)
        real = batch["pixel_values"]
        generator_moves = (step + 1) % self.args.discriminator_steps == 0
        with torch.set_grad_enabled(generator_moves):
            generated = self._generate(len(real))

        loss = discriminator_loss(self.discriminator, real, generated.detach(), self.args)
        self.trainer.track(discriminator_loss=loss)
        yield loss
        if generator_moves:
            # The generator's loss must leave no gradient in its opponent.
            frozen = {name: weights.detach() for name, weights in self.discriminator.named_parameters()}
            loss = generator_loss(torch.func.functional_call(self.discriminator, frozen, generated), self.args.loss)
            self.trainer.track(generator_loss=loss)
            yield loss

    def evaluate(self) -> dict[str, float]:
        measured = []
        for batch in DataLoader(self.trainer.eval_dataset, EVAL_BATCH_SIZE, collate_fn=self.trainer.data_collator):
            real = batch["pixel_values"].to(self.args.device)
            generated = self._generate(len(real)).requires_grad_()
            with torch.enable_grad():
                scores = self.discriminator(generated)
                pull = slopes(generator_loss(scores, self.args.loss) * len(real), generated)
            measured.append(torch.stack([self.discriminator(real), scores, pull]))
        real_scores, scores, pull = torch.cat(measured, dim=1)
        if is_wasserstein(self.args.loss):
            metrics = {"wasserstein": float(real_scores.mean() - scores.mean())}
        else:
            metrics = discrimination(real_scores, scores)
        return metrics | {"generator_gradient": float(pull.mean())}

    def _generate(self, count: int) -> Tensor:
        return self.generator(torch.randn(count, self.generator.config.latent_size, device=self.args.device))

    def _decay(self, step: int) -> float:
        return min(1.0, (1 - step / self.steps) / DECAY_SHARE)
