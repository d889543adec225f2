"""The three models of a run on disk, each beside the tokenizer that it reads."""

from pathlib import Path
from typing import Any

from torch import nn
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)

from hf_seqgan.data.tokenization import with_end_token
from hf_seqgan.models.discriminator import SeqGANDiscriminator
from hf_seqgan.models.language_model import merged
from hf_seqgan.models.text_discriminator import TextDiscriminator

SUBFOLDERS = {"generator": "", "discriminator": "discriminator", "mle": "mle"}


def save_player(model: Any, tokenizer: PreTrainedTokenizerFast | None, folder: Path) -> None:
    """Write one model so that the Auto classes and `pipeline` read it. `tokenizer` is the generator's."""
    if isinstance(model, TextDiscriminator):
        model, tokenizer = model.classifier, model.tokenizer
    elif isinstance(model, SeqGANDiscriminator) and tokenizer is not None:
        tokenizer = with_end_token(tokenizer)
    merged(model).save_pretrained(folder)
    if tokenizer is not None:
        tokenizer.save_pretrained(folder)


def save_players(run: Any, tokenizer: PreTrainedTokenizerFast | None, folder: Path) -> None:
    """`run` has a `generator`, a `discriminator` and an `mle` model."""
    for name, subfolder in SUBFOLDERS.items():
        save_player(getattr(run, name), tokenizer, folder / subfolder)


def load_players(folder: Path) -> tuple[PreTrainedModel, nn.Module, PreTrainedModel, PreTrainedTokenizerFast]:
    """The generator, the discriminator, the MLE model and the tokenizer. No code in the folder is run."""
    generator, mle = (_load(AutoModelForCausalLM, folder / SUBFOLDERS[name]) for name in ("generator", "mle"))
    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    discriminator = _load(AutoModelForSequenceClassification, folder := folder / SUBFOLDERS["discriminator"])
    if not isinstance(discriminator, SeqGANDiscriminator):
        own_tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        discriminator = TextDiscriminator(discriminator, own_tokenizer, tokenizer, generator.config).eval()
    return generator, discriminator, mle, tokenizer


def _load(auto_class: Any, folder: Path) -> PreTrainedModel:
    model, found = auto_class.from_pretrained(folder, trust_remote_code=False, output_loading_info=True)
    if found["missing_keys"] or found["unexpected_keys"]:
        raise ValueError(f"the weights in {folder} do not fit its config.json")
    return model
