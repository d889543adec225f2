"""Real text, and the scores of samples against it."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from datasets import Dataset

from hf_seqgan.evaluation.bleu import BleuPool
from hf_seqgan.evaluation.copies import CopyFinder
from hf_seqgan.evaluation.labels import Judge
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.evaluation.words import split_words

Scores = dict[str, float]

MAX_REFERENCES = 5_000
MAX_TRAINING_ROWS = 10_000
JUDGE_ROWS_PER_VALUE = 30
MIN_JUDGE_ROWS = 500


class Yardstick:
    def __init__(self, train: Dataset, validation: Dataset, text_column: str, seed: int) -> None:
        self._train, self._text_column = train, text_column
        rng = np.random.default_rng(seed)
        self.training = self._shuffled(train, MAX_TRAINING_ROWS, rng)
        self.heldout = self._shuffled(validation, MAX_REFERENCES, rng)
        self._references = BleuPool(split_words(self.heldout.texts), 4)
        self.judge = None
        if self.training.labels:
            # A judge that has read the training rows favours copies of them, but one with few rows knows nothing.
            num_values = max(len(set(values)) for values in self.training.labels.values())
            enough = len(self.heldout) >= max(MIN_JUDGE_ROWS, JUDGE_ROWS_PER_VALUE * num_values)
            self.judge_splits = ("validation", "training") if enough else ("training", "validation")
            taught, self._unseen = (self.heldout, self.training) if enough else (self.training, self.heldout)
            self.judge = Judge(taught.texts, taught.labels, seed=seed)

    def score(self, samples: Rows, pool_size: int) -> Scores:
        """Quality and diversity, with the standard errors that a comparison needs."""
        return self._text_scores(samples, pool_size) | self._label_scores(samples)

    def score_real(self, count: int, pool_size: int) -> Scores:
        """Training rows stand in for samples, but the judge gets rows that it has not seen."""
        rows = self.training.take(range(count))
        unseen = self._label_scores(self._unseen.subsample(MAX_REFERENCES, 0)) if self.judge else {}
        return self._text_scores(rows, pool_size) | unseen

    def copy_rates(self, sets: Sequence[Sequence[str]]) -> list[Scores]:
        """For each set of texts, the shares that copy any training row."""
        # Being near is mutual, so the corpus can pass by in batches and only the rows that matter are indexed.
        finder = CopyFinder([text for texts in sets for text in texts])
        sources: set[str] = set()
        for batch in self._train.select_columns(self._text_column).iter(MAX_TRAINING_ROWS):
            texts = batch[self._text_column]
            sources.update(texts[row] for row in finder.find(texts)[1].nonzero()[0])
        found = map(CopyFinder([*sources, ""]).find, sets)
        return [{"copy_rate": float(exact.mean()), "near_copy_rate": float(near.mean())} for exact, near in found]

    def _text_scores(self, rows: Rows, pool_size: int) -> Scores:
        words = split_words(rows.texts)
        # Self-BLEU and repeats grow with the pool, so every pool has one size.
        pools = [words[start : start + pool_size] for start in range(0, len(words), pool_size)]
        self_bleu = np.concatenate([BleuPool(pool, 4).score_members()[4] for pool in pools])
        return {
            **_estimate("bleu_4", self._references.score(words)[4]),
            # A match raises the scores of both of its texts, which doubles the variance of their mean.
            **_estimate("self_bleu_4", self_bleu, inflation=2),
            "unique_rate": fmean(len(set(map(tuple, pool))) / len(pool) for pool in pools),
            "length_mean": fmean(map(len, words)),
        }

    def _label_scores(self, rows: Rows) -> Scores:
        if not self.judge:
            return {}
        predicted = self.judge.predict(rows.texts)
        hits = {name: np.array(values, object) == predicted[name] for name, values in rows.labels.items()}
        by_column = {f"label_accuracy_{name}": float(values.mean()) for name, values in hits.items()}
        return _estimate("label_accuracy", np.mean(list(hits.values()), axis=0)) | by_column

    def _shuffled(self, split: Dataset, limit: int, rng: np.random.Generator) -> Rows:
        columns = split[rng.permutation(len(split))[:limit].tolist()]
        return Rows(columns.pop(self._text_column), columns)


def _estimate(name: str, values: np.ndarray, inflation: float = 1) -> Scores:
    return {name: float(values.mean()), f"error_{name}": float(np.sqrt(inflation * values.var() / len(values)))}
