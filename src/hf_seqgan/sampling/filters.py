"""Why a drawn text is refused."""

from collections.abc import Sequence

import numpy as np
import regex

from hf_seqgan.data.letters import JOINER, SPACED_LETTER
from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.ngrams import lengths_of
from hf_seqgan.evaluation.words import split_words
from hf_seqgan.sampling.schema import Schema
from hf_seqgan.sampling.settings import SampleSettings

_FEW_WORDS = "A tiny corpus has few words that stand in min_word_rows texts: add rows, or train with min_word_rows=1."
_RECITES = "Add rows, raise the temperature, or allow them with novel=False."
FAULTS = {
    "empty": ("were empty", _FEW_WORDS),
    "min_length": ("were shorter than min_length", "Lower min_length."),
    "max_length": ("were longer than max_length", "Raise max_length."),
    "include": ("lacked a word of include", "Ask for fewer or commoner words."),
    "exclude": ("held a word of exclude", "Exclude less."),
    "unfinished": ("did not end within the length of the longest training text", f"Train longer. {_FEW_WORDS}"),
    "copies": ("were copies of the corpus", _RECITES),
    "passages": ("held a long passage of the corpus", _RECITES),
    "words": ("held a word that stands in fewer than min_word_rows texts", "Train with min_word_rows=1 to allow them."),
    "unique": ("repeated an earlier sample", "A higher temperature gives more varied text."),
}
"""What the refused texts did, and the remedy."""
CONSTRAINTS = ("min_length", "max_length", "include", "exclude")

_EDGE = rf"(?!(?<={SPACED_LETTER}){SPACED_LETTER})"
_START = rf"(?!(?<={SPACED_LETTER}{JOINER}?){SPACED_LETTER})"
_END = rf"(?!(?<={SPACED_LETTER}){JOINER}?{SPACED_LETTER})"


class Filters:
    def __init__(self, schema: Schema, settings: SampleSettings) -> None:
        self.settings, self.secrets = settings, schema.secrets
        if settings.novel and "copies" in self.secrets.gaps:
            raise InputError("novel needs the corpus's fingerprints, which stay with the run's owner.")
        novel = not settings.raw if settings.novel is None else settings.novel
        self.guarded = ["copies", "passages"] * novel + ["words"] * (not settings.raw)
        self.whole = not (settings.raw or schema.cut)
        # Both err on the safe side: "Sorry's" is excluded with "sorry", and does not include it.
        edge, start, end, case = ("", "", "", "") if self.secrets.cased else (_EDGE, _START, _END, "(?i)")
        self.wanted = [regex.compile(start + regex.escape(phrase) + end) for phrase in settings.include]
        self.unwanted = regex.compile(rf"{case}{edge}\L<phrases>{edge}", phrases=settings.exclude)
        for phrase in filter(self.unwanted.search, (*settings.include, settings.prompt) if settings.exclude else ()):
            raise InputError(f"{phrase!r} is asked for, but exclude forbids it.")

    def faults(self, texts: Sequence[str], ended: np.ndarray) -> list[str]:
        """For each text the first of the `FAULTS` that it has, or "". Only `unique` is left to the caller."""
        settings, found = self.settings, {"empty": np.array([not text for text in texts])}
        if settings.min_length or settings.max_length:
            lengths = lengths_of(split_words(texts, "char" if self.secrets.cased else "auto"))
            found["min_length"] = lengths < (settings.min_length or 0)
            found["max_length"] = lengths > (settings.max_length or np.inf)
        if settings.include:
            found["include"] = np.logical_not(self.included(texts).all(0))
        if settings.exclude:
            found["exclude"] = np.array([bool(self.unwanted.search(text)) for text in texts])
        found["unfinished"] = ~ended & self.whole
        if self.guarded:
            found |= {kind: rows for kind, rows in self.secrets.find(texts).items() if kind in self.guarded}
        names = [name for name in FAULTS if name in found]
        return np.select([found[name] for name in names], names, "").tolist()

    def included(self, texts: Sequence[str]) -> np.ndarray:
        """(phrases, texts)."""
        return np.array([[bool(pattern.search(text)) for text in texts] for pattern in self.wanted])
