"""Checkpoint folders that appear whole or not at all."""

import json
import os
import shutil
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from transformers.trainer_utils import sort_checkpoints

from hf_seqgan.errors import InputError

STAGING = ".staging"
MANIFEST = "manifest.json"
FORMAT_VERSION = 2


def publish(staged: Path, setup: Mapping[str, Any], keep: int | None) -> None:
    """Move a finished checkpoint out of the staging folder, then retire the oldest ones."""
    staging, run = staged.parent, staged.parent.parent
    manifest = {"format_version": FORMAT_VERSION, "setup": setup, "checksums": _checksums(staged)}
    (staged / MANIFEST).write_text(json.dumps(manifest, indent=2))
    for file in filter(Path.is_file, staged.rglob("*")):
        with file.open("r+b") as stream:
            os.fsync(stream.fileno())
    # After resuming from an earlier step, later checkpoints belong to an abandoned branch.
    for old in _checkpoints(run):
        if _step(old) >= _step(staged):
            old.rename(staging / f"old-{old.name}")
    staged.rename(run / staged.name)
    for old in _checkpoints(run)[:-keep] if keep else []:
        old.rename(staging / f"old-{old.name}")
    shutil.rmtree(staging)


def find(run: Path, requested: Any) -> Path | None:
    """The checkpoint to resume from. True asks for the last one, if there is any."""
    if requested is True:
        return next(reversed(_checkpoints(run)), None)
    return Path(requested) if requested else None


def verify(folder: Path, setup: Mapping[str, Any]) -> None:
    try:
        manifest = json.loads((folder / MANIFEST).read_text())
    except (OSError, ValueError) as error:
        raise InputError(f"{folder} is not a checkpoint: its {MANIFEST} is missing or unreadable.") from error
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} was written in a newer format. Upgrade hf-seqgan.")
    if manifest["format_version"] < FORMAT_VERSION:
        raise InputError(f"Only hf-seqgan 0.2.0 can finish {folder}. Its generator still opens with from_pretrained.")
    checksums = _checksums(folder)
    for name, checksum in manifest["checksums"].items():
        if checksums.get(name) != checksum:
            raise InputError(f"{folder} is damaged: {name} is missing or has changed.")
    require_same(folder, manifest["setup"], setup)


def require_same(folder: Path, saved: Mapping[str, Any], setup: Mapping[str, Any]) -> None:
    for name, value in json.loads(json.dumps(setup)).items():
        if (before := saved.get(name, value)) != value:
            raise InputError(f"Cannot resume {folder}: {name} was {before!r} and is now {value!r}.")


def remove_all(run: Path) -> None:
    for folder in [*_checkpoints(run), run / STAGING]:
        shutil.rmtree(folder, ignore_errors=True)


def _checkpoints(run: Path) -> list[Path]:
    return [Path(folder) for folder in sort_checkpoints(str(run), use_mtime=False)]


def _step(checkpoint: Path) -> int:
    return int(checkpoint.name.rpartition("-")[2])


def _checksums(folder: Path) -> dict[str, int]:
    return {str(f.relative_to(folder)): zlib.crc32(f.read_bytes()) for f in folder.rglob("*") if f.is_file()}
