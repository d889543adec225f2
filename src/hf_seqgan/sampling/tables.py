"""A user's table with texts filled in, rows added or scores attached. Its own cells and types stay as they are."""

import contextlib
import json
import uuid
from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from hf_seqgan.data.column_types import restore_column
from hf_seqgan.data.files.cells import CSV, is_error, stacked, typed_array
from hf_seqgan.data.files.headers import find_column, holds
from hf_seqgan.data.files.writing import all_plain, disarm, with_unique_names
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
        names = self.cells.column_names
        self.text_column = names[
            find_column(names, text_column if holds(names, [text_column]) else "text", "the table")
        ]
        self.rows = schema.read(self.cells, self.text_column, keep_empty=True)

    def filled(self, synthesizer: Synthesizer, fixed: Mapping[str, Any]) -> pa.Table:
        empty = [row for row, text in enumerate(self.rows.texts) if not text]
        if self.cells.num_columns > 1:  # A wholly blank row is a spacer, and asks for nothing.
            rows = with_unique_names(self.cells).take(pa.array(empty, pa.int64())).to_pylist()
            empty = [row for row, cells in zip(empty, rows, strict=True) if not all(map(_is_blank, cells.values()))]
        if not empty:
            return self.cells
        texts = self.cells[self.text_column].to_pylist()
        for row, text in zip(empty, self._write_like(empty, synthesizer, fixed), strict=True):
            texts[row] = text
        return self._with_texts(self.cells, texts)

    def topped_up(self, synthesizer: Synthesizer, fixed: Mapping[str, Any], column: str) -> pa.Table:
        """A new row takes its attribute cells from a row with its value, and so has the table's types."""
        table, names, rules = self.cells, self.cells.column_names, synthesizer.schema.value_rules
        models = self._rows_to_imitate(attribute_name(column, synthesizer.attributes), synthesizer)
        added = [pa.nulls(len(models), field.type) for field in table.schema]
        for name, values in self.rows.labels.items():
            place = find_column(names, name, "the table")
            added[place] = cells = table[place].take(pa.array(models, pa.int64()))
            if "ranges" in rules.get(name, {}):  # The row's own number may be private.
                ranges = [values[row] for row in models]
                numbers = restore_column(ranges, {"type": "string"}, rules[name], synthesizer.numbers)
                if pa.types.is_union(cells.type):
                    drawn = zip(ranges, numbers.to_pylist(), cells.to_pylist(), strict=True)
                    added[place] = typed_array([cell if n in (old, None) else json.loads(n) for old, n, cell in drawn])
                else:
                    with contextlib.suppress(pa.ArrowInvalid):
                        added[place] = numbers.cast(cells.type)
        columns = [
            stacked([pa.table({"": part}) for part in pair])[0] for pair in zip(table.columns, added, strict=True)
        ]
        whole = pa.table(columns, names, metadata=table.schema.metadata)
        texts = table[self.text_column].to_pylist() + self._write_like(models, synthesizer, fixed)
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

    def _write_like(self, rows: list[int], synthesizer: Synthesizer, fixed: Mapping[str, Any]) -> list[Any]:
        """New texts, in the form of the table's own."""
        blocks = synthesizer.rows(len(rows), fixed, self.rows.take(rows).labels, all_or_none=True) if rows else ()
        texts, kind = [text for block in blocks for text in block.texts], self.cells[self.text_column].type
        if "list" in str(kind).partition("<")[0]:
            with contextlib.suppress(pa.ArrowException):
                return pa.array([text.split() for text in texts], pa.list_(pa.string())).cast(kind).to_pylist()
        return list(map(disarm, texts)) if self.cells.schema.metadata == CSV else texts

    def _with_texts(self, table: pa.Table, texts: list[Any]) -> pa.Table:
        kind, cells = table[self.text_column].type, typed_array(texts)
        if kind == pa.large_string() or pa.types.is_list(cells.type):
            cells = cells.cast(kind)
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

    table = with_unique_names(all_plain(table))
    for i, field in enumerate(table.schema):
        if str(field.type).startswith("extension<arrow.uuid"):  # `datasets` has no such type.
            table = table.set_column(i, field.name, pa.array([cell and str(cell) for cell in table[i].to_pylist()]))
    # Without a fingerprint, `Dataset` would pickle the whole table to make one.
    return Dataset(table, fingerprint=uuid.uuid4().hex)


def _is_blank(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else cell is None or cell != cell or is_error(cell)


def _with_column(table: pa.Table, name: str, cells: pa.Array) -> pa.Table:
    if name in table.column_names:
        return table.set_column(table.column_names.index(name), name, cells)
    return table.append_column(name, cells)
