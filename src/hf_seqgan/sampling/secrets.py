"""What no sample may repeat: a text of the corpus, a long passage of one, or a rare word. Only hashes are kept."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Any

import numpy as np
import regex

from hf_seqgan.data.letters import JOINER, UNSPACED
from hf_seqgan.data.sameness import distinct_texts, fingerprints
from hf_seqgan.data.words import has_words, sample_of, words_of
from hf_seqgan.evaluation.ngrams import lengths_of, positions_in

PASSAGE_WORDS, PASSAGE_UNSPACED, PASSAGE_SYMBOLS = 14, 20, 40
"""A passage in words, in characters of a script without spaces, and in characters of texts without words."""
MIN_PART, CODE_SLICE = 5, 8
"""A rare word of five letters counts inside another too, and so do any eight of a word with a digit."""
MAX_WORD = 24
_KINDS = ("words", "passages")
_GUARDS = {"fingerprints": "copies", "passages": "long passages", "words": "rare words"}
_CHUNK = 10_000
_JOINER = regex.compile(JOINER)
_MULTIPLIER = np.int64(6364136223846793005)

Units = list[list[str]]


@dataclass
class Secrets:
    """The defaults are those of a run in format 1, which has `fingerprints` alone. A shared run has no `hashes`."""

    cased: bool = False
    """The texts have no words, so their case counts."""
    min_rows: int = 1
    passage_length: int = 0
    hashes: dict[str, np.ndarray] = field(default_factory=dict)
    """Sorted `fingerprints`, `words` and `passages`. The last two have counts of different texts, as `words_rows`."""
    inherited_gaps: list[str] = field(default_factory=list)
    """The `gaps` of the run that this one went on from."""

    @classmethod
    def of(
        cls,
        texts: Sequence[str],
        min_rows: int,
        openings: Sequence[str] = (),
        parent: "Secrets | None" = None,
        wholes: Sequence[str] = (),
    ) -> "Secrets":
        """`openings` are what `max_length` left of cut texts, and `wholes` what `texts` were split from.

        The corpus of a `parent` run counts as a part of this one, and a lower `min_rows` does not unlock it.
        """
        known, sources = parent.hashes if parent else {}, wholes or texts
        cased = parent.cased if parent and known else not has_words(texts)
        keys, first = np.unique(fingerprints(sources, cased), return_index=True)
        parts = fingerprints(chain(openings, texts if wholes else ()), cased)
        every = np.unique(np.concatenate([keys, parts, known.get("fingerprints", keys)]))

        def counted(length: int, rows: np.ndarray) -> Secrets:
            secrets = cls(cased, min_rows, length, inherited_gaps=parent.gaps if parent else [])
            secrets.hashes = {"fingerprints": every} | secrets._counts([sources[row] for row in rows.tolist()], known)
            return secrets

        if parent and "words" in known:
            merged = counted(parent.passage_length, first[~np.isin(keys, known["fingerprints"])])
            if min_rows < parent.min_rows:
                merged.min_rows = parent.min_rows
                merged.allow_words(sources, min_rows)
            return merged
        # In long texts from a few templates, short passages meet by chance, and no sample would pass.
        usual = counted(_usual_length(texts, cased), first)
        choices = chain([usual], (counted(factor * usual.passage_length, first) for factor in (2, 4)))
        return next((secrets for secrets in choices if not secrets._is_templated(sample_of(texts))), usual)

    @property
    def gaps(self) -> list[str]:
        """What the hashes cannot tell of some corpus that the generator has learned."""
        return [gap for kind, gap in _GUARDS.items() if kind not in self.hashes or gap in self.inherited_gaps]

    def allow_words(self, texts: Sequence[str], min_rows: int) -> None:
        """Those that stand in `min_rows` of `texts` are no longer rare."""
        theirs = dataclasses.replace(self, hashes=self._counts(distinct_texts(texts, self.cased), {}))
        self.hashes["words_rows"][theirs._rows_with("words", self.hashes["words"]) >= min_rows] += self.min_rows

    def describe(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "hashes"}

    def copies(self, texts: Sequence[str]) -> np.ndarray:
        return positions_in(self.hashes["fingerprints"], fingerprints(texts, self.cased)) >= 0

    def find(self, texts: Sequence[str], own: bool = False) -> dict[str, np.ndarray]:
        """Which texts have `copies`, `passages` and `words` to refuse, as far as the hashes tell.

        The corpus's `own` texts are held against the others.
        """
        found = {}
        if "fingerprints" in self.hashes and not own:
            found["copies"] = self.copies(texts)
        if "words" in self.hashes:
            chunks = [
                (self._passage_shares(units, own) > 0, self._with_rare_words(units, own))
                for units in self._units(texts)
            ]
            found["passages"], found["words"] = np.concatenate(chunks, axis=1)
        return found

    def _is_templated(self, texts: Sequence[str]) -> bool:
        """Whether the filter would refuse most of the corpus's own texts, and so pass only the shortest samples."""
        return bool(np.median(self._passage_shares(next(self._units(texts)), own=True)) > 0)

    def _passage_shares(self, units: Units, own: bool) -> np.ndarray:
        rows, keys = _windows(units, self.passage_length)
        others = self._rows_with("passages", keys) - own
        rare = (others > 0) & (others < max(2, self.min_rows))
        return np.bincount(rows, rare, len(units)) / np.bincount(rows, minlength=len(units)).clip(min=1)

    def _with_rare_words(self, units: Units, own: bool) -> np.ndarray:
        def rare(words: list[str]) -> tuple[set[str], set[str]]:
            """Those that are rare, and those that are new."""
            others = self._rows_with("words", np.fromiter(map(_hash, words), np.int64)) - own
            return set(compress(words, (others > 0) & (others < self.min_rows))), set(compress(words, others <= 0))

        secret, new = rare([] if self.cased else list(set(chain.from_iterable(units))))
        # A generator that spells may glue a secret to something else.
        insides = {word: _insides(word) for word in new}
        hidden, _ = rare(list(set().union(*insides.values())))
        secret.update(word for word in new if not hidden.isdisjoint(insides[word]))
        return np.array([not secret.isdisjoint(text) for text in units])

    def _rows_with(self, kind: str, keys: np.ndarray) -> np.ndarray:
        places, rows = positions_in(self.hashes[kind], keys), np.zeros(len(keys), int)
        rows[places >= 0] = self.hashes[f"{kind}_rows"][places[places >= 0]]
        return rows

    def _counts(self, texts: Sequence[str], known: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        nothing, counts = np.zeros(0, np.int64), {}
        keys = {kind: [known.get(kind, nothing).repeat(known.get(f"{kind}_rows", nothing))] for kind in _KINDS}
        for units in self._units(texts):
            words = [] if self.cased else (set(chain.from_iterable(map(_with_parts, text))) for text in units)
            keys["words"].append(np.fromiter(chain.from_iterable(words), np.int64))
            keys["passages"].append(_windows(units, self.passage_length)[1])
        for kind in _KINDS:
            counts[kind], counts[f"{kind}_rows"] = np.unique(np.concatenate(keys[kind]), return_counts=True)
        return counts

    def _units(self, texts: Sequence[str]) -> Iterator[Units]:
        """The words or characters of each text, a chunk of texts at a time."""
        for start in range(0, len(texts), _CHUNK):
            chunk = texts[start : start + _CHUNK]
            yield [list("".join(text.split()) if self.cased else words_of(text.casefold())) for text in chunk]


def _usual_length(texts: Sequence[str], cased: bool) -> int:
    words = [word for text in sample_of(texts, 200) for word in words_of(text)]
    unspaced = len(regex.findall(UNSPACED, "".join(words))) * 2 > len(words)
    return PASSAGE_SYMBOLS if cased else PASSAGE_UNSPACED if unspaced else PASSAGE_WORDS


def _windows(units: Units, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The row and the hash of each different stretch of `length` units."""
    units = [text if len(text) >= length else [] for text in units]
    rows = np.arange(len(units)).repeat(lengths_of(units))
    hashes = np.fromiter(map(_hash, chain.from_iterable(units)), np.int64)
    keys = np.zeros(count := max(0, len(rows) - length + 1), np.int64)
    for offset in range(length):
        keys = keys * _MULTIPLIER + hashes[offset : offset + count]
    inside = np.flatnonzero(rows[:count] == rows[length - 1 :])
    first = inside[np.unique(keys[inside] ^ rows[inside], return_index=True)[1]]
    return rows[first], keys[first]


@functools.lru_cache(2**16)
def _with_parts(word: str) -> tuple[int, ...]:
    """The hashes of a word of the corpus, of the name before its 's, and of the stretches of a long code."""
    parts = [part for part in _JOINER.split(word) if len(part) >= MIN_PART or part.isalpha()]
    starts = range(len(word) - CODE_SLICE + 1) if regex.search(r"\d", word) else ()
    return tuple(map(_hash, {word, *parts, *(word[start : start + CODE_SLICE] for start in starts)}))


def _insides(word: str) -> set[str]:
    sizes = range(MIN_PART, MAX_WORD + 1)
    stretches = (word[start : start + size] for size in sizes for start in range(len(word) - size + 1))
    return {*filter(str.isalpha, _JOINER.split(word)), *stretches}


@functools.lru_cache(2**16)
def _hash(unit: str) -> int:
    return int(fingerprints([unit], cased=True)[0])
