"""One stretch of training with its own step, batch size and learning rates."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from torch import Tensor

from hf_seqgan.records import Measures

Batch = dict[str, Tensor]


class Monitor:
    """Watches a phase on held-out data, and may choose the weights that it ends with."""

    measures_start = False
    """Whether to evaluate before the first step too."""

    def measure(self) -> Measures:
        raise NotImplementedError

    def review(self, measures: Measures, steps_done: int, share_done: float) -> str | None:
        """Act on the result of `measure`, averaged so that every process decides alike. A sentence ends the phase."""
        return None

    def end(self) -> None:
        """Run after the last step."""


@dataclass(eq=False)
class Phase:
    name: str
    step: Callable[[Batch, int], None]
    """Takes real rows and the step's number, and leaves a gradient in each model that is to move."""
    monitor: Monitor
    steps: int
    batch_size: int
    """Rows of the training set that each process reads for one call of `step`."""
    eval_steps: int
    learning_rates: Callable[[int], tuple[float, float]]
    """The generator's and the discriminator's, at a step."""
    weight_decay: float = 0.0
    row_lengths: np.ndarray | None = None
    """If given, rows of similar length share a step, which saves padding."""
    time_share: float = 1.0
    """Its part of a time limit, beside the other phases'."""
    rate_shares: dict[Tensor, float] = field(default_factory=dict)
    """The generator's weights that learn faster or slower than the rest."""
