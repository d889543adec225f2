"""Text files: their encoding, and their lines, paragraphs or sequences when they hold no table."""

import io
import re
from collections.abc import Callable, Iterable
from itertools import pairwise

import chardet
import numpy as np

FASTA = (".fasta", ".fa", ".faa", ".fna", ".fas")
SMILES = (".smi", ".smiles")
LINE_SEPARATOR = "\u2028"  # A line break that does not end a line of the file. In a cell it becomes "\n".

_UTF8 = ("ascii", "utf-8", "utf-8-sig")
_UNICODE = (*_UTF8, "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_EXCEL = ("cp1252", "gb18030", "big5", "cp932", "cp949", "cp874", *(f"cp125{i}" for i in "0134567"))


def as_utf8(data: bytes, origin: str, encoding: str | None, note: Callable[[str], None]) -> bytes:
    """`encoding` is for files that are not Unicode, so that one setting serves a mix of files."""
    old = (encoding,) if encoding else _EXCEL
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=old + _UNICODE, no_match_encoding=old[0])
    name = (found["encoding"] or "utf-8").lower()  # chardet names none for a log that is full of colour codes.
    if name not in _UNICODE and (line := next((line for line in data.splitlines() if not line.isascii()), None)):
        note(f"Read {origin} as {name}. If {line.decode(name)!r:.200} looks wrong, set encoding.")
    return data if name in _UTF8 else data.decode(name).encode()


def open_text(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig")


def read_texts(file: io.TextIOWrapper, suffix: str, unit: str) -> Iterable[str]:
    if suffix in FASTA:
        unnamed, *records = re.split(r"(?m)^>.*", re.sub(r"(?m)^;.*", "", file.read()))
        return unnamed.split() + ["".join(record.split()) for record in records]
    if suffix in SMILES:  # RDKit writes a header, and others write comments.
        return (line.split()[0] for line in file if line.strip() and not re.match(r"(?i)#|\w*smiles", line))
    if unit == "line":
        return (line.removesuffix("\n") for line in file)
    return _paragraphs(file.read().strip()) if unit == "paragraph" else [file.read().strip()]


def _paragraphs(text: str) -> list[str]:
    blocks = [block.split("\n") for block in re.split(r"\n\s*\n", text)]
    if len(blocks) == 1 and LINE_SEPARATOR in text:  # This package wrote it, one text a line.
        return blocks[0]
    # Wrapped prose fills its lines and runs on in mid-sentence. Verse, lists and dialogue keep their breaks.
    pairs = [(line.rstrip(), below.lstrip()) for lines in blocks for line, below in pairwise(lines)]
    short, long = np.percentile([len(line) for line, _ in pairs] or [0], [25, 90])
    running = sum(line[-1:].isalnum() and below[:1].islower() for line, below in pairs)
    wrapped = short >= max(32, 0.8 * long) and running * 3 > len(pairs)
    return [" ".join(map(str.strip, lines)) if wrapped else "\n".join(map(str.rstrip, lines)) for lines in blocks]
