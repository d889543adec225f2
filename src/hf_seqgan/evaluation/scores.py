"""All scores of a set of samples, as one flat dictionary. docs/evaluation.md explains each key."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, Any

import numpy as np

from hf_seqgan.data.sameness import fingerprints
from hf_seqgan.data.settings import ReadingSettings
from hf_seqgan.data.words import has_words
from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.bleu import BleuPool
from hf_seqgan.evaluation.copies import CopyFinder
from hf_seqgan.evaluation.ngrams import lengths_of
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.evaluation.settings import EvaluationSettings
from hf_seqgan.evaluation.words import remove_padding, split_words
from hf_seqgan.settings import refuse_unknown

if TYPE_CHECKING:
    from hf_seqgan.evaluation.fluency import FluencyModel
    from hf_seqgan.evaluation.labels import Judge

Scores = dict[str, Any]

FOLDS = 5
CHECKED_ROWS = 4_000
"""Cross-validation stops at the fold that reaches this many rows."""


def evaluate_samples(
    samples: Any,
    references: Any,
    *,
    training: Any = None,
    text_column: str | None = None,
    attribute_columns: Sequence[str] = (),
    **settings: Any,
) -> Scores:
    """Score any system's samples against held-out real text.

    `samples`, `references` and `training` are each a file, a list of texts or a table. `training` adds copy rates,
    and `attribute_columns` adds label accuracy and usefulness. `settings` are the fields of `EvaluationSettings`, such
    as `tokenize` and `fluency_model`, and of `ReadingSettings`, such as `encoding`.
    """
    scorer = SampleScorer(
        references, training=training, text_column=text_column, attribute_columns=attribute_columns, **settings
    )
    return scorer.score(samples)


class SampleScorer:
    """`evaluate_samples` for many sets of samples. Work on real text is done once, when it is first needed."""

    def __init__(
        self,
        references: Any,
        *,
        training: Any = None,
        text_column: str | None = None,
        attribute_columns: Sequence[str] = (),
        **settings: Any,
    ) -> None:
        self._reading = ReadingSettings.take(settings) | {"text_column": text_column}
        refuse_unknown(settings, EvaluationSettings.names())
        self.settings = EvaluationSettings(**settings)
        self._columns = [attribute_columns] if isinstance(attribute_columns, str) else list(attribute_columns)
        self._references = self._read(references, "references")
        self._training = None if training is None else self._read(training, "training")
        self._wordless = not has_words(self._references.texts)
        if self._wordless and self.settings.tokenize == "auto":
            self.settings.tokenize = "char"
        self._pool = BleuPool(split_words(self._references.texts, self.settings.tokenize), self.settings.max_order)
        self._real_usefulness: dict[int, Scores] = {}

    def score(self, samples: Any, *, skip: Collection[str] = ()) -> Scores:
        """Every score that the inputs allow. `skip` may name `copies`, `labels`, `usefulness` and `fluency`."""
        parts = {
            "copies": (self._training, self._copy_scores),
            "labels": (self._columns, self._label_scores),
            "usefulness": (self._columns, self._usefulness_scores),
            "fluency": (self.settings.fluency_model, self._fluency_scores),
        }
        refuse_unknown(skip, parts)
        rows = self._read(samples, "samples")
        scores = self._text_scores(rows)
        for name, (possible, part) in parts.items():
            if possible and name not in skip:
                scores |= part(rows)
        return scores | {
            "num_samples": len(rows),
            "num_references": len(self._references),
            "num_training": len(self._training or ()),
            "tokenize": self.settings.tokenize,
            "pad_token": self.settings.pad_token,
            "bleu_method": "mean sentence BLEU against all references, NLTK smoothing method 1",
            "seed": self.settings.seed,
        }

    def _read(self, source: Any, role: str) -> Rows:
        columns = {"optional_columns" if role == "training" else "attribute_columns": self._columns}
        try:
            if not isinstance(rows := source, Rows):
                rows = Rows.read(source, keep_empty=role == "samples", **columns, **self._reading)
        except InputError as error:
            raise InputError(f"Cannot read the {role}. {error}") from error
        return Rows(remove_padding(rows.texts, self.settings.pad_token), rows.only(self._columns))

    def _text_scores(self, rows: Rows) -> Scores:
        words, size = split_words(rows.texts, self.settings.tokenize), self.settings.pool_size or len(rows)
        # Variety falls as a pool grows, so it is measured in pools of one size.
        parts = [slice(start, start + size) for start in range(0, max(1, len(rows) - size + 1), size)]
        pools = [BleuPool(words[part], self.settings.max_order) for part in parts]
        members, hashes = [pool.score_members() for pool in pools], fingerprints(rows.texts, self._wordless)
        lengths, real_lengths = lengths_of(words), self._pool.index.lengths
        scores: Scores = {}
        for order, values in self._pool.score(words).items():
            scores |= estimate(f"bleu_{order}", values)
            # A match raises the scores of both of its texts, which doubles the variance of their mean.
            scores |= estimate(f"self_bleu_{order}", np.concatenate([each[order] for each in members]), inflation=2)
        return scores | {
            **_named("distinct", dict(enumerate(np.mean([pool.distinct() for pool in pools], 0).tolist(), start=1))),
            "unique_rate": fmean(len(set(hashes[part])) / len(hashes[part]) for part in parts),
            "empty_rate": float(np.mean(lengths == 0)),
            **_named("length", _spread(lengths)),
            **_named("real_length", _spread(real_lengths)),
            "length_distance": _length_distance(lengths, real_lengths),
        }

    def _copy_scores(self, rows: Rows) -> Scores:
        return self.copy_rates(rows) | _named("real", self.real_copy_rates)

    def copy_rates(self, rows: Rows) -> Scores:
        exact, near = self._copy_finder.find(rows.texts)
        return {"copy_rate": float(exact.mean()), "near_copy_rate": float(near.mean())}

    @cached_property
    def _copy_finder(self) -> CopyFinder:
        assert self._training is not None
        return CopyFinder(self._training.texts, self._wordless)

    @cached_property
    def real_copy_rates(self) -> Scores:
        return self.copy_rates(self._references)

    def _label_scores(self, rows: Rows) -> Scores:
        known = {name: set(values) for name, values in self._references.labels.items()}
        terms = "character 1-4" if self._wordless else "word 1-2"
        hits = self._judge.hits(rows.texts, rows.labels)
        return {
            **estimate("label_accuracy", np.mean(list(hits.values()), axis=0)),
            **_named("label_accuracy", {name: float(values.mean()) for name, values in hits.items()}),
            **self._real_label_scores,
            "unknown_label_rate": fmean(value not in known[name] for name in known for value in rows.labels[name]),
            "judge": f"TF-IDF of {terms} grams and a linear SVM, trained on the references",
            "judge_rows": self._judge.num_rows,
        }

    def _fit(self, rows: Rows) -> "Judge":
        from hf_seqgan.evaluation.labels import Judge  # scikit-learn takes a second to import

        limit, seed = self.settings.judge_rows, self.settings.seed
        return Judge(rows.texts, rows.labels, max_rows=limit, seed=seed, by_character=self._wordless)

    @cached_property
    def _judge(self) -> "Judge":
        return self._fit(self._references)

    @cached_property
    def _other_real_rows(self) -> Rows | None:
        """The training rows, if they have labels and are not the references over again."""
        if self._training is None or len(self._training.labels) < len(self._columns):
            return None
        training, references = set(self._training.texts), set(self._references.texts)
        return None if training <= references or references <= training else self._training

    @cached_property
    def _real_label_scores(self) -> Scores:
        if self._other_real_rows:
            rows = self._other_real_rows.subsample(self.settings.judge_rows, self.settings.seed)
            accuracy, source = self._judge.accuracy(rows.texts, rows.labels), "training rows"
        elif len(self._references) > 1:
            accuracy, source = self._cross_validate(), "cross-validation"
        else:
            return {}
        return _by_column("real_label_accuracy", accuracy) | {"judge_checked_on": source}

    def _cross_validate(self) -> dict[str, float]:
        rows = self._references.subsample(self.settings.judge_rows + 1, self.settings.seed)
        folds = np.random.default_rng(self.settings.seed).permutation(len(rows)) % FOLDS
        hits = []
        for fold in np.unique(folds)[: math.ceil(CHECKED_ROWS * FOLDS / len(rows))]:
            seen, unseen = (rows.take(np.flatnonzero(mask).tolist()) for mask in (folds != fold, folds == fold))
            hits.append(self._fit(seen).hits(unseen.texts, unseen.labels))
        return {name: float(np.concatenate([each[name] for each in hits]).mean()) for name in self._columns}

    def _usefulness_scores(self, rows: Rows) -> Scores:
        scores = self._usefulness(rows)
        if self._other_real_rows:
            # As many real rows as samples, or the comparison would measure the amount of text.
            size = scores["rows_for_usefulness"]
            if size not in self._real_usefulness:
                real = self._other_real_rows.subsample(size, self.settings.seed)
                self._real_usefulness[size] = _named("real", self._usefulness(real))
            scores |= self._real_usefulness[size]
        return scores

    def _usefulness(self, rows: Rows) -> Scores:
        classifier = self._fit(rows)
        accuracy = classifier.accuracy(self._references.texts, self._references.labels)
        return _by_column("usefulness", accuracy) | {"rows_for_usefulness": classifier.num_rows}

    def _fluency_scores(self, rows: Rows) -> Scores:
        return {
            "fluency_nll": self._fluency(rows),
            "real_fluency_nll": self._real_fluency,
            "fluency_model": self.settings.fluency_model,
            "fluency_rows": min(len(rows), self.settings.fluency_rows),
            "fluency_max_tokens": self._fluency_model.max_tokens,
        }

    def _fluency(self, rows: Rows) -> float | None:
        return self._fluency_model.nll(rows.subsample(self.settings.fluency_rows, self.settings.seed).texts)

    @cached_property
    def _fluency_model(self) -> "FluencyModel":
        from hf_seqgan.evaluation.fluency import FluencyModel

        return FluencyModel(str(self.settings.fluency_model), self.settings.device)

    @cached_property
    def _real_fluency(self) -> float | None:
        return self._fluency(self._references)


def _named(prefix: str, values: dict[Any, Any]) -> Scores:
    return {f"{prefix}_{key}": value for key, value in values.items()}


def estimate(name: str, values: np.ndarray, inflation: float = 1) -> Scores:
    """The mean and its standard error."""
    return {name: float(values.mean()), f"error_{name}": float(np.sqrt(inflation * values.var() / len(values)))}


def _by_column(name: str, values: dict[str, float]) -> Scores:
    return {name: fmean(values.values())} | _named(name, values)


def _spread(lengths: np.ndarray) -> dict[str, float]:
    low, median, high = np.percentile(lengths, [5, 50, 95]).tolist()
    return {"mean": float(lengths.mean()), "std": float(lengths.std()), "p5": low, "median": median, "p95": high}


def _length_distance(lengths: np.ndarray, others: np.ndarray) -> float:
    """The earth mover's distance, which for whole numbers is the area between the two cumulative distributions."""
    size = 1 + max(lengths.max(), others.max())
    gap = np.bincount(lengths, minlength=size) / len(lengths) - np.bincount(others, minlength=size) / len(others)
    return float(np.abs(gap.cumsum()).sum())
