"""Samples a second in the adversarial phase. Start it with one process and with two. See docs/benchmarks.md."""

import os
import time
from typing import Any

from transformers import TrainerCallback, TrainerControl, TrainerState, TrainingArguments

from hf_seqgan import SeqGAN

BATCH_SIZE, STEPS, WARM_UP = 32, 30, 3


class Stopwatch(TrainerCallback):
    def on_step_end(self, args: TrainingArguments, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        if state.global_step == state.max_steps - STEPS:
            self.start = time.perf_counter()
        if state.global_step == state.max_steps and os.environ.get("RANK", "0") == "0":
            rate = STEPS * BATCH_SIZE * args.world_size / (time.perf_counter() - self.start)
            print(f"{args.world_size} process(es): {rate:.1f} samples a second")


SeqGAN.fit(
    num_train_epochs=0.6 * int(os.environ.get("WORLD_SIZE", 1)),  # The same number of updates.
    discriminator_steps=0,
    adversarial_steps=WARM_UP + STEPS,
    adversarial_batch_size=BATCH_SIZE,
    num_evaluations=1,
    use_cpu=True,
    disable_tqdm=True,
    callbacks=[Stopwatch()],
)
