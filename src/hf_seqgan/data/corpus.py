"""From a source of rows to training and validation splits."""

import dataclasses
import logging
import uuid
from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from datasets import Dataset, DatasetDict

from hf_seqgan.data.files.headers import listed
from hf_seqgan.data.files.sources import describe, is_split_up, read_table, resolve
from hf_seqgan.data.reading import locate_columns
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.splitting import hold_out, restrict_validation
from hf_seqgan.data.texts import prepare_texts, remove_duplicates
from hf_seqgan.data.values import ValueRules, convert_values, learn_value_rules, value_counts
from hf_seqgan.errors import InputError
from hf_seqgan.settings import refuse_unknown

logger = logging.getLogger(__name__)

RARE_ROWS = 10

_VALIDATION_SPLITS = ("validation", "valid", "val", "dev")


@dataclasses.dataclass
class Corpus:
    splits: DatasetDict
    """`train` and `validation`, with the text and attribute columns in the order of the source."""
    text_column: str
    attribute_columns: list[str]
    summary: list[str]
    value_rules: ValueRules
    """Plain JSON for `apply_value_rules`."""


def load_corpus(
    source: Any, *, text_column: str | None = None, attribute_columns: Sequence[str] = (), **settings: Any
) -> DatasetDict:
    """The `train` and `validation` rows of a file, Hub name, `Dataset`, `DataFrame` or list.

    `settings` are the fields of `CorpusSettings`. Each step is counted in the log.
    """
    refuse_unknown(settings, CorpusSettings.names())
    settings |= {"text_column": text_column, "attribute_columns": attribute_columns}
    corpus = prepare_corpus(source, CorpusSettings(**settings))
    for line in corpus.summary:
        logger.info(line)
    return corpus.splits


def prepare_corpus(source: Any, settings: CorpusSettings) -> Corpus:
    origin, source = describe(source), resolve(source, settings.dataset_config)
    train, text, attributes = _read(source, origin, settings.text_column, settings.attribute_columns, settings)
    summary = [f"Read {len(train):,} rows, with the text in column {text!r}."]
    validation = _read_validation(source, origin, text, attributes, settings)
    if validation is not None:
        summary.append(f"Read {len(validation):,} validation rows.")

    train = prepare_texts(train, text, settings, "texts", summary)
    if not len(train):
        raise InputError(f"No text is left of {origin}. " + " ".join(summary))
    rules = learn_value_rules(train, attributes, settings, summary)
    train = convert_values(train, rules)
    if settings.remove_duplicates:
        train = remove_duplicates(train, "texts", summary)

    if validation is None:
        train, validation = hold_out(train, text, attributes, settings)
    else:
        validation = convert_values(prepare_texts(validation, text, settings, "validation texts", summary), rules)
        if settings.remove_duplicates:
            validation = remove_duplicates(validation, "validation texts", summary)
        validation = restrict_validation(validation.select(train.column_names), train, text, attributes, summary)

    for column in attributes:
        counts = value_counts(train[column])
        summary.append(f"{column!r} has {len(counts):,} values: {listed(sorted(counts), 6)}.")
        if rare := sorted(value for value, count in counts.items() if value and count < RARE_ROWS):
            summary.append(f"Samples may miss or copy the values with under {RARE_ROWS} rows: {listed(rare, 6)}.")
    summary.append(f"Kept {len(train):,} rows for training and {len(validation):,} for validation.")
    splits = DatasetDict(train=_dataset(train), validation=_dataset(validation))
    return Corpus(splits, text, attributes, summary, rules)


def _read(
    source: Any, origin: str, text: str | None, attributes: Sequence[str], settings: CorpusSettings, **options: Any
) -> tuple[pa.Table, str, list[str]]:
    """The text and attribute columns, and their names as the source spells them."""
    wanted = [text or "text", *attributes]
    table = read_table(
        source, wanted=wanted, keep_empty=True, encoding=settings.encoding, sheet=settings.sheet, **options
    )
    positions = list(locate_columns(table, origin, text, attributes).values())
    names = [table.column_names[position] for position in positions]
    return table.select(sorted(positions)), names[0], names[1:]


def _read_validation(
    source: Any, origin: str, text: str, attributes: list[str], settings: CorpusSettings
) -> pa.Table | None:
    split = next((name for name in _VALIDATION_SPLITS if name in source), None) if is_split_up(source) else None
    if settings.validation_file:
        source = origin = settings.validation_file
        split = None
    elif split is None or settings.validation_share or len(source) == 1:
        return None
    table, own_text, own_attributes = _read(source, origin, text, attributes, settings, split=split)
    return table.select([own_text, *own_attributes]).rename_columns([text, *attributes])


def _dataset(table: pa.Table) -> Dataset:
    # Without a fingerprint, `Dataset` would pickle the whole table to make one.
    return Dataset(table.cast(pa.schema(dict.fromkeys(table.column_names, pa.string()))), fingerprint=uuid.uuid4().hex)
