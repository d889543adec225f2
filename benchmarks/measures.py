"""Time and memory, as the speed benchmarks measure and print them. Memory figures assume Linux."""

import multiprocessing
import resource
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any


def seconds(work: Callable[[], object], budget: float = 6) -> float:
    """The best of one run and as many more, up to 30, as fit into `budget` seconds."""
    first = timeit.timeit(work, number=1)
    return min([first, *timeit.repeat(work, number=1, repeat=min(30, int(budget / first)))])


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def in_fork(work: Callable[..., Any], *args: Any) -> Any:
    """Gives `work` a peak memory of its own. The caller must not have computed with torch, whose threads hang forks."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(work, *args).result()


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in cells), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")
