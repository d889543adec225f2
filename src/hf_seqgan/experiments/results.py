"""An experiment's rows, kept on disk after each part so that a rerun does only what is missing."""

import dataclasses
import json
import logging
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hf_seqgan.errors import InputError
from hf_seqgan.experiments.settings import ExperimentSettings
from hf_seqgan.storage.folders import write_json

Row = dict[str, Any]
logger = logging.getLogger(__name__)


class Results:
    def __init__(self, name: str, settings: ExperimentSettings) -> None:
        self.folder = Path(settings.output_dir or Path("runs", f"{name}-quick" if settings.quick else name))
        setup = {"experiment": name} | dataclasses.asdict(settings)
        setup = json.loads(json.dumps({key: setup[key] for key in setup if key not in ("output_dir", "seeds")}))
        file = self.folder / "experiment.json"
        if file.exists():
            for key, before in json.loads(file.read_text(encoding="utf-8")).items():
                if setup.get(key) != before:
                    raise InputError(f"{self.folder} holds results with {key}={before!r}. Choose another output_dir.")
        elif self.folder.is_file() or any(self.folder.glob("*")):
            raise InputError(f"{self.folder} is not empty. Choose another output_dir.")
        self.folder.mkdir(parents=True, exist_ok=True)
        write_json(file, setup)
        saved = self.folder / "results.json"
        self.rows: list[Row] = json.loads(saved.read_text(encoding="utf-8")) if saved.exists() else []

    def part(self, compute: Callable[[], Iterable[Mapping[str, Any]]], **key: Any) -> list[Row]:
        """The rows that match `key` (such as `arm` and `seed`). `compute` makes them if they are not on disk."""
        if not self.select(**key):
            logger.info("Running %s", ", ".join(f"{name}={value}" for name, value in key.items()))
            self.rows += [key | dict(row) for row in compute()]
            write_json(scratch := self.folder / ".results.json", self.rows)
            scratch.replace(self.folder / "results.json")
        return self.select(**key)

    def select(self, **key: Any) -> list[Row]:
        return [row for row in self.rows if key.items() <= row.items()]

    def write_table(self, by: Sequence[str], columns: Sequence[str], rows: Sequence[Row] | None = None) -> str:
        """Write and return `results.md`: for each group, the mean of each column ± its standard deviation."""
        groups: dict[tuple[Any, ...], list[Row]] = {}
        for row in self.rows if rows is None else rows:
            groups.setdefault(tuple(row.get(name, "") for name in by), []).append(row)
        lines = [[*by, *columns], ["---"] * (len(by) + len(columns))]
        for key, group in groups.items():
            values = ([row[name] for row in group if row.get(name) is not None] for name in columns)
            lines.append([*map(str, key), *map(_spread, values)])
        table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
        (self.folder / "results.md").write_text(table, encoding="utf-8")
        return table


def _spread(values: Sequence[float]) -> str:
    if not values:
        return ""
    mean = statistics.fmean(values)
    digits = 0 if abs(mean) >= 100 else 1 if abs(mean) >= 20 or isinstance(values[0], int) else 3
    return f"{mean:.{digits}f}" + (f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else "")
