"""Whether a corpus is made of words, and which of them are too rare to be repeated."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TypeVar

import regex

from hf_seqgan.data.letters import UNSPACED, WORD

Row = TypeVar("Row")

_WORD = regex.compile(rf"{WORD}|{UNSPACED}")
_SEVERAL_WORDS = regex.compile(rf"\S\s+\S|{UNSPACED}")


def sample_of(rows: Sequence[Row], size: int = 2_000) -> Sequence[Row]:
    return rows[:: 1 + len(rows) // size]


def has_words(texts: Sequence[str]) -> bool:
    """False for names, molecules, DNA and the like, where each text is one run of symbols whose case counts."""
    sample = [text for text in sample_of(texts) if text]
    return not sample or sum(map(bool, map(_SEVERAL_WORDS.search, sample))) * 10 > len(sample)


def words_of(text: str) -> Iterable[str]:
    """Runs of letters and digits, with any joining marks inside them. In Chinese each character is a word."""
    return chain.from_iterable(map(_words_of_run, text.split()))


def count_rows(texts: Iterable[str]) -> Counter[str]:
    """For each word, the number of texts that hold it."""
    return Counter(chain.from_iterable(set(words_of(text)) for text in texts))


def replace_words(texts: Iterable[str], words: set[str], replacement: str) -> list[str]:
    """Without a `replacement`, the space before each word goes with it."""
    pattern = _WORD if replacement else regex.compile(rf" ?(?:{_WORD.pattern})")

    def replace(match: regex.Match[str]) -> str:
        return replacement if match[0].lstrip() in words else match[0]

    return [text if words.isdisjoint(words_of(text)) else pattern.sub(replace, text).strip() for text in texts]


@functools.lru_cache(2**16)
def _words_of_run(run: str) -> list[str]:
    return _WORD.findall(run)
