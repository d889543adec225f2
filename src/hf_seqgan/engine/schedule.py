"""Which phase, rows and random numbers belong to each step. All of it follows from the step's number."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from transformers import TrainingArguments

from hf_seqgan.engine.phase import Phase

SORTED_STEPS = 8


class Schedule:
    """Phases laid end to end."""

    def __init__(self, phases: Sequence[Phase], num_rows: int, args: TrainingArguments) -> None:
        self.phases, self.num_rows, self.args = [phase for phase in phases if phase.steps], num_rows, args
        self.steps = sum(phase.steps for phase in self.phases)
        self._streams = {phase.name: enumerate(self._rows_of_steps(phase)) for phase in self.phases}

    def locate(self, global_step: int) -> tuple[Phase, int]:
        """The phase of a step, and the step's number within it."""
        for phase in self.phases:
            if global_step < phase.steps:
                return phase, global_step
            global_step -= phase.steps
        raise IndexError("The step lies past the last phase.")

    def reseed(self, phase: Phase, step: int) -> None:
        """Give each step and process its own stream, so that a resumed run repeats an unbroken one."""
        entropy = np.random.SeedSequence([self.args.seed, self.args.process_index, step, *phase.name.encode()])
        # `torch.manual_seed` takes a millisecond to tell every absent kind of device.
        seed = torch.default_generator.manual_seed if self.args.device.type == "cpu" else torch.manual_seed
        seed(int(entropy.generate_state(1)[0]))

    def rows(self, phase: Phase, step: int) -> list[list[int]]:
        """This process's row numbers for each batch of a step. Steps must be asked for in order."""
        rows = next(rows for number, rows in self._streams[phase.name] if number == step)
        batches = np.split(rows, self.args.gradient_accumulation_steps)
        return [batch[self.args.process_index :: self.args.world_size].tolist() for batch in batches]

    def _rows_of_steps(self, phase: Phase) -> Iterator[np.ndarray]:
        seed = self.args.seed if self.args.data_seed is None else self.args.data_seed
        rng = np.random.default_rng([seed, *phase.name.encode()])
        stream = itertools.chain.from_iterable(map(rng.permutation, itertools.repeat(self.num_rows)))
        size = phase.batch_size * self.args.world_size * self.args.gradient_accumulation_steps
        # In a small corpus, sorting would only gather the repeats of a few rows.
        steps = 1 if phase.row_lengths is None else min(SORTED_STEPS, 1 + self.num_rows // (8 * size))
        while True:
            rows = np.fromiter(stream, int, size * steps)
            if phase.row_lengths is not None:
                rows = rows[phase.row_lengths[rows].argsort(kind="stable")]
            yield from rng.permutation(rows.reshape(steps, size)) if steps > 1 else [rows]
