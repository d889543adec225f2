"""Progress for a dynamic data set that waits until the generator has caught up with it."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

MOVES = 20
CHECKS = 60
"""How often in a run the data may move."""
DEADLINE = (0.6, 0.8)
"""Between these shares of the run, the least progress climbs from 0 to 1, so that every run ends on the true data."""
MAX_COMPARED = 256


def energy_gap(real: Tensor, generated: Tensor) -> Tensor:
    """The energy distance of two equal batches, over their mean distance: about 0 for one distribution, at most 2.

    It asks no discriminator, since one that circles a collapsed generator is often fooled by it.
    """
    count = min(len(real), MAX_COMPARED)
    images = torch.cat([real[:count], generated[:count]]).detach().flatten(1).float()
    distances = torch.cdist(images, images)
    between = distances[:count, count:].mean()
    within = (distances[:count, :count].sum() + distances[count:, count:].sum()) / (count * (count - 1))
    return (2 * between - within) / between.clamp(min=1e-12)


@dataclass
class Pace:
    """Makes a move after each stretch of a run's `batches` whose mean gap is below `max_gap`."""

    max_gap: float
    batches: int
    moves: int = 0
    forced_moves: int = 0
    """Those that the deadline made."""
    gaps: list[float] = field(default_factory=list)

    @property
    def progress(self) -> float:
        return self.moves / MOVES

    def observe(self, gap: float, share_done: float) -> None:
        self.gaps.append(gap)
        if len(self.gaps) >= self.batches / CHECKS:
            if fmean(self.gaps) < self.max_gap:
                self.moves = min(self.moves + 1, MOVES)
            self.gaps = []
        start, end = DEADLINE
        due = min(int((share_done - start) / (end - start) * MOVES), MOVES)
        if due > self.moves:
            self.forced_moves += due - self.moves
            self.moves = due

    def state_dict(self) -> dict[str, Any]:
        return {"moves": self.moves, "forced_moves": self.forced_moves, "gaps": list(self.gaps)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
