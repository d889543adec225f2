"""Data sets that change with training progress, so that they keep overlapping what the generator makes."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils.data import Subset
from transformers import TrainerCallback, TrainerState

from hf_seqgan.images.pace import Pace

Rows = list[dict[str, Any]]
Change = Callable[[Rows, float], Rows]


class DynamicDataset(TrainerCallback):
    """`rows` as `change(batch, progress)` turns them, where `progress` is the share of the run's steps that is done.

    It learns the progress as one of the trainer's callbacks; before training it is 1. With the image trainer's
    `max_gap`, the progress waits for the generator instead. For a resumed run to repeat an unbroken one, `change` must
    draw no random numbers.
    """

    def __init__(self, rows: Any, change: Change) -> None:
        self.rows = rows
        self.change = change
        self.pace: Pace | None = None
        self._state: TrainerState | None = None

    @property
    def progress(self) -> float:
        if self.pace:
            return self.pace.progress
        return self._state.global_step / self._state.max_steps if self._state else 1.0

    def on_train_begin(self, args: Any, state: TrainerState, control: Any, **kwargs: Any) -> None:
        self._state = state

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> dict[str, Any]:
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: list[int]) -> Rows:
        return self.change(Subset(self.rows, range(len(self))).__getitems__(indices), self.progress)


def staged(progress: float, moves: int = 5, until: float = 0.6) -> float:
    """Climb from 0 to 1 in equal moves, the last at the progress `until`. The rest of the run sees the true data."""
    return min(int(progress / until * moves), moves) / moves


def sharpening(blur: float) -> Change:
    """Blur `pixel_values` with a Gaussian whose deviation falls in stages from `blur` pixels to none."""

    def change(rows: Rows, progress: float) -> Rows:
        if not (deviation := blur * (1 - staged(progress))):
            return rows
        images = torch.stack([row["pixel_values"] for row in rows])
        images = _smoothing(images.shape[-2], deviation) @ images @ _smoothing(images.shape[-1], deviation).T
        return [row | {"pixel_values": image} for row, image in zip(rows, images, strict=True)]

    return change


def _smoothing(size: int, deviation: float) -> Tensor:
    places = torch.arange(size)
    weights = (-(((places[:, None] - places) / deviation) ** 2) / 2).softmax(1)
    return weights * (weights > 1e-9)  # Subnormal numbers slow a CPU many times over.
