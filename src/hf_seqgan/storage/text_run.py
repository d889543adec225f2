"""A text run as a folder: the generator, tokenizer and card at the root, the other two models in subfolders."""

import dataclasses
import json
import logging
import zlib
from pathlib import Path
from typing import Any, Self, cast

from safetensors.torch import load_file
from torch import nn
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)

from hf_seqgan.data.tokenization import with_end_token
from hf_seqgan.errors import InputError
from hf_seqgan.models.loading import (
    as_discriminator,
    as_generator,
    built,
    load_model,
    load_tokenizer,
    reading_generator_ids,
)
from hf_seqgan.models.own_discriminator import SavedWeights
from hf_seqgan.records import RunInfo
from hf_seqgan.report.card import text_card
from hf_seqgan.report.report import notebook_summary
from hf_seqgan.sampling.processes import Processes
from hf_seqgan.sampling.requests import attributes_of
from hf_seqgan.sampling.schema import Schema
from hf_seqgan.storage import hub
from hf_seqgan.storage.run import Run

SUBFOLDERS = {"generator": "", "discriminator": "discriminator", "mle": "mle"}

logger = logging.getLogger(__name__)


@dataclasses.dataclass(repr=False, eq=False)
class TextRun(Run):
    KIND = "text"

    generator: PreTrainedModel
    discriminator: nn.Module
    mle: PreTrainedModel
    """The generator before the adversarial phase."""
    tokenizer: PreTrainedTokenizerFast
    schema: Schema
    info: RunInfo
    processes: Processes = Processes()  # noqa: RUF009

    @property
    def attributes(self) -> dict[str, list[str]]:
        """The values of each attribute column."""
        return attributes_of(self.generator.config)

    @classmethod
    def from_pretrained(
        cls,
        source: str | Path,
        *,
        device: str | None = None,
        discriminator: Any = None,
        distributed: bool = False,
        **options: Any,
    ) -> Self:
        """Open a run's folder or Hub name, by default on the GPU if there is one. No code in it is run.

        A run with a discriminator of your own scores only if it is given the `discriminator` that `fit` was.
        A `distributed` run shares its rows among the processes of `accelerate launch`, which must all make each call.
        """
        processes = Processes.launched(device) if distributed else Processes()
        run = super().from_pretrained(source, device=device, **options)
        run.processes = processes
        if discriminator is not None:
            discriminator = built(discriminator, run.generator.config)
            discriminator.load_state_dict(run.discriminator.state_dict())
            run.discriminator = discriminator.to(run.generator.device).eval()
        return run

    def push_to_hub(self, repo_id: str, *, model: str | None = None, **options: Any) -> str:
        """Upload the run, or only the `model` "generator", "discriminator" or "mle" with its tokenizer.

        The repository is private unless `private=False`. The report and the corpus's hashes are never uploaded.
        """
        safety = self.info["evaluation"].get("checks", {}).get("safe", {}) if "evaluation" in self.info else {}
        if share := safety.get("raw", {}).get("words"):
            logger.warning(f"A shared model has no filters, and {share:.1%} of this one's texts hold a rare word.")
        if model is None:
            return super().push_to_hub(repo_id, **options)
        if model not in SUBFOLDERS:
            raise InputError(f"model should be one of {', '.join(SUBFOLDERS)}, but it is {model!r}.")
        return hub.push(lambda folder, _: self._save_model(model, folder), repo_id, **options)

    def data_checksums(self) -> dict[str, Any]:
        return self.schema.checksums() | super().data_checksums()

    def __repr__(self) -> str:
        return f"{type(self).__name__}(text_column={self.schema.text_column!r}, attributes={list(self.attributes)})"

    def _repr_html_(self) -> str:
        return notebook_summary(self.info, self.attributes, self.schema.text_column)

    @classmethod
    def _load(cls, folder: Path, config: dict[str, Any]) -> Self:
        generator, mle = (_load_whole(AutoModelForCausalLM, folder / name) for name in ("", "mle"))
        tokenizer, inner = load_tokenizer(folder), folder / "discriminator"
        # Format 1 recorded no checksum, but the MLE model has a copy.
        if _checksum(tokenizer) != (config.pop("vocabulary", None) or _checksum(load_tokenizer(folder / "mle"))):
            raise ValueError("its tokenizer is not the one that it was trained with")
        if (inner / "config.json").exists():
            classifier = _load_whole(AutoModelForSequenceClassification, inner)
            discriminator = reading_generator_ids(classifier, load_tokenizer(inner), tokenizer, generator.config)
        else:
            discriminator = SavedWeights(load_file(inner / "model.safetensors"))
        limit_reached = generator.config.max_sequence_length == config.get("settings", {}).get("max_length")
        schema = Schema.load(folder, {"cut": limit_reached} | config.pop("schema"))  # Format 1 does not say.
        return cls(generator, discriminator.eval(), mle, tokenizer, schema, cast(RunInfo, config))

    def _config(self, shared: bool) -> dict[str, Any]:
        return {"schema": self.schema.describe(shared), "vocabulary": _checksum(self.tokenizer), **self.info}

    def _save(self, folder: Path, hub_name: str | None) -> None:
        for name, subfolder in SUBFOLDERS.items():
            self._save_model(name, folder / subfolder)
        self.schema.save_tensors(folder, shared=hub_name is not None)
        text_card(self.info, self.attributes, self.schema.text_column, hub_name).save(folder / "README.md")

    def _save_model(self, name: str, folder: Path) -> None:
        """So that the Auto classes and `pipeline` read it."""
        if name == "discriminator":
            as_discriminator(self.discriminator, self.generator.config).save(folder, with_end_token(self.tokenizer))
        else:
            as_generator(getattr(self, name)).save(folder)
            self.tokenizer.save_pretrained(folder)


def _checksum(tokenizer: PreTrainedTokenizerFast) -> int:
    """Of the tokens and their ids, since git may change the line ends of their file."""
    return zlib.crc32(json.dumps(tokenizer.get_vocab(), sort_keys=True).encode())


def _load_whole(auto_class: Any, folder: Path) -> PreTrainedModel:
    model, found = load_model(auto_class, folder, output_loading_info=True)
    if found["missing_keys"] or found["unexpected_keys"]:
        raise ValueError(f"the weights in {folder} do not fit its config.json")
    return model
