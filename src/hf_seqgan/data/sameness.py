"""When two texts are the same: in splitting, in counting copies and repeats, and in the filters of sampling."""

import hashlib
from collections.abc import Iterable, Sequence

import numpy as np


def fingerprints(texts: Iterable[str], cased: bool = False) -> np.ndarray:
    """A 64-bit hash of each text, blind to spacing. Saved runs hold them, so they must never change.

    A corpus is `cased` unless it `has_words`: c1ccccc1 is benzene, and C1CCCCC1 is not.
    """
    keys = ("".join((text if cased else text.casefold()).split()).encode() for text in texts)
    return np.frombuffer(b"".join(hashlib.blake2b(key, digest_size=8).digest() for key in keys), dtype="<i8")


def distinct_texts(texts: Sequence[str], cased: bool = False) -> list[str]:
    return [texts[row] for row in np.sort(np.unique(fingerprints(texts, cased), return_index=True)[1]).tolist()]
