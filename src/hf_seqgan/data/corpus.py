"""From a source of rows to training and validation splits."""

import dataclasses
import logging
import uuid
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from hf_seqgan.data.column_types import ColumnTypes, fit_types
from hf_seqgan.data.files.finding import Files, describe, is_split_up, resolve
from hf_seqgan.data.files.headers import listed
from hf_seqgan.data.reading import as_strings, read_parts
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.splitting import hold_out, restrict_validation
from hf_seqgan.data.texts import prepare_texts, remove_duplicates
from hf_seqgan.data.values import ValueRules, convert_values, learn_value_rules, value_counts
from hf_seqgan.errors import InputError

if TYPE_CHECKING:
    from datasets import DatasetDict

logger = logging.getLogger(__name__)

RARE_ROWS = 10
LONG_DOCUMENT = 200

_VALIDATION_SPLITS = ("validation", "valid", "val", "dev")


@dataclasses.dataclass
class Corpus:
    splits: "DatasetDict"
    """`train` and `validation`, with the text and attribute columns in the order of the source."""
    text_column: str
    attribute_columns: list[str]
    summary: list[str]
    value_rules: ValueRules
    """Plain JSON for `apply_value_rules`."""
    column_types: ColumnTypes
    """Plain JSON for `restore_types`."""
    unit: str
    wholes: list[str]
    """The texts before `split_longer_than`, if it is set. A word is as rare as it is among these."""


def load_corpus(
    source: Any, *, text_column: str | None = None, attribute_columns: Sequence[str] = (), **settings: Any
) -> "DatasetDict":
    """The `train` and `validation` rows of files, a folder, a Hub name, a `Dataset`, a `DataFrame` or a list.

    `settings` are the fields of `CorpusSettings`. Each step is counted in the log.
    """
    settings |= {"text_column": text_column, "attribute_columns": attribute_columns}
    corpus = prepare_corpus(source, CorpusSettings.of(settings))
    for line in corpus.summary:
        logger.info(line)
    return corpus.splits


def prepare_corpus(source: Any, settings: CorpusSettings, known_rules: ValueRules | None = None) -> Corpus:
    """A `Corpus` is returned as it is: the command prepares one first, to fail before the slow imports.

    With the `known_rules` of an earlier run, columns and values are spelled as they were there.
    """
    if isinstance(source, Corpus):
        return source
    summary: list[str] = []
    origin, source = describe(source), resolve(source, settings.dataset_config)
    train, (text, *attributes), no_rows = _read_training(source, settings, summary)
    validation = _read_validation(source, text, attributes, settings, summary)

    wholes: list[str] = []
    if settings.split_longer_than is not None:
        unsplit = dataclasses.replace(settings, split_longer_than=None)
        for table in filter(None, [train, validation]):
            wholes += prepare_texts(table, text, unsplit, "texts", [])[text].to_pylist()
    train = prepare_texts(train, text, settings, "texts", summary)
    if not len(train):
        raise InputError(f"No text is left of {origin}. " + " ".join(summary))
    if len(train) == 1 and validation is None and len(train[text][0].as_py()) > LONG_DOCUMENT:
        raise InputError(
            f"All of {origin} is one long text, but training needs many. "
            "Set split_longer_than, for example to 200, to cut it into sentences."
        )
    if known_rules is not None:
        names = dict(zip((text, *attributes), (settings.text_column or text, *settings.attribute_columns), strict=True))
        train, no_rows, (text, *attributes) = train.rename_columns(names), no_rows.rename_columns(names), names.values()
        validation = validation and validation.rename_columns(names)
        train = convert_values(train, known_rules)
    rules = learn_value_rules(train, attributes, settings, summary, known_rules or {})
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
    types = fit_types(no_rows, train.select(attributes), rules)
    return Corpus(
        _splits(train=train, validation=validation), text, attributes, summary, rules, types, settings.unit, wholes
    )


def _read_training(source: Any, settings: CorpusSettings, summary: list[str]) -> tuple[pa.Table, list[str], pa.Table]:
    """The strings, their columns with the text first, and an empty table with the types of the source.

    Columns keep the order and spelling of the first file.
    """
    if isinstance(source, Files) and len(source) > 1:
        summary.append(f"Found {len(source):,} files: {listed([file.name for file in source], 6)}.")
    parts = list(read_parts(source, settings, (), summary.append))
    first, found = parts[0]
    names, positions = [first.column_names[i] for i in found.values()], sorted(found.values())
    table = as_strings(parts).rename_columns(names).select([first.column_names[i] for i in positions])
    summary.append(f"Read {len(table):,} rows, with the text in column {names[0]!r}.")
    return table, names, first.select(positions).schema.empty_table()


def _read_validation(
    source: Any, text: str, attributes: list[str], settings: CorpusSettings, summary: list[str]
) -> pa.Table | None:
    splits = source if is_split_up(source) and len(source) > 1 else {}
    own = next((name for name in _VALIDATION_SPLITS if name in splits), None)
    if settings.validation_file or settings.validation_share:
        own = None
    if unused := [name for name in splits if name not in ("train", own)]:
        summary.append(f"Left out the splits {listed(unused)}.")
    if not (settings.validation_file or own):
        return None
    source = settings.validation_file or splits[own]
    settings = dataclasses.replace(settings, text_column=text, attribute_columns=tuple(attributes))
    table = as_strings(read_parts(source, settings, (), summary.append))
    summary.append(f"Read {len(table):,} validation rows.")
    return table


def _splits(**tables: pa.Table) -> "DatasetDict":
    from datasets import Dataset, DatasetDict  # It takes a second to import, so every refusal comes first.

    strings = pa.schema(dict.fromkeys(tables["train"].column_names, pa.string()))
    # Without a fingerprint, `Dataset` would pickle the whole table to make one.
    return DatasetDict(
        {name: Dataset(rows.cast(strings), fingerprint=uuid.uuid4().hex) for name, rows in tables.items()}
    )
