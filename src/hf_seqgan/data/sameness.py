"""When two texts are the same: in splitting, in counting copies and repeats, and in the filters of sampling."""

import hashlib
from collections.abc import Iterable

import numpy as np


def fingerprints(texts: Iterable[str]) -> np.ndarray:
    """A 64-bit hash of each text, blind to case and spacing. Saved runs hold them, so they must never change."""
    digests = (hashlib.blake2b("".join(text.casefold().split()).encode(), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(digests), dtype="<i8")
