"""Models from a folder or the Hub, and the protocol of each. This is the one place that asks what class a model is."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)
from transformers.pytorch_utils import Conv1D

from hf_seqgan.errors import InputError, needing_extra
from hf_seqgan.models.configuration import SeqGANConfig
from hf_seqgan.models.discriminator import SeqGANDiscriminator
from hf_seqgan.models.fast.cnn import FastCNN
from hf_seqgan.models.fast.lstm import FastLSTM
from hf_seqgan.models.fast.stock_layers import fuse_activations
from hf_seqgan.models.generator import SeqGANGenerator
from hf_seqgan.models.language_model import LanguageModel
from hf_seqgan.models.own_discriminator import OwnDiscriminator
from hf_seqgan.models.protocols import Discriminator, Generator, Sequences, SharedPrefixes
from hf_seqgan.models.text_discriminator import TextDiscriminator
from hf_seqgan.models.tokens import filler_id

Scorer = Callable[[Tensor, Tensor, SharedPrefixes | None], Tensor]
"""Gives (B,) rewards for whole sequences and their attribute ids. It may ignore the shared prefixes."""


def as_generator(model: PreTrainedModel) -> Generator:
    if isinstance(model, SeqGANGenerator):
        return FastLSTM(model)
    return LanguageModel(model, "lora" if hasattr(model, "peft_config") else "pretrained")


def as_discriminator(model: nn.Module, generator_config: PreTrainedConfig) -> Discriminator:
    if not isinstance(model, SeqGANDiscriminator):
        return model if isinstance(model, Discriminator) else OwnDiscriminator(model, generator_config)
    ids = [(c.bos_token_id, c.eos_token_id, filler_id(c)) for c in (generator_config, model.config)]
    if ids[0] != ids[1]:
        raise InputError(f"Start, end and padding are {ids[0]} in the generator but {ids[1]} in the discriminator.")
    return FastCNN(model)


def as_scorer(discriminator: nn.Module | Scorer, generator_config: PreTrainedConfig) -> Scorer:
    """A discriminator's scorer is its P(real)."""
    if isinstance(discriminator, nn.Module):
        return lambda *batch: as_discriminator(discriminator, generator_config).log_odds(Sequences(*batch)).sigmoid()
    return discriminator


def built(discriminator: Any, generator_config: PreTrainedConfig) -> nn.Module:
    """A user's module, or the one that their class or function makes of the generator's config."""
    return discriminator if isinstance(discriminator, nn.Module) else discriminator(generator_config)


def reading_generator_ids(
    model: nn.Module, own_tokenizer: Any, generator_tokenizer: PreTrainedTokenizerFast, config: PreTrainedConfig
) -> nn.Module:
    """A stock classifier, which has a tokenizer of its own, wrapped so that it takes the generator's ids."""
    if isinstance(model, SeqGANDiscriminator) or not isinstance(model, PreTrainedModel):
        return model
    if own_tokenizer is None:
        raise InputError("A pretrained discriminator needs discriminator_tokenizer.")
    return TextDiscriminator(model, own_tokenizer, generator_tokenizer, config)


def load_model(model_class: Any, name: str | Path, **options: Any) -> Any:
    """No code is downloaded or run, which by default transformers does for its kernels."""
    options |= {"trust_remote_code": False, "use_kernels": False, "dtype": torch.float32}
    loaded = model_class.from_pretrained(name, **options)
    fuse_activations(loaded[0] if options.get("output_loading_info") else loaded)
    return loaded


def load_tokenizer(name: str | Path) -> PreTrainedTokenizerFast:
    try:
        return AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{name} does not load as a tokenizer: {str(error).splitlines()[0]}") from error


def load_language_model(name: str) -> PreTrainedModel:
    return _load_named(AutoModelForCausalLM, name)


def load_pretrained_generator(name: str, attributes: dict[str, list[str]], lora_rank: int) -> PreTrainedModel:
    if isinstance((model := load_language_model(name)).config, SeqGANConfig):
        raise InputError(f"{name} is a SeqGAN model. To train it further, give it to SeqGANTrainer.")
    model.config.update({"attribute_names": list(attributes), "attribute_values": list(attributes.values())})
    if not lora_rank:
        return model
    with needing_extra("lora", "peft", "lora_rank"):
        import peft
    transposed = any(isinstance(module, Conv1D) for module in model.modules())  # As in GPT-2.
    lora = peft.LoraConfig(
        r=lora_rank, lora_alpha=2 * lora_rank, target_modules="all-linear", fan_in_fan_out=transposed
    )
    return peft.get_peft_model(model, lora)


def load_pretrained_discriminator(name: str, tokenizer: PreTrainedTokenizerFast, config: PreTrainedConfig) -> nn.Module:
    model = _load_named(AutoModelForSequenceClassification, name, num_labels=2, ignore_mismatched_sizes=True)
    if isinstance(model, SeqGANDiscriminator):
        raise InputError(f"{name} is a SeqGAN model. To train it further, give it to SeqGANTrainer.")
    return TextDiscriminator(model, load_tokenizer(name), tokenizer, config)


def _load_named(auto_class: Any, name: str, **options: Any) -> PreTrainedModel:
    try:
        return load_model(auto_class, name, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"{name} does not load with {auto_class.__name__}: {str(error).splitlines()[0]}") from error
