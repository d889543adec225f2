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

    def write(self, folder: Path, resume: bool = False) -> None:
        with runs.writing(folder, KIND, {"schema": self.schema.describe(), **self.info}, resume) as staged:
            for name, model, tokenizer in (
                ("", self.generator, self.tokenizer),
                ("mle", self.mle, self.tokenizer),
                ("discriminator", self.discriminator, with_end_token(self.tokenizer)),
            ):
                model.save_pretrained(staged / name)
                tokenizer.save_pretrained(staged / name)
            self.schema.save_tensors(staged)

    @classmethod
    def from_pretrained(cls, source: str | Path, *, device: str | None = None, **hub_options: Any) -> Self:
        """Open a run's folder or Hub name, by default on the GPU if there is one. No code in it is run."""
        folder, config = runs.open_run(source, KIND, **hub_options)
        device = device or str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        try:
            return cls(
                _load(AutoModelForCausalLM, folder).to(device),
                _load(AutoModelForSequenceClassification, folder / "discriminator").to(device),
                _load(AutoModelForCausalLM, folder / "mle").to(device),
                AutoTokenizer.from_pretrained(folder, trust_remote_code=False),
                Schema.load(folder, config["schema"]),
                {key: config[key] for key in config.keys() - {"format_version", "kind", "checksums", "schema"}},
            )
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            raise InputError(f"{source} is damaged: {' '.join(str(error).split()):.300}") from error


def _load(auto_class: Any, folder: Path) -> PreTrainedModel:
    model, found = auto_class.from_pretrained(folder, trust_remote_code=False, output_loading_info=True)
    if found["missing_keys"] or found["unexpected_keys"]:
        raise ValueError(f"the weights in {folder} do not fit its config.json")
    return model
