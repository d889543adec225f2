"""How long each phase is, and its learning rates."""

import math
from collections.abc import Callable

import torch
from transformers import TrainingArguments, get_scheduler

from hf_seqgan.engine.phase import Batch, Monitor, Phase
from hf_seqgan.training.rows import EncodedRows

DEFAULT_EPOCHS, MIN_STEPS, MAX_STEPS = 6, 300, 6000
WARMUP_SHARE = 0.05
GAME_RATE_SHARE = 0.2
"""Of the discriminator's learning rate, once it has been pre-trained."""

Step = Callable[[Batch, int], None]


def mle(step: Step, monitor: Monitor, args: TrainingArguments, rows: EncodedRows) -> Phase:
    size = args.per_device_train_batch_size
    per_epoch = len(rows.lengths) / (size * args.world_size * args.gradient_accumulation_steps)
    if args.num_train_epochs is None:
        steps = math.ceil(max(MIN_STEPS, per_epoch, min(DEFAULT_EPOCHS * per_epoch, MAX_STEPS)))
    else:
        steps = math.ceil(args.num_train_epochs * per_epoch)
    # A small corpus is overfitted within a few steps, so look more often.
    eval_steps = min(math.ceil(steps / args.num_evaluations), max(10, math.ceil(2 * per_epoch)))
    stand_in, warmup = torch.optim.SGD([torch.zeros(())]), args.get_warmup_steps(steps)
    (share,) = get_scheduler(args.lr_scheduler_type, stand_in, warmup, steps, args.lr_scheduler_kwargs).lr_lambdas

    def rates(number: int) -> tuple[float, float]:
        return args.learning_rate * share(min(number + 1, steps - 1)), 0.0

    return Phase("mle", step, monitor, steps, size, eval_steps, rates, args.weight_decay, rows.lengths, time_share=0.5)


def discriminator(step: Step, monitor: Monitor, args: TrainingArguments) -> Phase:
    steps = args.discriminator_steps

    def rates(number: int) -> tuple[float, float]:
        return 0.0, args.discriminator_learning_rate * min((number + 1) / (WARMUP_SHARE * steps), 1 - number / steps)

    return Phase(
        "discriminator",
        step,
        monitor,
        steps,
        args.discriminator_batch_size,
        math.ceil(steps / 2),
        rates,
        time_share=0.12,
    )


def adversarial(step: Step, monitor: Monitor, args: TrainingArguments, rate_shares: dict[torch.Tensor, float]) -> Phase:
    steps = args.adversarial_steps * args.cycle
    eval_steps = math.ceil(args.adversarial_steps / args.num_evaluations) * args.cycle

    def rates(number: int) -> tuple[float, float]:
        """A rate that falls to zero leaves little of the gradient's noise in the last generator."""
        if args.recipe == "paper":
            return args.adversarial_learning_rate, args.discriminator_learning_rate
        share = min((number + 1) / (WARMUP_SHARE * steps), 1 - number / steps)
        return share * args.adversarial_learning_rate, GAME_RATE_SHARE * args.discriminator_learning_rate

    return Phase(
        "adversarial",
        step,
        monitor,
        steps,
        args.discriminator_batch_size,
        eval_steps,
        rates,
        time_share=0.38,
        rate_shares={} if args.recipe == "paper" else rate_shares,
    )
