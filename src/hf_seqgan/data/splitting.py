"""Validation rows that share no text with training, and whose attribute values all stand in training."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hf_seqgan.data.sameness import fingerprints
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.texts import codes, keep_rows
from hf_seqgan.data.words import has_words, sample_of
from hf_seqgan.errors import InputError

DEFAULT_SHARE = 0.05
DEFAULT_MAX_ROWS = 2_000


def hold_out(table: pa.Table, text: str, attributes: list[str], settings: CorpusSettings) -> tuple[pa.Table, pa.Table]:
    """Split at random. Copies of a text move together, and the last rows of a value stay in training."""
    share = settings.validation_share
    wanted = max(1, round(len(table) * share if share else min(len(table) * DEFAULT_SHARE, DEFAULT_MAX_ROWS)))
    groups = pa.array(_text_keys(table[text], table[text])).dictionary_encode().indices.to_numpy()
    sizes = np.bincount(groups)
    rows_by_group, ends = np.argsort(groups, kind="stable"), np.cumsum(sizes)
    # (rows, 1 + A): one numbering of the values of all columns. Every row has value 0, so training is never emptied.
    values = np.zeros((len(table), 1 + len(attributes)), np.int32)
    for i, column in enumerate(attributes):
        values[:, i + 1] = codes(table[column]) + values[:, i].max() + 1
    left = np.bincount(values.ravel())
    held, count = np.zeros(len(table), bool), 0
    order = np.random.default_rng(settings.seed).permutation(len(sizes))
    # Texts with more copies than are wanted come last, and only if nothing else could be taken.
    for group in order[np.argsort(np.maximum(sizes[order], wanted), kind="stable")]:
        if count >= wanted or (count and sizes[group] > wanted):
            break
        rows = rows_by_group[ends[group] - sizes[group] : ends[group]]
        taken, times = np.unique(values[rows], return_counts=True)
        if (left[taken] > times).all():
            left[taken] -= times
            held[rows] = True
            count += len(rows)
    if not count:
        need = "two different texts with the same attribute values" if attributes else "two different texts"
        raise InputError(f"No row can be held out for validation: that takes at least {need}. Add more rows.")
    return table.filter(~held), table.filter(held)


def restrict_validation(
    validation: pa.Table, train: pa.Table, text: str, attributes: list[str], summary: list[str]
) -> pa.Table:
    """Drop those of the user's own validation rows that would leak, or that the models could not read."""
    seen = np.isin(_text_keys(validation[text], train[text]), _text_keys(train[text], train[text]))
    validation = keep_rows(validation, ~seen, "validation texts that also stand in training", summary)
    for column in attributes:
        known = pc.is_in(validation[column], pc.unique(train[column]))
        validation = keep_rows(validation, known, f"validation texts whose {column!r} is not in training", summary)
    if not len(validation):
        raise InputError("No validation rows are left. " + " ".join(summary))
    return validation


def _text_keys(texts: pa.ChunkedArray, train: pa.ChunkedArray) -> np.ndarray:
    cased = not has_words(train.take(list(sample_of(range(len(train))))).to_pylist())
    return fingerprints((text for chunk in texts.chunks for text in chunk.to_pylist()), cased)
