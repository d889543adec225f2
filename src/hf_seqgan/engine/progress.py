"""A progress bar for each phase, kept off standard output."""

import sys
from typing import Any

from tqdm.auto import tqdm
from transformers import TrainerCallback, TrainerState

from hf_seqgan.engine.schedule import Schedule
from hf_seqgan.records import Measures


class PhaseProgress(TrainerCallback):
    def __init__(self, schedule: Schedule) -> None:
        self.schedule = schedule
        self.bar: Any = None

    def on_step_begin(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        phase, step = self.schedule.locate(state.global_step)
        if self.bar is None or self.bar.desc != phase.name:
            self.close()
            # Without smoothing, the estimate counts evaluations too. A log file keeps every redraw.
            options = {"smoothing": 0, "mininterval": 0.1 if sys.stderr.isatty() else 10}
            self.bar = tqdm(desc=phase.name, total=phase.steps, initial=step, **options)
            self.start = state.global_step - step

    def on_step_end(self, args: Any, state: TrainerState, control: Any, **_: Any) -> None:
        self.bar.update(state.global_step - self.start - self.bar.n)

    def on_log(self, args: Any, state: TrainerState, control: Any, logs: Measures, **_: Any) -> None:
        own = [(key.partition("/")[2], value) for key, value in logs.items() if "/" in key and "eval_" not in key]
        if self.bar is not None and own:
            self.bar.set_postfix(dict(own[:3]), refresh=False)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()
