"""Flags and YAML keys, made from settings dataclasses."""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

from hf_seqgan.data.settings import CorpusSettings, ReadingSettings
from hf_seqgan.errors import InputError
from hf_seqgan.settings import Settings, declared_settings, refuse_unknown
from hf_seqgan.storage.folders import open_run, unused_folder

if TYPE_CHECKING:
    from hf_seqgan.seqgan import SeqGAN


def add_flags(parser: argparse.ArgumentParser, *classes: type[Settings], config: bool = False) -> None:
    """One flag a setting. Values stay strings: the dataclasses convert and check them."""
    if config:
        parser.add_argument("--config", metavar="FILE", help="A YAML file of settings. Flags override it.")
    seen: set[str] = set()
    for cls in classes:
        group = parser.add_argument_group((cls.__doc__ or "").partition("(")[0].partition("\n")[0].rstrip("."))
        for field, hint in declared_settings(cls):
            if field.name in seen:
                continue
            seen.add(field.name)
            parts = list(_parts(hint))
            options: dict[str, Any] = {"metavar": "N" if int in parts else "X" if float in parts else "VALUE"}
            if any(get_origin(part) in (tuple, list, dict) for part in parts):
                options |= {"nargs": "+", "action": "extend"}
            elif bool in parts:
                options |= {"nargs": "?", "const": True, "metavar": "VALUE" if str in parts else "BOOL"}
            elif choices := [str(c) for part in parts if get_origin(part) is Literal for c in get_args(part)]:
                options["metavar"] = f"{{{','.join(choices)}}}"
            default = field.default
            shown = " ".join(map(str, default)) if isinstance(default, tuple) else default
            help = field.metadata["help"] + (f" Default: {shown}." if default else "")
            flag = f"--{field.name}"
            group.add_argument(flag, default=argparse.SUPPRESS, help=help.replace("%", "%%"), **options)


def given_settings(args: argparse.Namespace, *classes: type[Settings], extra: tuple[str, ...] = ()) -> dict[str, Any]:
    """The values of the config file, then of the flags. `extra` names other arguments that the file may set."""
    names = [name for cls in classes for name in cls.names()] + list(extra)
    values = _read_yaml(args.config) if getattr(args, "config", None) else {}
    refuse_unknown(values, names)
    values |= {name: value for name, value in vars(args).items() if name in names and value not in (None, [])}
    if getattr(args, "source", "") in (None, []) and "source" not in values:
        for name, items in values.items():
            if isinstance(items, list) and items and Path(str(items[-1])).is_file():
                raise InputError(f"--{name} took {items[-1]} as one of its values. Put the file before the flags.")
    for cls in classes:
        cls.pick(values)  # Fail now, before the slow imports.
    return values


def choose_output_dir(settings: dict[str, Any], source: str) -> None:
    """Without a folder, take a new one named after the source."""
    if not settings.get("output_dir"):
        if settings.get("resume_from_checkpoint"):
            raise InputError("--resume_from_checkpoint needs the --output_dir of the run.")
        settings["output_dir"] = unused_folder(
            Path(re.sub(r"\.(gz|bz2|xz|zst)$|[*?]", "", source)).stem.strip(".") or "run"
        )


def add_run_arguments(parser: argparse.ArgumentParser, output: str) -> None:
    """Those that every command on a saved run has. `output` says what the output file gets."""
    parser.add_argument("run", help="A run's folder or Hub name.")
    parser.add_argument("--output", metavar="FILE", help=f"A new .csv, .jsonl, .parquet, .xlsx or other file {output}.")
    parser.add_argument("--set", nargs="+", action="extend", metavar="COLUMN=VALUE", help="Fix attributes.")


def given_attributes(args: argparse.Namespace) -> dict[str, str]:
    attributes: dict[str, str] = {}
    for item in args.set or ():
        name, equals, value = item.partition("=")
        if not equals or name in attributes:
            hint = "" if equals else " Put a value that has spaces in quotes."
            raise InputError(f"--set takes COLUMN=VALUE, once for each column, but got {item!r}.{hint}")
        attributes[name] = value
    return attributes


def add_reading_flags(parser: argparse.ArgumentParser, *names: str) -> None:
    for field, _ in declared_settings(CorpusSettings):
        if field.name in (*ReadingSettings.names(), *names):
            parser.add_argument(f"--{field.name}", metavar="VALUE", help=field.metadata["help"])


def given_reading(args: argparse.Namespace) -> dict[str, Any]:
    """The flags of `ReadingSettings` that were given, as keywords for whatever reads a table."""
    values = {name: value for name in ReadingSettings.names() if (value := getattr(args, name)) is not None}
    ReadingSettings(**values)  # Fail now, before the slow imports.
    return values


def run_schema(run: str) -> dict[str, Any]:
    """The run's text column, attribute columns and unit, without the slow imports."""
    schema = open_run(run, "text")[1].get("schema", {})
    text = schema.get("text_column", "text")
    attributes = [name for name in schema.get("columns", ()) if name != text]
    return {"text_column": text, "attribute_columns": attributes, "unit": schema.get("unit", "line")}


def read_table(args: argparse.Namespace, source: Any) -> Any:
    """Read a command's table before the run is loaded, so that a fault of it does not wait for the slow imports."""
    from hf_seqgan.data.files.writing import check_output
    from hf_seqgan.data.tables import read_typed

    check_output(args.output)
    reading, run = given_reading(args), run_schema(args.run)
    text = args.text_column or run["text_column"]
    return read_typed(source, text_column=text, optional_columns=run["attribute_columns"], **reading)


def load_run(args: argparse.Namespace, num_rows: int | None = None) -> "SeqGAN":
    from hf_seqgan.data.files.writing import check_output

    check_output(args.output, num_rows)  # Fail now, before the slow imports.
    from hf_seqgan.seqgan import SeqGAN

    return SeqGAN.from_pretrained(args.run, device=getattr(args, "device", None), distributed=True)


def _parts(hint: Any) -> Iterator[Any]:
    yield hint
    for part in get_args(hint):
        yield from _parts(part)


def _read_yaml(file: str) -> dict[str, Any]:
    import yaml

    try:
        values = yaml.safe_load(Path(file).read_bytes()) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(values, dict):
        raise InputError(f"{file} should hold lines of the form `name: value`.")
    return {str(name): value for name, value in values.items()}
