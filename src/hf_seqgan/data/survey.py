"""Which tokens suit a corpus, judged by how much of a new text its common words would cover."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import regex

from hf_seqgan.data.letters import LETTER, UNSPACED
from hf_seqgan.data.sameness import distinct_texts
from hf_seqgan.data.words import count_rows, has_words, sample_of, words_of

COMMON_ROWS = 3
MAX_CODE_SHARE = 0.15
"""Of the letters and digits, in rare words that hold a digit. Prose has about 0.01, and a log file 0.4."""
PHRASE_WORDS = 4
MIN_PHRASES = 100
"""In fewer texts, any word is rare."""


@dataclass(frozen=True)
class Survey:
    kind: Literal["word", "char", "id"]
    reason: str
    rare_words: set[str]
    """Those that stand in fewer than `min_word_rows` different texts."""
    can_hide: bool
    """Whether the texts are still worth learning without their rare words."""


def survey(texts: Sequence[str], min_word_rows: int, wholes: Sequence[str] = ()) -> Survey:
    """`wholes` are what `texts` were split from."""
    if not has_words(texts):
        return Survey("char", "the texts have no words", set(), False)
    counts, sample = count_rows(distinct_texts(texts)), sample_of(texts)
    rare, joined = {word for word, rows in counts.items() if rows < min_word_rows}, "".join(sample)
    rare.update(word for word, rows in count_rows(distinct_texts(wholes)).items() if rows < min_word_rows)
    if all(regex.fullmatch(r"\d+( \d+)*", text) for text in texts):
        return Survey("id", "the texts are lists of numbers", rare, True)
    if len(regex.findall(UNSPACED, joined)) * 3 > len(regex.findall(LETTER, joined)):
        return Survey("char", "the script has no spaces", rare, True)
    words = [word for text in sample for word in words_of(text)]
    new, size = [word for word in words if counts[word] < COMMON_ROWS], max(1, sum(map(len, words)))
    codes, unknown = sum(len(word) for word in new if regex.search(r"\d", word)) / size, sum(map(len, new)) / size
    if codes > MAX_CODE_SHARE:
        return Survey("char", f"{codes:.0%} of the text is numbers and codes that seldom repeat", rare, False)
    if unknown > 0.5 and len(texts) >= MIN_PHRASES and len(words) <= PHRASE_WORDS * len(sample):
        return Survey("char", f"the texts are short, and {unknown:.0%} of them is rare words", rare, False)
    return Survey("word", f"common ones cover {1 - unknown:.0%} of the text", rare, True)
