"""Text files: their encoding, and their lines, paragraphs or sequences when they hold no table."""

import io
import re
from collections.abc import Callable, Iterable
from itertools import islice, pairwise

import chardet
import numpy as np

FASTA = (".fasta", ".fa", ".faa", ".fna", ".fas")
SMILES = (".smi", ".smiles")
LINE_SEPARATOR = "\u2028"  # A line break that does not end a line of the file. In a cell it becomes "\n".

_FASTA = re.compile(rb"(\xef\xbb\xbf)?\s*>[^\r\n]*\s+([A-Zacgtun*-]+ *([\r\n]+|\Z))++(>|\Z)")
_FASTQ = re.compile(rb"(\xef\xbb\xbf)?@([^\r\n]*)\s+[A-Za-z.]+\s+\+\2?[\r\n]")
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
    return (data if name in _UTF8 else data.decode(name).encode()).rstrip(b"\x1a\0")  # Old marks of a file's end.


def open_text(data: bytes, newline: str | None = None) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", newline=newline)


def read_texts(data: bytes, suffix: str, unit: str, column: str) -> Iterable[str]:
    file = open_text(data)
    if suffix in FASTA or _FASTA.match(data):
        unnamed, *records = re.split(r"(?m)^>.*", re.sub(r"(?m)^;.*", "", file.read()))
        return unnamed.split() + ["".join(record.split()) for record in records]
    if _FASTQ.match(data):
        return map(str.strip, islice(file, 1, None, 4))
    if suffix in SMILES:
        return _molecules([line for line in file if line.strip() and line[0] != "#"] or [""], column)
    if unit == "line":
        return (line.removesuffix("\n") for line in file)
    return _paragraphs(file.read().strip()) if unit == "paragraph" else [file.read().strip()]


def _molecules(lines: list[str], column: str) -> list[str]:
    """The field that a header names, or else the first."""
    gap = next((mark for mark in "\t,;" if mark in lines[0]), None)
    keys, names = (re.escape(column), ".*smiles.*", "structure"), lines[0].replace('"', "").split(gap)
    places = [i for key in keys for i, name in enumerate(names) if re.fullmatch(key, name.strip(), re.IGNORECASE)]
    if places:
        lines = ["".join(line.split(gap)[places[0] :][:1]) for line in lines if line != lines[0]]
    return [re.split(r'[\s,;"]', line.lstrip('" \t'))[0] for line in lines]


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
