"""Rows to a file or to standard output, a batch at a time."""

import csv
import functools
import json
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TextIO

from hf_seqgan.errors import InputError

Batch = dict[str, list[Any]]

XLSX_MAX_ROWS = 1_048_575
XLSX_MAX_CHARACTERS = 32_767

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
# Numbers, the ranges that binning makes, and grades such as "++" can call nothing.
_HARMLESS = re.compile(r"[+-]+|=|[+-][\d.,]+([eE][+-]?\d+)?%?( to [+-]?[\d.]+)?")


def check_output(output: str | Path | None) -> None:
    """Refuse a place that `write_rows` would refuse, before any work is done for it."""
    if output is None:
        return
    path = Path(output)
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"The name of the output, {path}, must end in one of {', '.join(_WRITERS)}.")
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} already exists. Choose another name or remove it.")


def write_rows(batches: Iterable[Batch], output: str | Path | None, *, text_column: str = "text") -> None:
    """Write in the format of the extension. The file appears only when it is complete.

    Standard output gets one value a line, or CSV for several columns. Of several, a text file gets `text_column`.
    """
    if output is None:
        names, batches = _peek(batches)
        (_write_lines if len(names) == 1 else _write_csv)(sys.stdout, names, batches)
        return
    path = Path(output)
    try:
        check_output(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None
    with scratch as folder:
        names, batches = _peek(batches)
        if path.suffix.lower() == ".txt" and len(names) > 1:
            if text_column not in names:
                raise InputError(f"A text file holds one column, but there are {len(names)}. Write to a .csv file.")
            names = [text_column]
        _WRITERS[path.suffix.lower()](partial := Path(folder, path.name), names, batches)
        check_output(path)  # Another run may have taken the name meanwhile.
        partial.rename(path)


def _peek(batches: Iterable[Batch]) -> tuple[list[str], Iterator[Batch]]:
    batches = iter(batches)
    first = next(batches, {})
    return list(first), chain([first], batches)


def _rows(names: list[str], batches: Iterable[Batch]) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        yield from zip(*(batch[name] for name in names), strict=True)


def _write_lines(file: TextIO, names: list[str], batches: Iterable[Batch]) -> None:
    file.writelines(" ".join(str(value).splitlines()) + "\n" for (value,) in _rows(names, batches))


def _disarm(value: Any) -> Any:
    if isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value):
        return "'" + value
    return value


def _write_csv(file: TextIO, names: list[str], batches: Iterable[Batch], delimiter: str = ",") -> None:
    # The writer quotes only the line breaks that are in its terminator, so it keeps CRLF and the CR goes here.
    writer = csv.writer(SimpleNamespace(write=lambda line: file.write(line[:-2] + "\n")), delimiter=delimiter)
    writer.writerows(map(_disarm, row) for row in chain([names] if names else [], _rows(names, batches)))


def _write_json_lines(file: TextIO, names: list[str], batches: Iterable[Batch]) -> None:
    file.writelines(record + "\n" for record in _records(names, batches))


def _write_json(file: TextIO, names: list[str], batches: Iterable[Batch]) -> None:
    file.write("[")
    file.writelines(f"{',' if i else ''}\n{record}" for i, record in enumerate(_records(names, batches)))
    file.write("\n]\n")


def _records(names: list[str], batches: Iterable[Batch]) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    return (encode(dict(zip(names, row, strict=True))) for row in _rows(names, batches))


def _write_parquet(path: Path, names: list[str], batches: Iterable[Batch]) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    tables = (table for table in map(pa.table, batches) if len(table))
    first = next(tables, pa.schema(dict.fromkeys(names, pa.string())).empty_table())
    with pq.ParquetWriter(path, first.schema) as writer:
        for table in chain([first], tables):
            writer.write_table(table.select(names))


def _write_xlsx(path: Path, names: list[str], batches: Iterable[Batch]) -> None:
    import xlsxwriter

    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        for i, row in enumerate(chain([names], _rows(names, batches))):
            for j, value in enumerate(row):
                # `write` would take a string for a formula or a link. Both return an error code past Excel's limits.
                if (sheet.write_string if isinstance(value, str) else sheet.write)(i, j, value):
                    raise InputError(
                        f"A worksheet holds {XLSX_MAX_ROWS:,} rows, and a cell {XLSX_MAX_CHARACTERS:,} characters. "
                        "Write to a .csv file."
                    )


def _text_file(write: Callable[..., None], encoding: str = "utf-8") -> Callable[..., None]:
    def write_file(path: Path, names: list[str], batches: Iterable[Batch]) -> None:
        with path.open("w", encoding=encoding, newline="") as file:
            write(file, names, batches)

    return write_file


# Excel takes CSV for UTF-8 only after a byte-order mark.
_WRITERS: dict[str, Callable[..., None]] = {
    ".txt": _text_file(_write_lines),
    ".csv": _text_file(_write_csv, "utf-8-sig"),
    ".tsv": _text_file(functools.partial(_write_csv, delimiter="\t"), "utf-8-sig"),
    ".jsonl": _text_file(_write_json_lines),
    ".json": _text_file(_write_json),
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}
