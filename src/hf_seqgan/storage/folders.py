"""The folder of a saved run: claiming, writing, and opening it."""

import contextlib
import hashlib
import itertools
import json
import logging
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from hf_seqgan.errors import InputError, TrainingError
from hf_seqgan.storage.hub import RUN_CONFIG, download

FORMAT_VERSION = 2
BEST_SO_FAR = ".best-so-far"
"""The run that an interruption leaves beside the checkpoints."""
_SAVING = ".saving-"
_MOVING = ".moving"
"""Says that the run's files in this folder come from a save that was cut short."""
_WRITTEN = (
    *(RUN_CONFIG, "README.md", "config.json", "generation_config.json", "*.safetensors", "tokenizer*.json"),
    *("report.html", "report.json", "attributes.py", "configuration.py", "generator.py", "discriminator", "mle"),
    *("chat_template.jinja", "samples.png"),
)

logger = logging.getLogger(__name__)


def unused_folder(name: str) -> Path:
    """`runs/NAME`, or the first of `runs/NAME-2`, `runs/NAME-3` and so on that holds nothing."""
    folders = (Path("runs", f"{name}-{n}" if n > 1 else name) for n in itertools.count(1))
    return next(folder for folder in folders if not folder.is_file() and not any(folder.glob("*")))


def claim(folder: Path, resume: bool = False) -> None:
    """Create the folder, or stop if a run would overwrite anything in it."""
    unfinished = any(folder.glob("checkpoint-*"))
    if unfinished and not resume:
        raise InputError(f"{folder} already holds a run. Choose another folder, or resume_from_checkpoint.")
    if not _cut_short(folder):
        for taken in itertools.chain.from_iterable(map(folder.glob, _WRITTEN)):
            raise InputError(f"{folder} already holds a run or a file named {taken.name}. Choose another folder.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"Cannot write to the folder {folder}: {error.strerror}.") from error


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other runs out of the folder. The system frees the lock of a process that dies."""
    from filelock import FileLock, Timeout

    try:
        lock = FileLock(file := folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"Another run is training in {folder}. Choose another folder.") from None
    try:
        with lock:
            yield
    finally:
        file.unlink(missing_ok=True)


@contextlib.contextmanager
def writing(folder: Path, kind: str, config: Mapping[str, Any], resume: bool, replace: bool) -> Iterator[Path]:
    """Yield a scratch folder to fill. Its files then move into `folder`, the run's config last."""
    from safetensors import SafetensorError

    if not replace:
        claim(folder, resume)
    try:
        folder.mkdir(exist_ok=True)
        with _staging(folder) as staged, without_bars():
            yield staged
            files = sorted(file for file in staged.rglob("*") if file.is_file())
            checksums = {f.relative_to(staged).as_posix(): _sha256(f) for f in files if f.suffix == ".safetensors"}
            header = {"format_version": FORMAT_VERSION, "kind": kind, "checksums": checksums}
            write_json(staged / RUN_CONFIG, header | dict(config))
            for file in files:
                if not (replace or _cut_short(folder)) and (taken := folder / file.relative_to(staged)).exists():
                    raise InputError(f"{taken} exists already. Choose another folder.")
            (folder / _MOVING).touch()
            for file in [*files, staged / RUN_CONFIG]:
                target = folder / file.relative_to(staged)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copymode(staged / RUN_CONFIG, file)  # safetensors writes files that only their owner can read.
                file.replace(target)
        tidy(folder)
    except (OSError, SafetensorError) as error:
        raise TrainingError(f"Could not save the run in {folder}: is the disk full? ({error})") from error


def add_files(folder: Path, contents: Mapping[str, str]) -> None:
    """Each file appears whole or not at all."""
    with _staging(folder) as staged:
        for name, content in contents.items():
            (staged / name).write_text(content, encoding="utf-8")
            (staged / name).replace(folder / name)


def tidy(folder: Path) -> None:
    """Remove what interruptions have left beside a finished run."""
    (folder / _MOVING).unlink(missing_ok=True)
    for staged in [*folder.glob(f"{_SAVING}*"), folder / BEST_SO_FAR]:
        shutil.rmtree(staged, ignore_errors=True)


@contextlib.contextmanager
def reading(source: str | Path, kind: str, **hub_options: Any) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Yield the local folder and what `writing` was given. A fault in loading the run's files is reported as damage."""
    from safetensors import SafetensorError

    folder, config = open_run(source, kind, **hub_options)
    try:
        with without_bars():
            yield folder, {key: config[key] for key in config if key not in ("format_version", "kind", "checksums")}
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{source} is damaged: {' '.join(str(error).split()):.300}") from error


@contextlib.contextmanager
def without_bars() -> Iterator[None]:
    """transformers draws a progress bar for each model that it saves or loads, which is dozens in a run."""
    from transformers.utils.logging import set_tqdm_hook

    previous = set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        set_tqdm_hook(previous)


def open_run(source: str | Path, kind: str | None = None, **hub_options: Any) -> tuple[Path, dict[str, Any]]:
    """The local folder and checked config of a run on disk or on the Hub."""
    folder = Path(source).expanduser()
    if not folder.exists():
        folder = download(str(source), **hub_options)
    if not (folder / RUN_CONFIG).exists() and (folder / BEST_SO_FAR / RUN_CONFIG).exists():
        logger.warning(f"{source} is unfinished, so this is its best model so far. resume_from_checkpoint finishes it.")
        folder /= BEST_SO_FAR
    try:
        config = json.loads((folder / RUN_CONFIG).read_text(encoding="utf-8"))
        version, found, checksums = int(config["format_version"]), config["kind"], dict(config["checksums"])
    except (FileNotFoundError, NotADirectoryError) as error:
        hint = " Finish it with resume_from_checkpoint." if any(folder.glob("checkpoint-*")) else ""
        hint = " Open a lone model with the Auto classes." if (folder / "config.json").exists() else hint
        raise InputError(f"{source} is not a finished run: it has no {RUN_CONFIG}.{hint}") from error
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{source} is damaged: its {RUN_CONFIG} cannot be read.") from error
    if version > FORMAT_VERSION:
        raise InputError(f"{source} has the newer format {version}; this version reads {FORMAT_VERSION}. Upgrade it.")
    if kind not in (None, found):
        raise InputError(f"{source} holds a run of the kind {found!r}, not {kind!r}.")
    for name, checksum in checksums.items():
        if not (folder / name).is_file() or _sha256(folder / name) != checksum:
            raise InputError(f"{source} is damaged: {name} is missing or has changed.")
    return folder, config


def write_json(file: Path, value: object) -> None:
    file.write_text(json.dumps(value, ensure_ascii=False, indent=2) + "\n", encoding="utf-8")


def _cut_short(folder: Path) -> bool:
    return (folder / _MOVING).exists() and not (folder / RUN_CONFIG).exists()


@contextlib.contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=folder, prefix=_SAVING) as scratch:
        yield Path(scratch)


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
