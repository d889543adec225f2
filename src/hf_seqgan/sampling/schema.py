"""What a run remembers of the table that it was trained on."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from hf_seqgan.data.sameness import fingerprints
from hf_seqgan.sampling.mix import AttributeMix

MIX_FILE = "attribute_mix.safetensors"
FINGERPRINT_FILE = "corpus_fingerprints.safetensors"


@dataclass
class Schema:
    columns: list[str]
    """The text and attribute columns, in the table's order."""
    text_column: str
    value_rules: dict[str, Any]
    mix: AttributeMix
    corpus_fingerprints: Tensor | None
    """Sorted. They would let anyone test whether a text was in the corpus, so they are never uploaded."""

    @classmethod
    def of(
        cls, columns: list[str], text_column: str, rules: dict[str, Any], texts: list[str], attribute_ids: Tensor
    ) -> Self:
        known = torch.from_numpy(np.unique(fingerprints(texts)))
        return cls(columns, text_column, rules, AttributeMix.of(attribute_ids), known)

    def in_corpus(self, hashes: np.ndarray) -> np.ndarray:
        assert self.corpus_fingerprints is not None
        known = self.corpus_fingerprints.numpy()
        return known[np.searchsorted(known, hashes).clip(max=len(known) - 1)] == hashes

    def checksums(self) -> dict[str, Any]:
        known = self.corpus_fingerprints
        return {
            "the columns": self.columns,
            "the texts' checksum": None if known is None else zlib.crc32(known.numpy().data),
        }

    def describe(self) -> dict[str, Any]:
        return {"columns": self.columns, "text_column": self.text_column, "value_rules": self.value_rules}

    def save_tensors(self, folder: Path, shared: bool) -> None:
        save_file({"combinations": self.mix.combinations.int(), "counts": self.mix.counts}, folder / MIX_FILE)
        if self.corpus_fingerprints is not None and not shared:
            save_file({"fingerprints": self.corpus_fingerprints}, folder / FINGERPRINT_FILE)

    @classmethod
    def load(cls, folder: Path, description: dict[str, Any]) -> Self:
        mix = load_file(folder / MIX_FILE)
        known = load_file(folder / FINGERPRINT_FILE)["fingerprints"] if (folder / FINGERPRINT_FILE).exists() else None
        combinations = mix["combinations"].to(torch.long)
        return cls(**description, mix=AttributeMix(combinations, mix["counts"]), corpus_fingerprints=known)
