"""The first two phases: the generator by maximum likelihood, then the discriminator against it."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor
from transformers import get_scheduler

from hf_seqgan.engine.phase import Batch, Phase
from hf_seqgan.models.attributes import UNSTATED
from hf_seqgan.models.likelihood import row_chunks, scored_mask, weighted_nll
from hf_seqgan.models.text_discriminator import TextDiscriminator
from hf_seqgan.training.batches import row_lengths
from hf_seqgan.training.players import Players

DEFAULT_EPOCHS, MIN_STEPS, MAX_STEPS = 9, 300, 6000
WARMUP_SHARE = 0.05
UNSTATED_SHARE = 0.03
"""Rows, and again single cells, whose attributes are hidden, so that the model can be called without them."""


class MLEPhase(Phase):
    name = "mle"

    def __init__(self, players: Players) -> None:
        self.players, args = players, players.args
        self.batch_size, self.weight_decay = args.per_device_train_batch_size, args.weight_decay
        self.row_lengths = row_lengths(players.trainer.train_dataset)
        per_epoch = players.steps_per_epoch(self.batch_size)
        if args.num_train_epochs is None:
            self.steps = math.ceil(max(MIN_STEPS, per_epoch, min(DEFAULT_EPOCHS * per_epoch, MAX_STEPS)))
        else:
            self.steps = math.ceil(args.num_train_epochs * per_epoch)
        # A small corpus is overfitted within a few steps, so look more often.
        self.eval_steps = min(players.eval_steps(self.steps), max(10, math.ceil(2 * per_epoch)))
        self._rate_factor = get_scheduler(
            args.lr_scheduler_type,
            torch.optim.SGD([torch.zeros(())]),
            args.get_warmup_steps(self.steps),
            self.steps,
            args.lr_scheduler_kwargs,
        ).lr_lambdas[0]

    def learning_rate(self, step: int) -> float:
        return self.players.args.learning_rate * self._rate_factor(step + 1 if step + 1 < self.steps else step)

    def begin(self) -> None:
        self.players.trainer.record.clear()

    def losses(self, batch: Batch, step: int) -> Iterator[Tensor]:
        generator, input_ids, attribute_ids = self.players.generator, batch["input_ids"], batch["attribute_ids"]
        generator.train()
        hidden = torch.rand(len(input_ids), 1 + attribute_ids.shape[1], device=input_ids.device) < UNSTATED_SHARE
        attribute_ids = attribute_ids.masked_fill(hidden[:, :1] | hidden[:, 1:], UNSTATED)
        # A constant divisor gives every token the same weight, however batches are split.
        weight = torch.tensor(1 / (len(input_ids) * self.players.mean_length), device=input_ids.device)
        total = torch.zeros_like(weight)
        for rows in row_chunks(generator, input_ids):
            yield (loss := weighted_nll(generator, input_ids[rows], weight, attribute_ids[rows]))
            total += loss.detach()
        self.players.trainer.track(nll=total / weight / scored_mask(generator, input_ids).sum())

    def evaluate(self) -> dict[str, float]:
        return {"nll": self.players.validation_nll()}

    def review(self, metrics: dict[str, float], steps_done: int) -> None:
        record = self.players.trainer.record
        if self.players.args.keep == "last" or metrics["nll"] < record.get("mle_nll", math.inf):
            record["mle_nll"] = metrics["nll"]
            self.players.mle.load_state_dict(self.players.generator.state_dict())

    def end(self) -> None:
        if "mle_nll" in self.players.trainer.record:
            self.players.generator.load_state_dict(self.players.mle.state_dict())
        else:
            self.players.mle.load_state_dict(self.players.generator.state_dict())


class DiscriminatorPhase(Phase):
    name = "discriminator"

    def __init__(self, players: Players) -> None:
        self.players = players
        self.steps, self.batch_size = players.args.discriminator_steps, players.args.discriminator_batch_size
        self.eval_steps = max(1, math.ceil(self.steps / 3))

    def losses(self, batch: Batch, step: int) -> Iterator[Tensor]:
        # Fine-tuning wants a rate that rises briefly and then falls to zero.
        pretrained = isinstance(self.players.discriminator, TextDiscriminator)
        share = min((step + 1) / (WARMUP_SHARE * self.steps), 1 - step / self.steps) if pretrained else 1.0
        yield self.players.discriminator_loss(batch, share)

    def evaluate(self) -> dict[str, float]:
        self.players.calibrate_discriminator()
        return self.players.measure_discriminator(self.players.eval_samples())
