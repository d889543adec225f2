"""Rows shared among the processes of `accelerate launch`."""

import os
from collections.abc import Callable
from typing import NamedTuple, Self, TypeVar

from hf_seqgan.devices import choose_device, disconnect_at_exit

Result = TypeVar("Result")


class Processes(NamedTuple):
    """By default one that works alone, even beside others: a script may sample in its main process only."""

    rank: int = 0
    size: int = 1

    @classmethod
    def launched(cls, device: str | None) -> Self:
        """Connect to the others, if there are any. Each then takes a GPU of its own for "cuda"."""
        if os.environ.get("WORLD_SIZE", "1") == "1":
            return cls()
        from accelerate import PartialState

        disconnect_at_exit()
        state = PartialState(cpu=choose_device(device).type == "cpu")
        return cls(state.process_index, state.num_processes)

    def share(self, count: int, work: Callable[[range], list[Result]]) -> list[Result]:
        """Each process does `work` for its part of `count` rows, and all get every result, in order."""
        start, stop = (-(-count * rank // self.size) for rank in (self.rank, self.rank + 1))
        results = work(range(start, stop)) if stop > start else []
        if self.size == 1:
            return results
        from accelerate.utils import gather_object

        return gather_object(results)
