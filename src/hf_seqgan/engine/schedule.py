"""Which phase, rows and random numbers belong to each step. All of it follows from the step's number."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from hf_seqgan.engine.phase import Phase

SORTED_STEPS = 8


class Schedule:
    """Phases laid end to end. Iterating gives this process's row numbers for each batch of the run."""

    def __init__(
        self, phases: Sequence[Phase], num_rows: int, *, seed: int, accumulation: int, rank: int, world_size: int
    ) -> None:
        self.phases = [phase for phase in phases if phase.steps]
        self.num_rows = num_rows
        self.seed = seed
        self.accumulation = accumulation
        self.rank = rank
        self.world_size = world_size
        self.steps = sum(phase.steps for phase in self.phases)

    def locate(self, global_step: int) -> tuple[Phase, int]:
        """The phase of a step, and the step's number within it."""
        for phase in self.phases:
            if global_step < phase.steps:
                return phase, global_step
            global_step -= phase.steps
        raise IndexError("The step lies past the last phase.")

    def reseed(self, phase: Phase, step: int) -> None:
        """Give each step and process its own stream, so that a resumed run repeats an unbroken one."""
        entropy = np.random.SeedSequence([self.seed, self.rank, step, *phase.name.encode()])
        torch.manual_seed(int(entropy.generate_state(1)[0]))

    def __len__(self) -> int:
        return self.steps * self.accumulation

    def __iter__(self) -> Iterator[list[int]]:
        for phase in self.phases:
            for rows in itertools.islice(self._rows_of_steps(phase), phase.steps):
                for shared in np.split(rows, self.accumulation):
                    yield shared[self.rank :: self.world_size].tolist()

    def _rows_of_steps(self, phase: Phase) -> Iterator[np.ndarray]:
        rng = np.random.default_rng([self.seed, *phase.name.encode()])
        stream = itertools.chain.from_iterable(map(rng.permutation, itertools.repeat(self.num_rows)))
        size = phase.batch_size * self.world_size * self.accumulation
        # In a small corpus, sorting would only gather the repeats of a few rows.
        steps = 1 if phase.row_lengths is None else min(SORTED_STEPS, 1 + self.num_rows // (8 * size))
        while True:
            rows = np.fromiter(stream, int, size * steps)
            if phase.row_lengths is not None:
                rows = rows[phase.row_lengths[rows].argsort(kind="stable")]
            yield from rng.permutation(rows.reshape(steps, size)) if steps > 1 else [rows]
