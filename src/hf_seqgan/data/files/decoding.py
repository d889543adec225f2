"""The lines of a text file. Bytes that could be read in several ways are an error, never a guess."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import chardet

from hf_seqgan.errors import InputError

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_EXCEL = ("gb18030", "big5", "cp932", "cp949", "cp874", "mac-roman", *(f"cp{page}" for page in range(1250, 1258)))
_CONFIDENT = 0.5


@contextlib.contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    """`encoding` is for files that are not Unicode, so that one setting serves a mix of files."""
    data = path.read_bytes()
    found = chardet.detect(data, include_encodings=_UNICODE + _EXCEL, prefer_superset=True)
    guess, confident = (found["encoding"] or "").lower(), found["confidence"] >= _CONFIDENT
    chosen = guess if confident and (guess in _UNICODE or not encoding) else encoding
    try:
        file = io.TextIOWrapper(io.BytesIO(data), chosen or "utf-8")
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}. Common ones are utf-8, gbk and cp1252.") from None
    try:
        yield file
    except UnicodeError as error:
        if not guess:
            raise InputError(f"{path} is not a text file. Check its extension.") from None
        # The decoder's last input ends where reading stopped.
        unread = len(error.object) - error.start if isinstance(error, UnicodeDecodeError) else len(data)
        position = max(0, file.buffer.tell() - unread)
        lines = (data[:position].decode(file.encoding, "replace") + " ").splitlines()
        sample = (lines[-1][-16:-1] + data[position : position + 20].decode(guess, "replace")).splitlines()[0]
        hint = f"such as {guess} if {sample!r} reads right" if guess != file.encoding else "such as cp1252 or gbk"
        raise InputError(
            f"Line {len(lines)} of {path} is not valid {file.encoding}: the file is damaged or in another encoding. "
            f"Save it as UTF-8, or set encoding, {hint}."
        ) from None
