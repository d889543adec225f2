"""From names to the files or data sets that they stand for."""

# ruff: noqa: PTH110, PTH111, PTH207 (The methods of `Path` raise on a very long name or an unknown user.)
import glob
import os
import re
import zipfile
from collections.abc import Mapping
from os.path import exists, expanduser
from pathlib import Path
from typing import Any

from hf_seqgan.errors import InputError

_EXTENSION = re.compile(r"\.[A-Za-z]\w{0,6}$")
_DATA_FILE = re.compile(r"(?i)\S+\.(csv|tsv|jsonl?|parquet|xlsx?|txt|fasta|smi|zip|gz)")
_NOT_DATA = re.compile(r"(?i)\.|~\$|__MACOSX|(readme|licen[cs]e)(\.md|\.txt)?$|thumbs\.db$|desktop\.ini$")
_SPLIT = re.compile(r"(?<![a-z])(train|validation|valid|val|dev|test)(?![a-z])|$")


class Files(list[Any]):
    """Paths on disk or in a zip file, unlike the texts in any other list."""


def describe(source: Any) -> str:
    if isinstance(source, Files):
        return ", ".join(map(str, source[:3])) or "the folder"
    return os.fspath(source) if isinstance(source, str | os.PathLike) else f"the {type(source).__name__}"


def is_split_up(source: Any) -> bool:
    parts = source.values() if isinstance(source, Mapping) else ()
    return bool(parts) and all(isinstance(part, Files) or hasattr(part, "features") for part in parts)


def resolve(source: Any, dataset_config: str | None = None) -> Any:
    """Turn names into `Files`, or into the splits that a folder or Hub repository holds."""
    if not isinstance(source, str | os.PathLike):
        return _find(source) if type(source) in (list, tuple) and _are_paths(source) else source
    name = expanduser(source)
    on_hub = isinstance(source, str) and re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name) and not _EXTENSION.search(name)
    saved = exists(f"{name}/dataset_dict.json") or exists(f"{name}/state.json")
    card = Path(name, "README.md").read_bytes() if exists(f"{name}/README.md") else b""
    if saved or (on_hub and not exists(name)) or re.search(rb"\n(configs|dataset_info):", card):
        return _load_dataset(name, saved, dataset_config)
    # A folder has splits only if every file is named after one: train_reviews.csv may be about trains.
    files, splits = _find([name]), dict[str, Files]()
    for file in files if exists(name) else ():
        splits.setdefault(_SPLIT.findall(os.path.relpath(str(file), name).lower())[0], Files()).append(file)
    return splits if "train" in splits and "" not in splits else files


def _are_paths(items: list[Any]) -> bool:
    """Strings are texts unless each is shaped like a path, and one exists or all name data files."""
    shaped = items and all(isinstance(item, str) and re.search(rf"\w/|{_EXTENSION.pattern}", item) for item in items)
    named = shaped and (any(map(exists, items[:100])) or all(map(_DATA_FILE.fullmatch, items)))
    return named or any(isinstance(item, os.PathLike) for item in items[:100])


def _find(names: list[Any]) -> Files:
    files: dict[str, Any] = {}
    for name in map(expanduser, names):
        if not (matches := [name] if exists(name) else sorted(glob.glob(name, recursive=True))):
            hint = " If it is a text, put it in a list." if " " in name and not _EXTENSION.search(name) else ""
            raise InputError(f"No such file: {name!r:.200}.{hint}")
        files |= {str(file): file for match in matches for file in _walk(Path(match))}
    return Files(files.values())


def _walk(path: Any) -> list[Any]:
    zipped = isinstance(path, Path) and path.suffix.lower() == ".zip" and zipfile.is_zipfile(path)
    if not (zipped or path.is_dir()):
        return [path]
    items = sorted((zipfile.Path(path) if zipped else path).iterdir(), key=str)
    return [file for item in items if not _NOT_DATA.match(item.name) for file in _walk(item)]


def _load_dataset(name: str, saved: bool, config: str | None) -> Any:
    from datasets import Features, Value, load_dataset, load_from_disk

    try:
        splits = load_from_disk(name) if saved else load_dataset(name, config)
        if saved or (first := next(iter(splits.values()))).info.builder_name != "csv":
            return splits
        # The CSV builder would turn NA into an empty cell and 007 into 7.
        kinds = {key: kind if hasattr(kind, "names") else Value("string") for key, kind in first.features.items()}
        return load_dataset(name, config, features=Features(kinds), keep_default_na=False, na_values=[""])
    except Exception as error:  # The Hub client and each format's builder raise errors of their own.
        reason = " ".join(str(error).split())
        raise InputError(f"{name} is not a file, and it does not load as a data set: {reason:.300}") from error
