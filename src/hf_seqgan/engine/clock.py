"""A time limit, shared among the phases. A phase that is behind skips steps, so its rates still fall to zero."""

import math
from collections.abc import Sequence
from time import monotonic

from hf_seqgan.engine.phase import Phase


class Clock:
    def __init__(self, phases: Sequence[Phase], seconds: float | None) -> None:
        self.phases, self.end = phases, monotonic() + (math.inf if seconds is None else seconds)
        self.phase: Phase | None = None

    def start(self, phase: Phase, step: int) -> None:
        """What the earlier phases left over is shared too."""
        later = sum(other.time_share for other in self.phases[self.phases.index(phase) + 1 :])
        own = phase.time_share * (1 - step / phase.steps)
        self.phase, self.first_step, self.began = phase, step, monotonic()
        self.seconds, self._read_at = max(1e-9, (self.end - self.began) * own / (own + later)), self.began

    def steps_due(self, phase: Phase) -> float:
        """How far the phase must be by now."""
        share = min(1, (monotonic() - self.began) / self.seconds)
        return self.first_step + share * (phase.steps - self.first_step)

    def lap(self) -> float:
        """Seconds since the last lap."""
        before, self._read_at = self._read_at, monotonic()
        return self._read_at - before
