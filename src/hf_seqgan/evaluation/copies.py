"""Exact and near copies of training text, in time that grows with the amount of text."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import regex

from hf_seqgan.data.sameness import fingerprints
from hf_seqgan.evaluation.ngrams import lengths_of, positions_in
from hf_seqgan.evaluation.words import LETTER, UNSPACED

MIN_WORDS = 5  # in a shorter text one word is too much of it
_CHUNK = 10_000
_WORD = regex.compile(rf"{LETTER}+|{UNSPACED}", regex.V1)


class CopyFinder:
    """A copy equals a training text but for case and spacing.

    A near copy, which includes copies, may also differ in punctuation. If both texts have `MIN_WORDS` words,
    it may have one word added, dropped or replaced as well. An empty text copies nothing.
    In `cased` texts, which have no words, case counts and each character is taken for a word.
    """

    def __init__(self, training: Sequence[str], cased: bool = False) -> None:
        self._cased, distinct = cased, list(dict.fromkeys(training))
        self._texts = np.unique(fingerprints(filter(str.strip, distinct), cased))
        self._patterns = np.concatenate([patterns for _, patterns in _hole_patterns(distinct, cased)])
        self._patterns.sort()

    def find(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Whether each text is a copy, and whether it is a near copy."""
        exact = positions_in(self._texts, fingerprints(texts, self._cased)) >= 0
        near = exact.copy()
        for rows, patterns in _hole_patterns(texts, self._cased):
            order = patterns.argsort()  # searching in order spares the cache
            near[rows[order][positions_in(self._patterns, patterns[order]) >= 0]] = True
        return exact, near


def _hole_patterns(texts: Sequence[str], cased: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Rows and 64-bit hashes of (words before, words after) for every hole of no word or one word in each text.

    Two texts are at most one edit apart exactly when they share such a pattern.
    """
    for first_row in range(0, len(texts), _CHUNK):
        words = [text if cased else _WORD.findall(text.casefold()) for text in texts[first_row : first_row + _CHUNK]]
        lengths = lengths_of(words)
        rows = np.repeat(np.arange(len(words)), lengths)
        here = np.arange(len(rows))
        end = np.cumsum(lengths)[rows]
        start = end - lengths[rows]
        hashes = np.fromiter(map(hash, chain.from_iterable(words)), np.int64, len(rows)).view(np.uint64)
        # Words before the hole are keyed by their distance from the start, and those after it from the end.
        forward, backward = _running_hash(hashes, here - start, stream=0), _running_hash(hashes, end - here, stream=1)
        editable, last = lengths[rows] >= MIN_WORDS, here + 1 == end
        for chosen, left, right in ((editable, here, here), (editable, here, here + 1), (last, end, end)):
            # A short text matches only as a whole, so it gets a pattern that no longer text has.
            patterns = forward[left] - forward[start] + backward[end] - backward[right] + ~editable
            yield first_row + rows[chosen], patterns[chosen]


def _running_hash(hashes: np.ndarray, places: np.ndarray, stream: int) -> np.ndarray:
    weights = np.random.PCG64(stream).random_raw(places.max(initial=0) + 1) | np.uint64(1)
    return np.concatenate([np.zeros(1, np.uint64), np.cumsum(hashes * weights[places])])
