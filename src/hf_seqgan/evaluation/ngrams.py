"""N-grams as integers, so that counting them is sorting."""

from collections.abc import Hashable, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

Sentences = Sequence[Sequence[Hashable]]


class NgramCounts(NamedTuple):
    """Parallel arrays: n-gram number `ngram` stands `times` times in sentence `row`."""

    row: np.ndarray
    ngram: np.ndarray
    times: np.ndarray


def lengths_of(sentences: Sentences) -> np.ndarray:
    return np.fromiter(map(len, sentences), np.int64, len(sentences))


class NgramIndex:
    """Numbers the n-grams of a pool of sentences. Entry `n - 1` of `counts` and `sizes` is for order `n`."""

    def __init__(self, pool: Sentences, max_order: int) -> None:
        self.max_order = max_order
        self.lengths = lengths_of(pool)
        self._vocabulary = {token: number for number, token in enumerate(dict.fromkeys(chain.from_iterable(pool)))}
        self._keys: list[np.ndarray] = []
        self.counts = self.count(pool)
        self.sizes = [len(keys) for keys in self._keys]

    def count(self, sentences: Sentences) -> list[NgramCounts]:
        """For each order, the counts of those n-grams of `sentences` that the pool has too."""
        lengths = lengths_of(sentences)
        rows = np.repeat(np.arange(len(lengths)), lengths)
        room = np.cumsum(lengths)[rows] - np.arange(len(rows))  # tokens from here to the sentence's end
        tokens = np.fromiter(map(self._vocabulary.get, chain.from_iterable(sentences), repeat(-1)), np.int64, len(rows))
        starts, ngrams = np.arange(len(rows)), np.zeros(len(rows), np.int64)
        counts = []
        for offset in range(self.max_order):
            # An n-gram is a numbered (n-1)-gram and one more token, which keeps its key within 64 bits.
            extends = (room[starts] > offset) & (tokens.take(starts + offset, mode="clip") >= 0)
            starts = starts[extends]
            ngrams = self._number(offset, ngrams[extends] * len(self._vocabulary) + tokens[starts + offset])
            starts, ngrams = starts[ngrams >= 0], ngrams[ngrams >= 0]
            size = max(1, len(self._keys[offset]))
            pairs, times = np.unique(rows[starts] * size + ngrams, return_counts=True)
            counts.append(NgramCounts(*(part.astype(np.int32) for part in (*np.divmod(pairs, size), times))))
        return counts

    def _number(self, offset: int, keys: np.ndarray) -> np.ndarray:
        """Each key's rank among the pool's keys, or -1. The first keys seen of an order are the pool's."""
        distinct, inverse = np.unique(keys, return_inverse=True)
        if offset == len(self._keys):
            self._keys.append(distinct)
            return inverse
        return positions_in(self._keys[offset], distinct)[inverse]


def positions_in(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Where each value stands in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(values), -1)
    positions = np.searchsorted(ordered, values)
    return np.where(ordered.take(positions, mode="clip") == values, positions, -1)
