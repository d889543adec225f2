"""The lines of a text file."""

import io
from pathlib import Path
from typing import TextIO


def open_text(path: Path, encoding: str | None) -> TextIO:
    return io.TextIOWrapper(io.BytesIO(path.read_bytes()), encoding or "utf-8-sig")
