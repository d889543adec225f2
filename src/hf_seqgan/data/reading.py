"""The text and attribute columns of a source, found by name."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from hf_seqgan.data.files.cells import column_strings, plain, stacked
from hf_seqgan.data.files.finding import describe
from hf_seqgan.data.files.headers import find_column, holds, listed
from hf_seqgan.data.files.sources import Note, read_tables
from hf_seqgan.data.settings import TableSettings
from hf_seqgan.data.words import words_of
from hf_seqgan.errors import InputError

logger = logging.getLogger(__name__)

Part = tuple[pa.Table, dict[str, int]]  # A file's table, and the position of each requested column, text first.
_USUAL_NAME = re.compile(
    r"(?i)(\w+[_.]|(customer|user|product|review|first|last|full|raw|input|canonical) ?)?"
    r"(te[xk]s?t[eo]?|name|word|title|headline|line|review|comment|feedback|opinion|message|sentence|utterance|content"
    r"|body|description|summary|caption|tweet|post|note|question|query|answer|prompt|response|smile|molecule|seq"
    r"|sequence|peptide|dna|meinung|kommentar|commentaire|avis|comentario|текст|отзыв|テキスト|コメント)s?(_\w+)?"
    r"|\w{0,2}(文本|内容|评语|评论|评价|句子|标题|姓名)"
)
_NO_HEADER = " If the first row is data, set header to false."


def read_rows(
    source: Any, *, optional_columns: Sequence[str] = (), keep_empty: bool = False, **settings: Any
) -> dict[str, list[str]]:
    """Lists of strings under the names in the `TableSettings`, text first. Only `keep_empty` keeps empty texts."""
    table = as_strings(read_parts(source, TableSettings.of(settings), optional_columns, logger.info))
    if not (keep_empty or len(table := table.filter(pc.not_equal(table[0], "")))):
        raise InputError(f"Column {table.column_names[0]!r} of {describe(source)} is empty, so there are no rows.")
    return table.to_pydict()


def read_attribute_rows(source: Any, columns: Sequence[str], **reading: Any) -> dict[str, list[str]]:
    """Those of the attribute `columns` that a table of requested rows holds. It needs no text column."""
    parts = []
    for origin, table in read_tables(source, columns, TableSettings.of(reading), logger.info).items():
        names = columns[: table.num_columns] if table.column_names[0] == "column_1" else table.column_names
        found = {name: find_column(names, name, origin) for name in columns if holds(names, [name])}
        for name in (name for i, name in enumerate(names) if i not in found.values()):
            if not found or get_close_matches(name.lower(), set(columns) - set(found), cutoff=0.7):
                raise InputError(f"Column {name!r} of {origin} is not among the attributes: {listed(columns)}.")
        parts.append((plain(table, found.values()), found))
    return as_strings(parts).to_pydict()


def as_strings(parts: Iterable[Part]) -> pa.Table:
    table = stacked([pa.table({name: column_strings(cells, i) for name, i in found.items()}) for cells, found in parts])
    return pa.table([column.fill_null("") for column in table.columns], table.column_names)


def read_parts(source: Any, settings: TableSettings, optional: Sequence[str], note: Note) -> Iterator[Part]:
    for table, found in find_parts(source, settings, optional, note):
        table, text = plain(table, found.values()), next(iter(found.values()))
        if re.fullmatch(r"\w*list<[^<]*", str(table[text].type)):  # Tokens or their ids.
            tokens = table[text].cast(pa.list_(pa.string()))
            table = table.set_column(text, table.column_names[text], pc.binary_join(tokens, " "))
        yield table, found


def find_parts(source: Any, settings: TableSettings, optional: Sequence[str], note: Note) -> Iterator[Part]:
    text, attributes, key = settings.text_column, settings.attribute_columns, settings.text_column
    for origin, table in read_tables(source, [text or "text", *attributes], settings, note).items():
        if not settings.header and table.column_names[0] == "column_1":
            table = _name_columns(table, text or "text", list(attributes or optional))
        names, position = table.column_names, _text_position(table, origin, settings, optional)
        found = {(key := key or ("text" if holds(names, ["text"]) else names[position])): position}
        for name in (*attributes, *(name for name in optional if holds(names, [name]) and name not in attributes)):
            if (position := find_column(names, name, origin)) in found.values():
                raise InputError(f"Column {name!r} is named twice among the text and attribute columns.")
            found[name] = position
        yield table, found


def _text_position(table: pa.Table, origin: str, settings: TableSettings, optional: Sequence[str]) -> int:
    names, text, metadata = table.column_names, settings.text_column, table.schema.metadata or {}
    if (index := int(metadata.get(b"index", 0))) and not holds(names, [text or "text"]):
        return index + _text_position(pa.table(table.columns[index:], names[index:]), origin, settings, optional)
    if names != ["text"] and (text is not None or holds(names, ["text"])):
        return find_column(names, text or "text", origin, _NO_HEADER)
    if len(names) > 1:
        others = [i for i, name in enumerate(names) if not holds([*settings.attribute_columns, *optional], [name])]
        if len(others) == 1:
            return others[0]
        raise InputError(f"Choose the text_column of {origin}. The columns are {listed(names)}.{_NO_HEADER}")
    if b"sheet" in metadata and not (settings.attribute_columns or _heads_its_column(table)):
        raise InputError(f"The header {listed(names)} of {origin} could be a text.{_NO_HEADER} Else set text_column.")
    return 0


def _heads_its_column(table: pa.Table) -> bool:
    """A lone column's first cell is a header if it is a usual name, or a few words above many longer texts."""
    name, cells = table.column_names[0], filter(None, column_strings(table[:1000], 0).to_pylist())
    own, *others = (len(list(words_of(text))) for text in (name, *cells))
    apart = name[-1:].isalnum() and own <= 4 and len(others) >= 20 and 50 * sum(n <= own for n in others) < len(others)
    return apart or bool(_USUAL_NAME.fullmatch(name))


def _name_columns(table: pa.Table, text: str, attributes: list[str]) -> pa.Table:
    """Without a header, the text is the column with the most to say, and the attributes name the others in order."""
    if text not in (names := table.column_names):
        sizes = [len("".join(set(column_strings(table[:1000], i).to_pylist()))) for i in range(len(names))]
        names[best := sizes.index(max(sizes))] = text
        if len(attributes) == len(names) - 1 and set(attributes).isdisjoint(names):
            names = [*attributes[:best], text, *attributes[best:]]
    return pa.table(table.columns, names, metadata=table.schema.metadata)
