"""Rows to a file or to standard output, a batch at a time, in a form that reads back as the same texts."""

import csv
import datetime
import decimal
import functools
import json
import math
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from hf_seqgan.data.files.cells import (
    CHUNK_ROWS,
    CSV,
    ERROR,
    FORMULA,
    cell_text,
    class_names,
    is_error,
    label_names,
    plain,
)
from hf_seqgan.data.files.text import FASTA, LINE_SEPARATOR, SMILES
from hf_seqgan.errors import InputError

Batch: TypeAlias = Mapping[str, Any] | pa.Table | pa.RecordBatch
Rows = Iterable[tuple[Any, ...]]

XLSX_MAX_ROWS = 1_048_575
XLSX_MAX_CHARACTERS = 32_767

_FORMULA = re.compile(FORMULA)
# Numbers, the ranges that binning makes, and grades such as "++" can call nothing.
_HARMLESS = re.compile(r"[+-]+|=|[+-][\d.,]+([eE][+-]?\d+)?%?( to [+-]?[\d.]+)?")
_WHOLE = r"-?(0|[1-9]\d{0,14})"
_XLSX_LIMITS = f"A worksheet holds {XLSX_MAX_ROWS:,} rows, and a cell {XLSX_MAX_CHARACTERS:,} characters."
_XLSX_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


class _Error(str):
    """A workbook's error cell, such as #N/A."""


def check_output(output: str | Path | None, num_rows: int | None = None) -> None:
    """Refuse a place that `write_rows` would refuse, before any work is done for it."""
    if output is None:
        return
    path = Path(output)
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"The name of the output, {path}, must end in one of {', '.join(_SUFFIXES)}.")
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} already exists. Choose another name or remove it.")
    if path.suffix.lower() == ".xlsx" and (num_rows or 0) > XLSX_MAX_ROWS:
        raise InputError(f"{_XLSX_LIMITS} Write {num_rows:,} rows to a .csv or .parquet file.")


def write_rows(
    batches: Iterable[Batch] | pa.Table, output: str | Path | None, *, text_column: str = "text", unit: str = "line"
) -> None:
    """Write in the format of the extension. The file appears only when it is complete.

    Standard output gets the texts alone, or CSV for several columns. Of several, a text file gets `text_column`.
    With the `unit` "paragraph", a blank line stands between its texts.
    """
    check_output(output, len(batches) if isinstance(batches, pa.Table) else None)
    try:
        if output is not None:
            return _write_whole(Path(output), batches, text_column, unit)
        schema, tables = _peek(batches)
        _write_text(sys.stdout, ".csv" if len(schema) > 1 else ".txt", schema, tables, text_column, unit)
    except UnicodeDecodeError as error:
        raise InputError(f"The cell {error.object[:20]!r} is no text. Write to a .parquet file.") from None


def _write_whole(path: Path, batches: Iterable[Batch] | pa.Table, text_column: str, unit: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    with scratch as folder:
        _write_file(partial := Path(folder, path.name), *_peek(batches), text_column, unit)
        check_output(path)  # Another run may have taken the name meanwhile.
        partial.rename(path)


def with_label_names(table: pa.Table) -> pa.Table:
    """Only Parquet can say what the id of a class stands for."""
    for i, name in enumerate(table.column_names):
        if labels := class_names(table, name):
            table = table.set_column(i, name, pa.array(label_names(table[i].to_pylist(), labels)))
    return table.replace_schema_metadata()


def all_plain(table: pa.Table) -> pa.Table:
    """The result no longer claims to hold a sheet's cells, or its formulas would later be written as they are."""
    table = plain(table, range(table.num_columns))
    return table.replace_schema_metadata() if b"sheet" in (table.schema.metadata or {}) else table


def with_unique_names(table: pa.Table) -> pa.Table:
    """Only a sheet can repeat a name. The second x becomes x.1, as in pandas."""
    names, taken = table.column_names, set(table.column_names)
    for i, name in enumerate(names if len(taken) < len(names) else ()):
        if name in names[:i]:
            taken.add(free := next(free for n in count(1) if (free := f"{name}.{n}") not in taken))
            table = table.set_column(i, free, table[i])
    return table


def disarm(value: Any) -> str:
    text = value if isinstance(value, str) else _text(value)
    return "'" + text if _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def _write_file(path: Path, schema: pa.Schema, tables: Iterator[pa.Table], text_column: str, unit: str) -> None:
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        return _write_parquet(path, schema.names, map(with_unique_names, map(all_plain, tables)))
    if suffix == ".xlsx":
        schema, tables = _peek(
            _csv_in_types(all_plain(t), text_column) if schema.metadata == CSV else t for t in tables
        )
        return _write_xlsx(path, schema.names, _rows(tables))
    # Excel takes CSV for UTF-8 only after a byte-order mark.
    with path.open("w", encoding="utf-8-sig" if suffix in _DELIMITERS else "utf-8", newline="") as file:
        _write_text(file, suffix, schema, tables, text_column, unit)


def _write_text(
    file: TextIO, suffix: str, schema: pa.Schema, tables: Iterator[pa.Table], text_column: str, unit: str
) -> None:
    from_csv = schema.metadata == CSV
    if suffix in _DELIMITERS:  # The cells of a CSV file go back as they came.
        return _write_csv(file, schema.names, _rows(tables), _DELIMITERS[suffix], _text if from_csv else disarm)
    schema, tables = _peek(with_unique_names(all_plain(table) if from_csv else table) for table in tables)
    if len(names := schema.names) > 1 and suffix in (".txt", *FASTA, *SMILES):
        if text_column not in names:
            raise InputError(f"A text file holds one column, but there are {len(names)}. Write to a .csv file.")
        names = [text_column, *(name for name in names if name != text_column and suffix != ".txt")]
        tables = (table.select(names) for table in tables)
    write = _write_paragraphs if (suffix, unit) == (".txt", "paragraph") else _TEXT_WRITERS[suffix]
    write(file, names, _rows(tables))


def _csv_in_types(table: pa.Table, text_column: str) -> pa.Table:
    """Columns of truths, and of numbers that a workbook can show as they were typed, which 007 is not."""
    for i, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True)):
        longest = pc.max(pc.utf8_length(cells)).as_py() if cells.type == pa.string() else None
        if name != text_column and longest and longest <= 16:  # Excel keeps 15 digits.
            places = len(cells.drop_null()[0].as_py().partition(".")[2]) or 1
            kinds = {
                "(?i:true|false)": pa.bool_(),
                rf"{_WHOLE}(\.0|\.\d*[1-9])?": pa.float64(),
                rf"{_WHOLE}\.\d{{{places}}}": pa.decimal128(38, places),
            }
            fitting = (k for shape, k in kinds.items() if pc.all(pc.match_substring_regex(cells, f"^{shape}$")).as_py())
            table = table.set_column(i, name, cells.cast(next(fitting, cells.type)))
    return table


def _peek(batches: Iterable[Batch] | pa.Table) -> tuple[pa.Schema, Iterator[pa.Table]]:
    given = [batches] if isinstance(batches, pa.Table | pa.RecordBatch) else batches
    tables = (batch if isinstance(batch, pa.Table) else pa.table(batch) for batch in given)
    names = (first := next(tables, pa.table({}))).column_names
    return first.schema, chain([first], (t if t.column_names == names else t.select(names) for t in tables))


def _rows(tables: Iterable[pa.Table]) -> Iterator[tuple[Any, ...]]:
    for table in tables:
        for start in range(0, len(table), CHUNK_ROWS):
            yield from zip(*map(_cells, with_label_names(table.slice(start, CHUNK_ROWS)).columns), strict=True)


def _cells(cells: pa.ChunkedArray) -> list[Any]:
    if cells.type == pa.float32():  # Widened directly, a narrow 0.1 would gain digits.
        cells = cells.cast(pa.string()).cast(pa.float64())
    if ERROR in str(cells.type):
        return [_Error(cell[ERROR]) if is_error(cell) else cell for cell in cells.to_pylist()]
    return cells.to_pylist()


def _text(value: Any) -> str:
    """Unlike `cell_text`, this keeps every digit of a float, and its point."""
    return repr(value) if isinstance(value, float) and not math.isnan(value) else cell_text(value)


def _one_line(value: Any) -> str:
    return LINE_SEPARATOR.join(_text(value).splitlines())


def _write_lines(file: TextIO, names: list[str], rows: Rows) -> None:
    file.writelines(_one_line(text) + "\n" for (text,) in rows)


def _write_paragraphs(file: TextIO, names: list[str], rows: Rows) -> None:
    for i, (text,) in enumerate(rows):
        # A blank line within a text would read as its end.
        lines = re.sub(r"\n\s*\n", lambda gap: gap[0].replace("\n", LINE_SEPARATOR), _text(text))
        file.write("\n" * bool(i) + lines + "\n")


def _write_fasta(file: TextIO, names: list[str], rows: Rows) -> None:
    for number, (text, *values) in enumerate(rows, start=1):
        attributes = "".join(f" {name}={_one_line(value)}" for name, value in zip(names[1:], values, strict=True))
        file.write(f">sample_{number}{attributes}\n{_sequence(text, '>;')}\n")


def _write_smiles(file: TextIO, names: list[str], rows: Rows) -> None:
    file.writelines("\t".join([_sequence(text, "#"), *map(_one_line, values)]) + "\n" for text, *values in rows)


def _sequence(value: Any, marks: str) -> str:
    """After a space, one of the `marks` does not start a name or a comment."""
    if re.search(r"\s", text := _text(value).strip()):
        raise InputError(f"A sequence holds no space or line break, but {text!r:.60} does. Write to a .csv file.")
    return " " * text.startswith(tuple(marks)) + text


def _write_csv(file: TextIO, names: list[str], rows: Rows, delimiter: str, spell: Callable[[Any], str]) -> None:
    # The writer quotes only the line breaks that are in its terminator, so it keeps CRLF and the CR goes here.
    writer = csv.writer(SimpleNamespace(write=lambda line: file.write(line[:-2] + "\n")), delimiter=delimiter)
    writer.writerows(map(spell, row) for row in chain([names] if names else [], rows))


def _write_json_lines(file: TextIO, names: list[str], rows: Rows) -> None:
    file.writelines(record + "\n" for record in _records(names, rows))


def _write_json(file: TextIO, names: list[str], rows: Rows) -> None:
    file.write("[")
    file.writelines(f"{',' if i else ''}\n{record}" for i, record in enumerate(_records(names, rows)))
    file.write("\n]\n")


def _records(names: list[str], rows: Rows) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, default=cell_text).encode
    # JSON has no NaN, the one value that differs from itself.
    return (
        encode({name: cell if cell == cell else None for name, cell in zip(names, row, strict=True)}) for row in rows
    )


def _write_parquet(path: Path, names: list[str], tables: Iterator[pa.Table]) -> None:
    import pyarrow.parquet as pq

    tables = (table for table in tables if len(table))
    first = next(tables, pa.schema(dict.fromkeys(names, pa.string())).empty_table())
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table if table.schema == first.schema else table.cast(first.schema))


def _write_xlsx(path: Path, names: list[str], rows: Rows) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as book:
        sheet = book.add_worksheet()
        style = functools.cache(lambda code: code and book.add_format({"num_format": code}))
        for i, row in enumerate(chain([names], rows)):
            for j, value in enumerate(row):
                if isinstance(value, _Error):  # The library writes an error only as the result of itself.
                    failed = sheet.write_formula(i, j, value, None, value)
                elif _fits_excel(value):
                    failed = sheet.write(i, j, value, style(_number_format(value)))
                else:  # `write` would take a string for a formula or a link.
                    failed = (text := _text(value)) and sheet.write_string(i, j, text)
                if failed:
                    raise InputError(f"{_XLSX_LIMITS} Write to a .csv file.")


def _number_format(value: Any) -> str | None:
    if isinstance(value, decimal.Decimal):
        return f"{value * 0:f}".lstrip("-")  # 0.00 for 1.50.
    return next((code for kind, code in _XLSX_FORMATS.items() if isinstance(value, kind)), None)


def _fits_excel(value: Any) -> bool:
    """Excel keeps 15 digits, no time zone and no year before 1900."""
    if isinstance(value, int):
        return abs(value) < 10**15
    if isinstance(value, float | decimal.Decimal):
        return math.isfinite(value)
    return (
        isinstance(value, tuple(_XLSX_FORMATS))
        and not getattr(value, "tzinfo", None)
        and getattr(value, "year", 1900) >= 1900
    )


_TEXT_WRITERS: dict[str, Callable[[TextIO, list[str], Rows], None]] = {
    ".txt": _write_lines,
    ".jsonl": _write_json_lines,
    ".json": _write_json,
    **dict.fromkeys(FASTA, _write_fasta),
    **dict.fromkeys(SMILES, _write_smiles),
}
_DELIMITERS = {".csv": ",", ".tsv": "\t"}
_SUFFIXES = (*_DELIMITERS, *_TEXT_WRITERS, ".parquet", ".xlsx")
