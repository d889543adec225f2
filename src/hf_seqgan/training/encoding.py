"""A corpus on its way to the trainer: as rows, as ids, and as what the run will remember of it."""

from typing import Any

import pyarrow as pa
from datasets import Dataset
from datasets.fingerprint import generate_random_fingerprint
from transformers import PreTrainedTokenizerFast

from hf_seqgan.data.corpus import Corpus
from hf_seqgan.data.sameness import distinct_texts
from hf_seqgan.data.survey import survey
from hf_seqgan.data.tokenization import decode_texts, encode_split, hide_words
from hf_seqgan.data.tokenizer_settings import TokenizerSettings
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.sampling.mix import AttributeMix
from hf_seqgan.sampling.requests import Attributes, encode_attributes
from hf_seqgan.sampling.schema import Schema
from hf_seqgan.sampling.secrets import Secrets


class Encoding:
    """What tokenizing does is added to the corpus's summary."""

    def __init__(self, corpus: Corpus, settings: TokenizerSettings) -> None:
        self.corpus, self.settings = corpus, settings
        self.train, self.validation = (
            Rows(rows[corpus.text_column][:], {name: rows[name][:] for name in corpus.attribute_columns})
            for rows in corpus.splits.values()
        )
        self.wholes = distinct_texts(corpus.wholes)
        if 0 < len(self.wholes) < settings.min_word_rows:
            self.wholes = []
            corpus.summary.append("With so few whole texts, min_word_rows counts their sentences.")
        self.survey = survey(self.train.texts, settings.min_word_rows, self.wholes)
        self.hidden = self.survey.rare_words if self.survey.can_hide else set()
        self.attributes: Attributes = {name: sorted(set(values)) for name, values in self.train.labels.items()}

    def encode(self, tokenizer: PreTrainedTokenizerFast) -> None:
        self.tokenizer = tokenizer
        self.corpus.summary.append(f"The vocabulary has {len(tokenizer):,} tokens.")
        self.ids, self._validation_ids = self._ids(self.train, "training"), self._ids(self.validation, "validation")
        self.attribute_ids = encode_attributes(self.train.labels, len(self.train), self.attributes, {})

    def for_trainer(self, extra: Rows | None = None) -> dict[str, Any]:
        """`extra` rows are learned, but are no part of the corpus."""
        ids = self.ids + encode_split(self.tokenizer, extra.texts, self.settings.max_length)[0] if extra else self.ids
        return {
            "train_dataset": self._dataset(ids, Rows.joined([self.train, extra]) if extra else self.train),
            "eval_dataset": self._dataset(self._validation_ids, self.validation),
            "processing_class": self.tokenizer,
        }

    def schema(self, parent: Secrets | None = None) -> Schema:
        corpus, end = self.corpus, self.tokenizer.eos_token_id
        openings = decode_texts(self.tokenizer, [ids for ids in self.ids if end not in (None, ids[-1])])
        texts, mix = self.train.texts + self.validation.texts, AttributeMix.of(self.attribute_ids)
        secrets = Secrets.of(texts, self.settings.min_word_rows, openings, parent, self.wholes)
        columns, types = corpus.splits["train"].column_names, corpus.column_types
        return Schema(columns, corpus.text_column, mix, secrets, corpus.value_rules, types, bool(openings), corpus.unit)

    def _ids(self, rows: Rows, name: str) -> list[list[int]]:
        texts = hide_words(self.tokenizer, rows.texts, self.hidden)
        ids, losses = encode_split(self.tokenizer, texts, self.settings.max_length, name)
        self.corpus.summary += losses
        return ids

    def _dataset(self, input_ids: list[list[int]], rows: Rows) -> Dataset:
        attribute_ids = encode_attributes(rows.labels, len(rows), self.attributes, {}, strict=False)
        columns = {"input_ids": input_ids, "attribute_ids": attribute_ids.tolist()}
        table = pa.table({name: pa.array(values, pa.list_(pa.int32())) for name, values in columns.items()})
        return Dataset(table, fingerprint=generate_random_fingerprint())
