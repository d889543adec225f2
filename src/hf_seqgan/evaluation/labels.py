"""An independent judge of whether a text expresses its labels."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import regex
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.rows import draw_rows
from hf_seqgan.evaluation.words import LETTER, UNSPACED

Labels = Mapping[str, Sequence[str]]

MAX_ROWS = 20_000
MAX_CELLS = 20_000_000  # in a dense table of rows or features by label values
MIN_ROWS = 4_000  # the floor under that budget, and the rows predicted at a time

# scikit-learn's words of two letters or more, and what else means much alone: a digit, an emoji, a Chinese character.
_TERM = regex.compile(rf"{LETTER}{{2,}}|[\d\p{{So}}{UNSPACED}]", regex.V1)


class Judge:
    """One linear classifier for each column of `labels`, on shared TF-IDF features of word 1-2 grams.

    The SVM is for reporting. Naive Bayes is quicker, and lets training choose a checkpoint without consulting the
    judge that will score it. From large data a seeded subsample is used, whose size is `num_rows`.
    """

    def __init__(
        self,
        texts: Sequence[str],
        labels: Labels,
        classifier: Literal["svm", "naive_bayes"] = "svm",
        *,
        max_rows: int = MAX_ROWS,
        seed: int = 0,
    ) -> None:
        if classifier not in ("svm", "naive_bayes"):
            raise InputError(f"classifier should be 'svm' or 'naive_bayes', but it is {classifier!r}.")
        texts = list(texts)
        columns = _checked(texts, labels)
        num_values = max((len(set(values)) for values in columns.values()), default=1)
        budget = max(MAX_CELLS // num_values, MIN_ROWS)
        rows = draw_rows(len(texts), min(max_rows, budget), seed)
        texts = [texts[row] for row in rows]
        self.num_rows = len(rows)
        self._vectorizer = None
        if any(map(_TERM.search, texts)):
            self._vectorizer = TfidfVectorizer(
                tokenizer=_terms, token_pattern=None, ngram_range=(1, 2), sublinear_tf=True, max_features=budget
            )
        features = self._vectorizer.fit_transform(texts) if self._vectorizer else texts
        self._models: dict[str, Any] = {}
        for name, values in columns.items():
            targets = values[rows]
            if self._vectorizer is None or len(set(targets)) == 1:
                model = DummyClassifier()
            else:
                model = LinearSVC(random_state=0) if classifier == "svm" else MultinomialNB(alpha=0.1)
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The number of unique classes")  # usual in a small sample
                self._models[name] = model.fit(features, targets)

    def predict(self, texts: Sequence[str]) -> dict[str, list[str]]:
        """The value that each text expresses, by column."""
        texts = list(texts)
        predicted: dict[str, list[str]] = {name: [] for name in self._models}
        for start in range(0, len(texts), MIN_ROWS):
            chunk = texts[start : start + MIN_ROWS]
            features = self._vectorizer.transform(chunk) if self._vectorizer else chunk
            for name, model in self._models.items():
                predicted[name] += model.predict(features).tolist()
        return predicted

    def accuracy(self, texts: Sequence[str], labels: Labels) -> dict[str, float]:
        """The share of texts in which the judge finds the given value, for each column of `labels`."""
        return {name: float(values.mean()) for name, values in self.hits(texts, labels).items()}

    def hits(self, texts: Sequence[str], labels: Labels) -> dict[str, np.ndarray]:
        columns = _checked(texts, labels)
        for name in columns.keys() - self._models.keys():
            raise InputError(f"The judge was not trained on the column {name!r}.")
        predicted = self.predict(texts)
        return {name: values == predicted[name] for name, values in columns.items()}


def _terms(text: str) -> list[str]:
    return _TERM.findall(text)


def _checked(texts: Sequence[str], labels: Labels) -> dict[str, np.ndarray]:
    if not len(texts):
        raise InputError("The judge needs at least one text.")
    for name, values in labels.items():
        if len(values) != len(texts):
            raise InputError(f"The column {name!r} has {len(values)} values for {len(texts)} texts.")
    return {name: np.array([str(value) for value in values], dtype=object) for name, values in labels.items()}
