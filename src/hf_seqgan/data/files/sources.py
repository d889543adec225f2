"""Any source of rows as tables, one for each file, with cells in the types that the source gives them."""

import bz2
import gzip
import lzma
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hf_seqgan.data.files.cells import typed_array
from hf_seqgan.data.files.delimited import read_delimited
from hf_seqgan.data.files.finding import Files, describe, is_split_up, resolve
from hf_seqgan.data.files.headers import holds, listed
from hf_seqgan.data.files.records import json_records, table_from_records, unwrap
from hf_seqgan.data.files.text import as_utf8, open_text, read_texts
from hf_seqgan.data.files.workbook import read_workbook
from hf_seqgan.data.settings import ReadingSettings
from hf_seqgan.errors import InputError

Note = Callable[[str], None]  # Takes a line for the summary.
_OPENERS: dict = {"gz": gzip.open, "bz2": bz2.open, "xz": lzma.open, "zst": lambda file: pa.input_stream(file, "zstd")}
_KINDS = {"parquet": "Parquet"} | dict.fromkeys(("xlsx", "xlsm", "xls", "ods"), "a workbook")


def read_tables(source: Any, wanted: Sequence[str], settings: ReadingSettings, note: Note) -> dict[str, pa.Table]:
    """The tables that have rows, by name. The `wanted` columns tell a header from the titles above it."""
    origin, source = describe(source), resolve(source, settings.dataset_config)
    if is_split_up(source):
        if "train" not in source and len(source) > 1:
            raise InputError(f"There is no split 'train' in {origin}. The splits are {listed(list(source))}.")
        source = source.get("train", next(iter(source.values())))
    if isinstance(source, Files):
        tables = {str(file): _read_file(file, wanted, settings, note) for file in source}
    else:
        tables = {origin: _read_object(source, origin)}
    if not (tables := {name: table for name, table in tables.items() if table.num_rows and table.num_columns}):
        raise InputError(f"There are no rows in {origin}.")
    return tables


def _read_file(path: Any, wanted: Sequence[str], settings: ReadingSettings, note: Note) -> pa.Table:
    name, parts = str(path), f".{path.name}".lower().split(".")
    opener, suffix = _OPENERS.get(parts[-1]), parts[-2] if parts[-1] in _OPENERS else parts[-1]
    try:
        if suffix in ("tar", "tgz", "zip"):
            raise InputError(f"{name} is no plain zip file, or is damaged. Unpack it first.")
        with path.open("rb") as file:
            data = (opener(file) if opener else file).read()
        if suffix == "parquet":
            pa.array(pd.PeriodIndex([], freq="D"))  # Arrow knows the months of pandas only after this.
            return pq.ParquetFile(pa.BufferReader(data)).read()
        if suffix in _KINDS:
            return read_workbook(data, name, wanted, settings.header, settings.sheet)
        data = as_utf8(data, name, settings.encoding, note)
        if suffix in ("json", "jsonl", "ndjson"):
            return table_from_records(json_records(data, name), name)
        # Excel's own text formats are tables, and their first line shows it.
        cells = re.split(r"\t|[,;](?! )", open_text(data).readline(10_000))
        if suffix in ("csv", "tsv", "tab") or (cells[1:] and (holds(cells, wanted) if settings.header else wanted[1:])):
            return read_delimited(data, name, wanted, settings.header)
        return table_from_records(read_texts(data, f".{suffix}", settings.unit, wanted[0]), name)
    except InputError:
        raise
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not a text file, or is not {error.encoding} throughout.") from None
    except Exception as error:  # Each parser and each kind of compression raises errors of its own.
        raise InputError(f"{name} cannot be read as {_KINDS.get(suffix, 'text')}: {error}") from error


def _read_object(source: Any, origin: str) -> pa.Table:
    datasets = sys.modules.get("datasets")  # Whoever has one has imported it.
    if datasets and isinstance(source, datasets.Dataset | datasets.IterableDataset):
        streamed = isinstance(source, datasets.IterableDataset)
        table = table_from_records(source.with_format(None), origin) if streamed else source.with_format("arrow")[:]
        return table.replace_schema_metadata(source.features and source.features.arrow_schema.metadata)
    if isinstance(source, pd.Series | pd.DataFrame):
        frame = source.to_frame("text") if isinstance(source, pd.Series) else source
        numbered = frame.index.dtype.kind in "iu"  # Any other index, and a named one, holds data.
        levels = [i for i, name in enumerate(frame.index.names) if name not in frame and (name or not numbered)]
        frame, metadata = frame.reset_index(levels), {"index": str(len(levels))} if levels else None
        columns = (cells.where(cells.notna(), None) if cells.dtype == object else cells for _, cells in frame.items())
        return pa.table(list(map(typed_array, columns)), list(map(str, frame.columns)), metadata=metadata)
    if isinstance(source, pa.Table):
        return source
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return table_from_records(unwrap(source, origin) if isinstance(source, Mapping) else source, origin)
    raise InputError(f"Give a path, Hub name, Dataset, DataFrame or list, not {source!r:.60}.")
