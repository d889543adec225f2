"""Any source of rows as a table of strings."""

import functools
import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_seqgan.data.files.cells import CHUNK_ROWS, STRING, table_from_rows, text_array
from hf_seqgan.data.files.decoding import open_text
from hf_seqgan.data.files.delimited import read_delimited
from hf_seqgan.data.files.headers import holds, listed
from hf_seqgan.data.files.records import read_json, table_from_records, unwrap
from hf_seqgan.data.files.workbook import read_workbook
from hf_seqgan.errors import InputError

_DELIMITERS = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
_JSON = {".json", ".jsonl", ".ndjson"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_FILE_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,6}$")


def read_table(
    source: Any,
    *,
    wanted: Sequence[str] = ("text",),
    keep_empty: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    dataset_config: str | None = None,
    split: str | None = None,
) -> pa.Table:
    """Read a file, Hub name, `Dataset`, `DatasetDict`, `DataFrame` or list. Every cell becomes a string.

    The `wanted` column names tell the header from titles above it. Blank rows of a sheet or text file are
    layout and are dropped, but in one column `keep_empty` keeps them as empty texts. Other sources keep every row.
    """
    origin, source = describe(source), resolve(source, dataset_config)
    if is_split_up(source):
        split = split or (next(iter(source)) if len(source) == 1 else "train")
        if split not in source:
            raise InputError(f"There is no split {split!r} in {origin}. The splits are {listed(list(source))}.")
        source = source[split]
    table = _read_file(source, wanted, encoding, sheet) if isinstance(source, Path) else _read_object(source, origin)
    table = table.rename_columns(text_array(table.column_names).to_pylist())
    filled = [pc.not_equal(column, "") for column in table.columns]
    table = table.select([i for i, name in enumerate(table.column_names) if name or pc.any(filled[i]).as_py()])
    laid_out = isinstance(source, Path) and source.suffix.lower() not in {*_JSON, ".parquet"}
    drop_blank = laid_out and table.num_columns > (1 if keep_empty else 0)
    if drop_blank and not pc.all(keep := functools.reduce(pc.or_, filled)).as_py():
        table = table.filter(keep)
    if not (table.num_columns and table.num_rows):
        raise InputError(f"There are no rows in {origin}.")
    return table


def describe(source: Any) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"the {type(source).__name__}"


def is_split_up(source: Any) -> bool:
    return isinstance(source, Mapping) and bool(source) and all(hasattr(part, "features") for part in source.values())


def resolve(source: Any, dataset_config: str | None = None) -> Any:
    """Turn a name into the `Path` of a file, or into the data set that a folder or Hub repository holds."""
    if not isinstance(source, str | os.PathLike):
        return source
    name = os.fspath(source)
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path.expanduser raises on an unknown user.)
    on_hub = isinstance(source, str) and _HUB_NAME.fullmatch(name) and not _FILE_EXTENSION.search(name)
    if not name or not (os.path.exists(path) or on_hub):  # noqa: PTH110 (Path.exists raises on a very long name.)
        hint = " If it is a text, put it in a list." if " " in name and not _FILE_EXTENSION.search(name) else ""
        raise InputError(f"No such file: {name!r:.200}.{hint}")
    if path.exists() and not path.is_dir():
        return path
    import datasets

    try:
        if (path / "dataset_dict.json").exists() or (path / "state.json").exists():
            return datasets.load_from_disk(str(path))
        load = functools.partial(datasets.load_dataset, str(path) if path.exists() else name, dataset_config)
        splits = load()
        if (first := next(iter(splits.values()))).info.builder_name != "csv":
            return splits
        # The CSV builder would turn NA into an empty cell and 007 into 7.
        string = datasets.Value("string")
        features = {column: kind if hasattr(kind, "names") else string for column, kind in first.features.items()}
        return load(features=datasets.Features(features), keep_default_na=False, na_values=[""])
    except Exception as error:  # The Hub client and each format's builder raise errors of their own.
        reason = " ".join(str(error).split())
        raise InputError(f"{name} is not a file, and it does not load as a data set: {reason:.300}") from error


def _read_file(path: Path, wanted: Sequence[str], encoding: str | None, sheet: str | None) -> pa.Table:
    suffix = path.suffix.lower()
    try:
        if suffix in _WORKBOOKS:
            return read_workbook(path, sheet, wanted)
        if suffix == ".parquet":
            return _read_parquet(path)
        with open_text(path, encoding) as file:
            if suffix in _DELIMITERS:
                return read_delimited(file, str(path), _DELIMITERS[suffix], wanted)
            if suffix in _JSON:
                return read_json(file, str(path))
            # Excel's own text formats are tables, and their header shows it.
            header = re.split(r"\t|[,;](?! )", file.readline(10_000).replace('"', ""))
            file.seek(0)
            if len(header) > 1 and holds(header, wanted):
                return read_delimited(file, str(path), "\t", wanted)
            return table_from_rows(["text"], zip(file))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from None


def _read_parquet(path: Path) -> pa.Table:
    import pyarrow.parquet as pq
    from datasets import Features

    try:
        with path.open("rb") as file:
            table = pq.ParquetFile(file).read()
    except pa.ArrowException as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None
    from_hub = b"huggingface" in (table.schema.metadata or {})
    return _as_strings(table, Features.from_arrow_schema(table.schema) if from_hub else {})


def _read_object(source: Any, origin: str) -> pa.Table:
    pandas, datasets = sys.modules.get("pandas"), sys.modules.get("datasets")  # Whoever has one has imported it.
    if datasets and isinstance(source, datasets.Dataset):
        return _as_strings(source.with_format("arrow")[:], source.features)
    if isinstance(source, pa.Table):
        return _as_strings(source, {})
    if pandas and isinstance(source, pandas.Series):
        source = source.to_frame("text")
    if pandas and isinstance(source, pandas.DataFrame):
        columns = [text_array(_series_cells(column)) for _, column in source.items()]
        return pa.Table.from_arrays(columns, names=list(map(str, source.columns)))
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return table_from_records(unwrap(source, origin) if isinstance(source, Mapping) else source, origin)
    raise InputError(f"Give a path, Hub name, Dataset, DataFrame or list, not {source!r:.60}.")


def _series_cells(column: Any) -> Iterable[Any]:
    if (values := column.to_numpy()).dtype in (np.float16, np.float32):
        return values
    return column.astype(object).where(column.notna(), None)


def _as_strings(table: pa.Table, features: Mapping[str, Any]) -> pa.Table:
    """Images, sound and other columns that cannot be shown as text are emptied and marked."""
    columns, names = [], []
    for field, column in zip(table.schema, table.columns, strict=True):
        strings = _column_strings(field, column, getattr(features.get(field.name), "names", None))
        columns.append(pa.repeat(pa.scalar("", STRING), len(column)) if strings is None else strings)
        names.append(f"{field.name} (not text)" if strings is None else field.name)
    return pa.Table.from_arrays(columns, names=names)


def _column_strings(field: pa.Field, column: pa.ChunkedArray, class_names: list[str] | None) -> pa.ChunkedArray | None:
    if pa.types.is_nested(column.type):
        return None
    try:
        if class_names:
            column = pa.array(class_names).take(pc.if_else(pc.less(column, 0), None, column))
        elif column.type in (pa.float16(), pa.float32()):
            return pa.chunked_array([text_array(column.to_numpy())])
        elif frequency := _period_frequency(field):
            import pandas

            column = pa.array(pandas.PeriodDtype(frequency).__from_arrow__(column).strftime(None), from_pandas=True)
        elif "binary" in str(column.type):
            column = column.cast(STRING)
        starts = range(0, len(column), CHUNK_ROWS)
        return pa.chunked_array([text_array(column.slice(i, CHUNK_ROWS).to_pylist()) for i in starts], STRING)
    except (ValueError, OverflowError):  # Bytes that are not UTF-8, a date past 9999, or an unknown frequency.
        return None


def _period_frequency(field: pa.Field) -> str | None:
    """pandas stores months and quarters as counts from 1970. Arrow knows their type only once pandas has used it."""
    if (metadata := field.metadata or {}).get(b"ARROW:extension:name") == b"pandas.period":
        return json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    return getattr(field.type, "freq", None)
