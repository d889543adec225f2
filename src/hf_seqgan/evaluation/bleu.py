"""BLEU as text-GAN papers use it: the mean sentence BLEU against one shared pool of references.

Each score equals NLTK's `sentence_bleu` with uniform weights and smoothing method 1. An empty sample scores 0.
"""

import numpy as np

from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.ngrams import NgramCounts, NgramIndex, Sentences, lengths_of

SMOOTHING = 0.1  # stands in for a match count of zero


def bleu(samples: Sentences, references: Sentences, max_order: int = 5) -> dict[int, float]:
    """Mean BLEU of token lists for each order from 2 to `max_order`."""
    return mean_by_order(BleuPool(references, max_order).score(samples))


def self_bleu(samples: Sentences, max_order: int = 5) -> dict[int, float]:
    """Mean BLEU of each sample against all the others. Lower is more varied; a lone sample scores 0."""
    return mean_by_order(BleuPool(samples, max_order).score_members())


def mean_by_order(scores: dict[int, np.ndarray]) -> dict[int, float]:
    return {order: float(values.mean()) for order, values in scores.items()}


class BleuPool:
    """References, counted once. Scores come one a sentence for each order from 2 up."""

    def __init__(self, references: Sentences, max_order: int = 5) -> None:
        if max_order < 2:
            raise InputError(f"max_order should be at least 2, but it is {max_order}.")
        _check(references)
        self.index = NgramIndex(references, max_order)
        self._most = [_most_times(*each) for each in zip(self.index.counts, self.index.sizes, strict=True)]

    def score(self, samples: Sentences) -> dict[int, np.ndarray]:
        """BLEU of each sample against the whole pool."""
        _check(samples)
        counts, lengths = self.index.count(samples), lengths_of(samples)
        limits = [most[found.ngram] for most, found in zip(self._most, counts, strict=True)]
        return _combine(counts, limits, lengths, _closest_lengths(lengths, self.index.lengths, own_copies=0))

    def distinct(self) -> list[float]:
        """The share of different n-grams, for each order from 1 up."""
        pairs = zip(self.index.sizes, self.index.counts, strict=True)
        return [size / max(1, int(counts.times.sum())) for size, counts in pairs]

    def score_members(self) -> dict[int, np.ndarray]:
        """BLEU of each sentence of the pool against the rest of it."""
        limits = []
        for most, found in zip(self._most, self.index.counts, strict=True):
            # Leaving a sentence out lowers an n-gram's limit only if no other sentence has it as often.
            leads = found.times == most[found.ngram]
            alone = leads & (np.bincount(found.ngram[leads], minlength=len(most))[found.ngram] == 1)
            runner_up = _most_times(found._replace(times=found.times * ~alone), len(most))
            limits.append(runner_up[found.ngram])
        lengths = self.index.lengths
        return _combine(self.index.counts, limits, lengths, _closest_lengths(lengths, lengths, own_copies=1))


def _check(sentences: Sentences) -> None:
    if not len(sentences):
        raise InputError("BLEU needs at least one sample and one reference.")
    if any(isinstance(sentence, str) for sentence in sentences):
        raise InputError("BLEU takes lists of tokens, not strings. Split the texts with split_words first.")


def _most_times(counts: NgramCounts, size: int) -> np.ndarray:
    """The most times that each n-gram stands in any one sentence."""
    most = np.zeros(size, counts.times.dtype)
    np.maximum.at(most, counts.ngram, counts.times)
    return most


def _closest_lengths(lengths: np.ndarray, pool: np.ndarray, own_copies: int) -> np.ndarray:
    """The pool's length nearest to each of `lengths`, the shorter on a tie, not counting `own_copies` equal ones."""
    ordered = np.concatenate([[-np.inf], np.sort(pool), [np.inf]])
    first = np.searchsorted(ordered, lengths)
    shorter, longer = ordered[first - 1], ordered[first + own_copies]
    return np.where(lengths - shorter <= longer - lengths, shorter, longer)


def _combine(
    counts: list[NgramCounts], limits: list[np.ndarray], lengths: np.ndarray, closest: np.ndarray
) -> dict[int, np.ndarray]:
    matches = np.stack(  # (orders, sentences)
        [
            np.bincount(found.row, np.minimum(found.times, limit), len(lengths))
            for found, limit in zip(counts, limits, strict=True)
        ]
    )
    orders = np.arange(1, len(counts) + 1)[:, None]
    precisions = np.maximum(matches, SMOOTHING) / np.maximum(lengths - orders + 1, 1)
    log_brevity = np.minimum(1 - closest / np.maximum(lengths, 1), 0)
    scores = np.exp(log_brevity + np.log(precisions).cumsum(axis=0) / orders) * (matches[0] > 0)
    return dict(enumerate(scores[1:], start=2))
