"""An independent judge of whether a text expresses its labels."""

import re
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import regex
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC
from sklearn.utils.class_weight import compute_sample_weight

from hf_seqgan.data.words import has_words
from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.features import Features
from hf_seqgan.evaluation.ngrams import Sentences
from hf_seqgan.evaluation.rows import draw_rows
from hf_seqgan.evaluation.words import LETTER, UNSPACED

Labels = Mapping[str, Sequence[str]]

MAX_ROWS = 20_000
MAX_CELLS = 20_000_000  # in a dense table of rows or features by label values
MIN_ROWS = 4_000  # the floor under that budget, and the rows predicted at a time
ROUGH_CELLS = 1_000_000
"""With this many rows times values, a few passes of the SVM's solver give its accuracy to about 0.002."""

# scikit-learn's words of two letters or more, and what else means much alone: a digit, an emoji, a Chinese character.
_TERM = regex.compile(rf"{LETTER}{{2,}}|[\d\p{{So}}{UNSPACED}]", regex.V1)
_ASCII_TERM = re.compile(r"\w{2,}|\d")  # The same in ASCII, and three times as quick.


class Judge:
    """One linear classifier for each column of `labels`, on TF-IDF of word 1-2 grams or character 1-4 grams.

    The SVM is for reporting. Naive Bayes is quicker, and lets training choose a checkpoint without consulting the
    judge that will score it. From large data a seeded subsample is used, whose size is `num_rows`.
    A `balanced` SVM cares as much for a rare value as for a common one.
    """

    def __init__(
        self,
        texts: Sequence[str],
        labels: Labels,
        classifier: Literal["svm", "naive_bayes"] = "svm",
        *,
        max_rows: int = MAX_ROWS,
        seed: int = 0,
        by_character: bool | None = None,
        balanced: bool = False,
    ) -> None:
        if classifier not in ("svm", "naive_bayes"):
            raise InputError(f"classifier should be 'svm' or 'naive_bayes', but it is {classifier!r}.")
        texts = list(texts)
        columns = _checked(texts, labels)
        num_values = max((len(set(values)) for values in columns.values()), default=1)
        budget = max(MAX_CELLS // num_values, MIN_ROWS)
        rows = draw_rows(len(texts), min(max_rows, budget), seed)
        self.num_rows, self.by_character = len(rows), not has_words(texts) if by_character is None else by_character
        terms = self._terms([texts[row] for row in rows])
        self._features = Features(terms, 4 if self.by_character else 2, budget)
        self._models: dict[str, Any] = {}
        for name, values in columns.items():
            num_values = len(set(targets := values[rows]))
            if num_values == 1 or not any(terms):
                model = DummyClassifier()
            elif classifier == "svm":
                tolerance = min(1, len(rows) * num_values / ROUGH_CELLS)
                model = LinearSVC(tol=tolerance, dual=True, C=0.1 if balanced else 1, random_state=0)
            else:
                model = MultinomialNB(alpha=0.1)
            weights = compute_sample_weight("balanced", targets) if balanced else None
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "The number of unique classes|Liblinear")  # usual in a small sample
                self._models[name] = model.fit(self._features.of_pool, targets, weights)

    def predict(self, texts: Sequence[str]) -> dict[str, list[str]]:
        """The value that each text expresses, by column."""
        texts = list(texts)
        predicted: dict[str, list[str]] = {name: [] for name in self._models}
        for start in range(0, len(texts), MIN_ROWS):
            features = self._features.of(self._terms(texts[start : start + MIN_ROWS]))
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

    def _terms(self, texts: list[str]) -> Sentences:
        if self.by_character:
            return texts
        return [(_ASCII_TERM if text.isascii() else _TERM).findall(text.lower()) for text in texts]


def _checked(texts: Sequence[str], labels: Labels) -> dict[str, np.ndarray]:
    if not len(texts):
        raise InputError("The judge needs at least one text.")
    for name, values in labels.items():
        if len(values) != len(texts):
            raise InputError(f"The column {name!r} has {len(values)} values for {len(texts)} texts.")
    return {name: np.array([str(value) for value in values], dtype=object) for name, values in labels.items()}
