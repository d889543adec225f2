"""What a run remembers of the table that it was trained on."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save_file
from torch import from_numpy

from hf_seqgan.data.column_types import ColumnTypes, restore_types
from hf_seqgan.data.reading import read_rows
from hf_seqgan.data.sameness import fingerprints
from hf_seqgan.data.values import ValueRules, apply_value_rules, without_renamings
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.sampling.mix import AttributeMix
from hf_seqgan.sampling.secrets import Secrets

MIX_FILE = "attribute_mix.safetensors"
PRIVATE_FILE = "corpus_fingerprints.safetensors"
"""Its hashes would let anyone test whether a text or a word was in the corpus, so it is never uploaded."""


@dataclass
class Schema:
    columns: list[str]
    """The text and attribute columns, in the table's order."""
    text_column: str
    mix: AttributeMix
    secrets: Secrets
    value_rules: ValueRules = field(default_factory=dict)
    column_types: ColumnTypes = field(default_factory=dict)
    cut: bool = False
    """Whether some training texts lack their end, so that the generator may not have learned to end."""
    unit: str = "line"

    @property
    def attribute_columns(self) -> list[str]:
        return [name for name in self.columns if name != self.text_column]

    def read(self, source: Any, text_column: str | None = None, **options: Any) -> Rows:
        """A table's text and whichever attribute columns it has, named and spelled as in training."""
        options |= {"text_column": text_column or self.text_column, "optional_columns": self.attribute_columns}
        (_, texts), *labels = read_rows(source, **options).items()
        return Rows(texts, {name: apply_value_rules(self.value_rules, name, values) for name, values in labels})

    def typed_values(self, names: Sequence[str], values: Sequence[Sequence[str]]) -> list[list[Any]]:
        """The `values` of each column as samples have them, except that a range keeps its name."""
        types = {name: kind for name, kind in self.column_types.items() if "ranges" not in self.value_rules[name]}
        tables = (
            restore_types(dict([column]), types, {}, np.random.default_rng(0))
            for column in zip(names, values, strict=True)
        )
        return [table[0].to_pylist() for table in tables]

    def checksums(self, texts: Sequence[str] | None = None) -> dict[str, Any]:
        """Those by which resuming knows a run in format 1 again, of its own corpus or of `texts`."""
        keys = self.secrets.hashes.get("fingerprints") if texts is None else np.unique(fingerprints(texts))
        return {"the columns": self.columns, "the texts' checksum": None if keys is None else zlib.crc32(keys.data)}

    def describe(self, shared: bool) -> dict[str, Any]:
        rules = without_renamings(self.value_rules) if shared else self.value_rules
        fields = {name: value for name, value in vars(self).items() if name != "mix"}
        return fields | {"secrets": self.secrets.describe(), "value_rules": rules}

    def save_tensors(self, folder: Path, shared: bool) -> None:
        combinations, counts = self.mix.combinations.int().contiguous().numpy(), self.mix.counts.numpy()
        save_file({"combinations": combinations, "counts": counts}, folder / MIX_FILE)
        if self.secrets.hashes and not shared:
            save_file(self.secrets.hashes, folder / PRIVATE_FILE)

    @classmethod
    def load(cls, folder: Path, description: dict[str, Any]) -> Self:
        mix = {name: from_numpy(values).long() for name, values in load_file(folder / MIX_FILE).items()}
        hashes = load_file(folder / PRIVATE_FILE) if (folder / PRIVATE_FILE).exists() else {}
        secrets = Secrets(**description.pop("secrets", {}), hashes=hashes)
        return cls(**description, mix=AttributeMix(**mix), secrets=secrets)
