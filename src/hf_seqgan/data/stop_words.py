"""Removing whole words and phrases from a text, in time that does not depend on the length of the list."""

import importlib.util
from collections.abc import Iterable

import regex

from hf_seqgan.data.letters import WORD

_PIECE = regex.compile(rf"{WORD}|[\s\S]")
_PIECE_OR_CHINESE = regex.compile(rf"(\p{{Han}}+)|({_PIECE.pattern})")


class StopWords:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = {word.casefold() for word in words}
        self.prefixes = {word[: end + 1] for word in self.words for end in range(len(word))}
        chinese = bool(regex.search(r"\p{Han}", "".join(self.words)))
        self.segmented = chinese and importlib.util.find_spec("rjieba") is not None
        self.cuts_into_words = chinese and not self.segmented
        self.removed = 0

    def remove(self, text: str) -> str:
        pieces, kept, start = self._pieces(text), list[str](), 0
        while start < len(pieces):
            end, phrase = start, ""
            for i in range(start, len(pieces)):
                if (phrase := phrase + pieces[i].casefold()) not in self.prefixes:
                    break
                if phrase in self.words:
                    end = i + 1
            if end == start:
                kept.append(pieces[start])
            else:
                self.removed += 1
                if kept[-1:] == [" "]:
                    kept.pop()
            start = max(end, start + 1)
        return "".join(kept).strip()

    def _pieces(self, text: str) -> list[str]:
        if not self.segmented:
            return _PIECE.findall(text)
        import rjieba

        runs = _PIECE_OR_CHINESE.findall(text)
        return [piece for chinese, other in runs for piece in (rjieba.cut(chinese) if chinese else [other])]
