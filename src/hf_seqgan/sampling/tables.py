"""A user's table with texts filled in, rows added or scores attached. Its own cells and types stay as they are."""

import contextlib
import uuid
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from hf_seqgan.data.column_types import restore_column
from hf_seqgan.data.files.headers import find_column, holds
from hf_seqgan.data.tables import read_typed
from hf_seqgan.errors import InputError
from hf_seqgan.models.attributes import UNSTATED
from hf_seqgan.sampling.requests import attribute_name, encode_attributes
from hf_seqgan.sampling.schema import Schema
from hf_seqgan.sampling.synthesizer import Synthesizer

if TYPE_CHECKING:
    from datasets import Dataset

SYNTHETIC, P_REAL = "synthetic", "p_real"


class UserTable:
    """`cells` is the table as it came. `rows` are its text and attributes as the run spells them."""

    def __init__(self, source: Any, schema: Schema, text_column: str | None = None, **reading: Any) -> None:
        text_column = text_column or schema.text_column
        self.cells = read_typed(source, text_column=text_column, optional_columns=schema.attribute_columns, **reading)
        self.rows, names = schema.read(self.cells, text_column, keep_empty=True), self.cells.column_names
        self.text_column = names[find_column(names, text_column, "the table") if names[1:] else 0]

    def filled(self, synthesizer: Synthesizer, fixed: Mapping[str, Any]) -> pa.Table:
        if not (empty := [row for row, text in enumerate(self.rows.texts) if not text]):
            return self.cells
        texts = self.cells[self.text_column].to_pylist()
        for row, text in zip(empty, self._write_like(empty, synthesizer, fixed), strict=True):
            texts[row] = text
        return self._with_texts(self.cells, texts)

    def topped_up(self, synthesizer: Synthesizer, fixed: Mapping[str, Any], column: str) -> pa.Table:
        """A new row takes its attribute cells from a row with its value, and so has the table's types."""
        table, names, rules = self.cells, self.cells.column_names, synthesizer.schema.value_rules
        models = self._rows_to_imitate(attribute_name(column, synthesizer.attributes), synthesizer)
        new = {}
        for name, values in self.rows.labels.items():
            place = find_column(names, name, "the table")
            new[place] = table[place].take(pa.array(models, pa.int64()))
            if "ranges" in rules.get(name, {}):  # The row's own number may be private.
                ranges = [values[row] for row in models]
                with contextlib.suppress(pa.ArrowInvalid):
                    numbers = restore_column(ranges, {"type": "string"}, rules[name], synthesizer.numbers)
                    new[place] = numbers.cast(table[place].type)
        schema = pa.schema([field.with_nullable(True) for field in table.schema], table.schema.metadata)
        added = [new.get(place, pa.nulls(len(models), field.type)) for place, field in enumerate(schema)]
        texts = table[self.text_column].to_pylist() + self._write_like(models, synthesizer, fixed)
        whole = pa.concat_tables(pa.Table.from_arrays(cells, schema=schema) for cells in (table.columns, added))
        return _with_column(self._with_texts(whole, texts), SYNTHETIC, pa.array(self._marks() + [True] * len(models)))

    def ranked(self, scores: list[float]) -> pa.Table:
        return _with_column(self.cells, P_REAL, pa.array(scores)).take(np.argsort(scores, kind="stable"))

    def _rows_to_imitate(self, column: str, synthesizer: Synthesizer) -> list[int]:
        """For each new row, one of the table. A blank is no value, and so is not topped up."""
        find_column(self.cells.column_names, column, "the table")
        rules, groups = synthesizer.schema.value_rules, defaultdict(list)
        ids = encode_attributes(self.rows.labels, len(self.rows), synthesizer.attributes, rules, strict=False)
        stated = np.array([[bool(value) for value in values] for values in self.rows.labels.values()])
        known = ((ids != UNSTATED).sum(1).numpy() >= stated.sum(0)).tolist()
        for row, value in enumerate(self.rows.labels[column]):
            groups[value].append(row)
        groups.pop("", None)
        most, models = max(map(len, groups.values()), default=0), []
        for rows in groups.values():
            models += synthesizer.numbers.choice([row for row in rows if known[row]] or rows, most - len(rows)).tolist()
        return models

    def _write_like(self, rows: list[int], synthesizer: Synthesizer, fixed: Mapping[str, Any]) -> list[str]:
        blocks = synthesizer.rows(len(rows), fixed, self.rows.take(rows).labels, all_or_none=True) if rows else ()
        return [text for block in blocks for text in block.texts]

    def _with_texts(self, table: pa.Table, texts: list[Any]) -> pa.Table:
        """A column without any text has no type of its own, and one of numbers becomes text."""
        kind = pa.large_string() if table[self.text_column].type == pa.large_string() else pa.string()
        cells = pa.array([text if text is None else str(text) for text in texts], kind)
        return _with_column(table, self.text_column, cells)

    def _marks(self) -> list[bool | None]:
        """A table that has been topped up before keeps its marks."""
        if not holds(self.cells.column_names, [SYNTHETIC]):
            return [False] * len(self.rows)
        with contextlib.suppress(KeyError, pa.ArrowInvalid):
            if str((cells := self.cells[SYNTHETIC]).type) in ("bool", "string", "large_string"):
                return cells.cast(pa.bool_()).to_pylist()
        raise InputError(f"The table has a column {SYNTHETIC!r} already, which top_up needs for its marks. Rename it.")


def as_dataset(table: pa.Table) -> "Dataset":
    from datasets import Dataset  # It takes a second to import.

    # Without a fingerprint, `Dataset` would pickle the whole table to make one.
    return Dataset(table, fingerprint=uuid.uuid4().hex)


def _with_column(table: pa.Table, name: str, cells: pa.Array) -> pa.Table:
    if name in table.column_names:
        return table.set_column(table.column_names.index(name), name, cells)
    return table.append_column(name, cells)
