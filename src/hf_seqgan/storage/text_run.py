"""A text run as a folder: the generator, tokenizer and card at the root, the other two models in subfolders."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from torch import nn
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.report.card import model_card
from hf_seqgan.sampling.schema import Schema
from hf_seqgan.storage import folders
from hf_seqgan.storage.weights import load_players, save_players

KIND = "text"


@dataclass(repr=False, eq=False)
class TextRun:
    generator: PreTrainedModel
    discriminator: nn.Module
    mle: PreTrainedModel
    """The generator before the adversarial phase."""
    tokenizer: PreTrainedTokenizerFast
    schema: Schema
    info: dict[str, Any]
    """The settings and results of training. It holds no text of the corpus and no path."""

    @property
    def attributes(self) -> dict[str, list[str]]:
        """The values of each attribute column."""
        return dict(zip(self.generator.config.attribute_names, self.generator.config.attribute_values, strict=True))

    def write(self, folder: Path, resume: bool = False, hub_name: str | None = None) -> None:
        with folders.writing(folder, KIND, {"schema": self.schema.describe(), **self.info}, resume) as staged:
            save_players(self, self.tokenizer, staged)
            self.schema.save_tensors(staged)
            card = model_card(self.info, self.attributes, self.schema.text_column, hub_name)
            (staged / "README.md").write_text(card, encoding="utf-8")

    @classmethod
    def from_pretrained(cls, source: str | Path, *, device: str | None = None, **hub_options: Any) -> Self:
        """Open a run's folder or Hub name, by default on the GPU if there is one. No code in it is run."""
        with folders.reading(source, KIND, **hub_options) as (folder, config):
            generator, discriminator, mle, tokenizer = load_players(folder)
            schema = Schema.load(folder, config["schema"])
        info = {key: config[key] for key in config if key not in ("format_version", "kind", "checksums", "schema")}
        device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        return cls(generator.to(device), discriminator.to(device), mle.to(device), tokenizer, schema, info)
