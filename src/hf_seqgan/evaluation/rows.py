"""One shape for the lists and tables that scores accept."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hf_seqgan.data.files.cells import cell_text
from hf_seqgan.errors import InputError


@dataclass
class Rows:
    texts: list[str]
    labels: dict[str, list[str]]

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Sequence[int]) -> Self:
        labels = {name: [values[row] for row in rows] for name, values in self.labels.items()}
        return type(self)([self.texts[row] for row in rows], labels)

    def subsample(self, size: int, seed: int) -> Self:
        return self.take(draw_rows(len(self), size, seed))


def draw_rows(num_rows: int, size: int, seed: int) -> list[int]:
    """At most `size` row numbers, drawn without replacement and kept in order."""
    return sorted(np.random.default_rng(seed).permutation(num_rows)[:size].tolist())


def as_rows(source: Any, role: str, text_column: str | None, attribute_columns: Sequence[str]) -> Rows:
    """Read a list of texts, a mapping of columns, a `Dataset` or a `DataFrame`. `role` names it in messages."""
    if isinstance(source, Rows):
        return source
    if hasattr(source, "column_names"):
        names = list(source.column_names)
    elif hasattr(source, "keys") and getattr(source, "ndim", 2) == 2:  # a pandas Series has keys, but is a list
        names = list(source.keys())
    else:
        text_column = text_column or "text"
        source, names = {text_column: source}, [text_column]
    if text_column is None:
        others = [name for name in names if name not in attribute_columns]
        text_column = others[0] if len(others) == 1 else "text"
    if role == "training" and set(names).isdisjoint(attribute_columns):
        attribute_columns = ()

    def column(name: str) -> list[Any]:
        if name not in names:
            raise InputError(f"There is no column {name!r} in {role}, only {', '.join(map(repr, names))}.")
        # A slice reads an Arrow column in one go.
        values = source[name][:] if hasattr(source, "column_names") else source[name]
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"{role} should be a list of texts or a table, not a {type(values).__name__}.")
        return list(values)

    texts = column(text_column)
    if not texts:
        raise InputError(f"There are no texts in {role}.")
    for number, text in enumerate(texts, start=1):
        if not isinstance(text, str):
            raise InputError(f"Text {number} of {role} should be a string, not a {type(text).__name__}.")
    labels = {name: [_label(value) for value in column(name)] for name in attribute_columns}
    for name, values in labels.items():
        if len(values) != len(texts):
            raise InputError(f"The column {name!r} of {role} has {len(values)} values for {len(texts)} texts.")
    return Rows(texts, labels)


def _label(value: Any) -> str:
    """As training spells it, so that a run's samples match the table that they were learned from."""
    if isinstance(value, str):
        return value.lower() if value in ("True", "False", "TRUE", "FALSE") else value
    from pandas import isna

    return "" if isna(value) is True else cell_text(value)
