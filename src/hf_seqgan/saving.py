"""The files of a text run: the generator and tokenizer at the root, the other two models in subfolders."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)

from hf_seqgan import runs
from hf_seqgan.data.tokenization import with_end_token
from hf_seqgan.errors import InputError
from hf_seqgan.models.discriminator import SeqGANDiscriminator
from hf_seqgan.models.language_model import merged
from hf_seqgan.models.text_discriminator import TextDiscriminator
from hf_seqgan.reporting.card import model_card
from hf_seqgan.synthesis.schema import Schema

KIND = "text"


@dataclass(repr=False)
class TextRun:
    generator: PreTrainedModel
    discriminator: PreTrainedModel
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
        with runs.writing(folder, KIND, {"schema": self.schema.describe(), **self.info}, resume) as staged:
            for name, (model, tokenizer) in {
                "": (merged(self.generator), self.tokenizer),
                "mle": (merged(self.mle), self.tokenizer),
                "discriminator": (self.discriminator.classifier, self.discriminator.tokenizer)
                if isinstance(self.discriminator, TextDiscriminator)
                else (self.discriminator, with_end_token(self.tokenizer)),
            }.items():
                model.save_pretrained(staged / name)
                tokenizer.save_pretrained(staged / name)
            self.schema.save_tensors(staged)
            card = model_card(self.info, self.attributes, self.schema.text_column, hub_name)
            (staged / "README.md").write_text(card, encoding="utf-8")

    @classmethod
    def from_pretrained(cls, source: str | Path, *, device: str | None = None, **hub_options: Any) -> Self:
        """Open a run's folder or Hub name, by default on the GPU if there is one. No code in it is run."""
        folder, config = runs.open_run(source, KIND, **hub_options)
        device = device or str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        try:
            generator, tokenizer = _load(AutoModelForCausalLM, folder), _load_tokenizer(folder)
            discriminator = _load(AutoModelForSequenceClassification, folder / "discriminator")
            if not isinstance(discriminator, SeqGANDiscriminator):
                own_tokenizer = _load_tokenizer(folder / "discriminator")
                discriminator = TextDiscriminator(discriminator, own_tokenizer, tokenizer, generator.config)
            return cls(
                generator.to(device),
                discriminator.to(device),
                _load(AutoModelForCausalLM, folder / "mle").to(device),
                tokenizer,
                Schema.load(folder, config["schema"]),
                {key: config[key] for key in config.keys() - {"format_version", "kind", "checksums", "schema"}},
            )
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            raise InputError(f"{source} is damaged: {' '.join(str(error).split()):.300}") from error


def _load_tokenizer(folder: Path) -> PreTrainedTokenizerFast:
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    tokenizer.name_or_path = ""  # Or saving it again would record this folder's path.
    return tokenizer


def _load(auto_class: Any, folder: Path) -> PreTrainedModel:
    model, found = auto_class.from_pretrained(folder, trust_remote_code=False, output_loading_info=True)
    if found["missing_keys"] or found["unexpected_keys"]:
        raise ValueError(f"the weights in {folder} do not fit its config.json")
    return model
