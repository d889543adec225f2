"""Texts with their labels, as scores take them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hf_seqgan.data.spellings import label_set


@dataclass
class Rows:
    texts: list[str]
    labels: dict[str, list[str]]

    @classmethod
    def read(cls, source: Any, **settings: Any) -> Self:
        """`read_rows`, with labels spelled alike whichever kind of file or table they come from."""
        from hf_seqgan.data.reading import read_rows  # pandas takes half a second to import.

        (_, texts), *labels = read_rows(source, **settings).items()
        spellings = {value: _comparable(value) for _, values in labels for value in set(values)}
        return cls(texts, {name: [spellings[value] for value in values] for name, values in labels})

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        labels = {name: [value for part in parts for value in part.labels[name]] for name in parts[0].labels}
        return cls([text for part in parts for text in part.texts], labels)

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Sequence[int]) -> Self:
        labels = {name: [values[row] for row in rows] for name, values in self.labels.items()}
        return type(self)([self.texts[row] for row in rows], labels)

    def only(self, columns: Sequence[str]) -> dict[str, list[str]]:
        return {name: self.labels[name] for name in columns if name in self.labels}

    def subsample(self, size: int, seed: int) -> Self:
        return self.take(draw_rows(len(self), size, seed))


def draw_rows(num_rows: int, size: int, seed: int) -> list[int]:
    """At most `size` row numbers, drawn without replacement and kept in order."""
    return sorted(np.random.default_rng(seed).permutation(num_rows)[:size].tolist())


def _comparable(label: str) -> str:
    """A CSV file may say TRUE and 4.50 where a typed column gives true and 4.5."""
    if re.fullmatch(r"-?\d+\.\d+", label):
        return label.rstrip("0").removesuffix(".")
    return label.lower() if label.lower() in ("true", "false") else label_set(label) or label
