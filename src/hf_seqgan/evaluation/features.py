"""What the linear classifiers see of a text."""

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from hf_seqgan.evaluation.ngrams import NgramCounts, NgramIndex, Sentences


class Features:
    """Sublinear TF-IDF of the commonest n-grams of a pool. It equals `TfidfVectorizer`, in a third of the time."""

    def __init__(self, pool: Sentences, max_order: int, limit: int | None = None) -> None:
        self._index = NgramIndex(pool, max_order)
        counts = self._matrix(self._index.counts, len(pool))
        self._kept = np.sort(np.argsort(-counts.sum(0), kind="stable")[:limit])
        self._weights = TfidfTransformer(sublinear_tf=True)
        self.of_pool = self._weights.fit_transform(counts[:, self._kept])

    def of(self, sentences: Sentences) -> sparse.csr_array:
        return self._weights.transform(self._matrix(self._index.count(sentences), len(sentences))[:, self._kept])

    def _matrix(self, counts: list[NgramCounts], num_rows: int) -> sparse.csr_array:
        # One column stays even if the pool has no word, since scikit-learn takes no empty matrix.
        orders = [
            sparse.csr_array((found.times, (found.row, found.ngram)), (num_rows, max(1, size)), float)
            for found, size in zip(counts, self._index.sizes, strict=True)
        ]
        return sparse.hstack(orders, "csr")
