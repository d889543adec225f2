"""The steps that prepare texts. Each counts what it changed."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from hf_seqgan.data.files.cells import CHUNK_ROWS, STRING
from hf_seqgan.data.letters import UNSPACED
from hf_seqgan.data.reading import read_rows
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.stop_words import StopWords

_CLOSERS = "\"'”’)）」』"
_SENTENCE_END = regex.compile(
    rf"(?<=[。！？][{_CLOSERS}]{{0,3}})(?![。！？!?{_CLOSERS}])"
    rf"|(?<=[.!?…।؟][{_CLOSERS}]{{0,3}})(?<!\b(?:\p{{Lu}}|Mr|Mrs|Ms|Dr|Prof|St|No|vs|e\.g|i\.e)\.)\s"
    rf"|(?<={UNSPACED}[!?])(?={UNSPACED})|\n"
)


def prepare_texts(table: pa.Table, column: str, settings: CorpusSettings, name: str, summary: list[str]) -> pa.Table:
    """`name` is what the summary calls these texts."""
    table = keep_rows(table, pc.not_equal(table[column], ""), f"{name} that are empty", summary)
    if settings.split_longer_than is not None:
        table = _split_sentences(table, column, settings.split_longer_than, name, summary)
    if stop_words := _stop_words(settings):
        table = _remove_words(table, column, stop_words, name, summary)
        table = keep_rows(table, pc.not_equal(table[column], ""), f"{name} that held only stop words", summary)
    long_enough = pc.greater_equal(pc.utf8_length(table[column]), settings.min_characters)
    return keep_rows(table, long_enough, f"{name} under {settings.min_characters} characters", summary)


def remove_duplicates(table: pa.Table, name: str, summary: list[str]) -> pa.Table:
    first = np.zeros(table.num_rows, bool)
    first[np.unique(codes(*table.columns), return_index=True)[1]] = True
    return keep_rows(table, first, f"{name} that repeat an earlier row", summary)


def keep_rows(table: pa.Table, mask: pa.ChunkedArray | np.ndarray, dropped: str, summary: list[str]) -> pa.Table:
    if count := table.num_rows - (pc.sum(mask).as_py() or 0):
        summary.append(f"Dropped {count:,} {dropped}.")
    return table.filter(mask) if count else table


def codes(*columns: pa.ChunkedArray) -> np.ndarray:
    """A number for each distinct row, in order of first appearance. Comparing 64-bit hashes copies no text."""
    rows = zip(*(chain.from_iterable(_chunks(column)) for column in columns), strict=True)
    hashes = np.fromiter(map(hash, rows), np.int64, len(columns[0]))
    return pa.array(hashes).dictionary_encode().indices.to_numpy()


def _chunks(column: pa.ChunkedArray) -> Iterator[list[str]]:
    return (column.slice(start, CHUNK_ROWS).to_pylist() for start in range(0, len(column), CHUNK_ROWS))


def _with_texts(table: pa.Table, column: str, chunks: list[pa.Array]) -> pa.Table:
    return table.set_column(table.column_names.index(column), column, pa.chunked_array(chunks, STRING))


def _split_sentences(table: pa.Table, column: str, limit: int, name: str, summary: list[str]) -> pa.Table:
    chunks, sizes = [], list[int]()
    for texts in _chunks(table[column]):
        parts = [
            list(filter(None, map(str.strip, _SENTENCE_END.split(text)))) or [text] if len(text) > limit else [text]
            for text in texts
        ]
        sizes += map(len, parts)
        chunks.append(pa.array([sentence for part in parts for sentence in part], STRING))
    several = [size for size in sizes if size > 1]
    summary.append(f"Split {len(several):,} {name} into {sum(several):,} sentences.")
    rows = np.repeat(np.arange(len(sizes)), np.array(sizes, np.int64))
    blanked = _with_texts(table, column, [pa.nulls(len(sizes), STRING)])  # A long text is not copied for each sentence.
    return _with_texts(blanked.take(rows), column, chunks)


def _stop_words(settings: CorpusSettings) -> list[str]:
    words = [word.strip() for word in settings.stop_words if word.strip()]
    if settings.stop_words_file:
        words += next(iter(read_rows(settings.stop_words_file, encoding=settings.encoding).values()))
    return words


def _remove_words(table: pa.Table, column: str, words: list[str], name: str, summary: list[str]) -> pa.Table:
    stop_words = StopWords(words)
    chunks = [pa.array(map(stop_words.remove, texts), STRING) for texts in _chunks(table[column])]
    caveat = ", also inside Chinese words (the chinese extra spares those)" if stop_words.cuts_into_words else ""
    summary.append(f"Removed {stop_words.removed:,} stop words from the {name}{caveat}.")
    return _with_texts(table, column, chunks)
