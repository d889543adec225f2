"""One stretch of training with its own losses, batch size and learning rate."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from torch import Tensor

Batch = dict[str, Tensor]


class Phase(ABC):
    """Whatever a phase must remember across a resume goes into the trainer's `record` or `kept_models`."""

    name: str
    steps: int
    batch_size: int
    """Rows of the training set that each process reads for one call of `losses`."""
    eval_steps: int
    weight_decay: float = 0.0
    row_lengths: np.ndarray | None = None
    """If given, rows of similar length share a step, which saves padding."""

    @abstractmethod
    def losses(self, batch: Batch, step: int) -> Iterator[Tensor]:
        """Yield losses to back-propagate. Each player that received a gradient is then updated."""

    @abstractmethod
    def evaluate(self) -> dict[str, float]:
        """Measure on held-out data, every `eval_steps` and at the last step."""

    def learning_rate(self, step: int) -> float:
        """The generator's rate."""
        return 0.0

    def begin(self) -> None:  # noqa: B027
        """Run before the first step."""

    def review(self, metrics: dict[str, float], steps_done: int) -> None:  # noqa: B027
        """Act on the result of `evaluate`, averaged so that every process decides alike."""

    def end(self) -> None:  # noqa: B027
        """Run after the last step, or when a callback stops training."""
