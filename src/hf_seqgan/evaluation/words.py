"""The units that scores count. They never depend on a model's tokenizer, so that systems can be compared."""

import sys
from collections.abc import Callable, Iterable

import regex

from hf_seqgan.data.letters import UNSPACED
from hf_seqgan.errors import InputError

# Scripts that put no spaces between words are counted by character.
LETTER = rf"[\w--{UNSPACED}]"

_WORD = regex.compile(rf"{LETTER}+(?:(?:['’-]|(?<=\d)[.,:](?=\d)){LETTER}+)*|(?=\S)\X", regex.V1)
_MARK = rf"[[^\w\s'-]{UNSPACED}]"
_ATTACHED_MARK = regex.compile(rf"{_MARK}(?:(?=\S)|(?<=\S.))|--", regex.V1)


def _words_and_marks(text: str) -> list[str]:
    # Text that is already tokenised keeps its tokens, such as 's and ''.
    return _WORD.findall(text) if _ATTACHED_MARK.search(text) else text.split()


_SPLITTERS: dict[str, Callable[[str], list[str]]] = {
    "auto": _words_and_marks,
    "whitespace": str.split,
    "char": regex.compile(r"(?=\S)\X").findall,
}


def split_words(texts: Iterable[str], tokenize: str = "auto") -> list[list[str]]:
    """Split each text by one rule, keeping case.

    `auto` gives words and punctuation marks, and characters in Chinese, Japanese and Thai. `whitespace` splits at
    spaces only. `char` gives every character but spaces.
    """
    if tokenize not in _SPLITTERS:
        raise InputError(f"tokenize should be one of {', '.join(_SPLITTERS)}, but it is {tokenize!r}.")
    # Interning stores each word once, however often it occurs.
    return [list(map(sys.intern, words)) for words in map(_SPLITTERS[tokenize], texts)]


def remove_padding(texts: Iterable[str], pad_token: str) -> list[str]:
    """Drop `pad_token` wherever it is not part of a longer word."""
    if not pad_token:
        return list(texts)
    inside_word = rf"(?<={LETTER})(?={LETTER})"
    padding = regex.compile(rf"\s*(?!{inside_word}){regex.escape(pad_token)}(?!{inside_word})", regex.V1)
    return [padding.sub(" ", text).strip() if pad_token in text else text for text in texts]
