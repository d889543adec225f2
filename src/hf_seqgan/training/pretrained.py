"""Players from the Hub or a folder."""

from typing import Any

import torch
from transformers import (
    AutoModelForCausalLM,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerFast,
)
from transformers.pytorch_utils import Conv1D

from hf_seqgan.errors import InputError
from hf_seqgan.models.configuration import SeqGANConfig
from hf_seqgan.models.language_model import adapt_language_model, adapt_tokenizer
from hf_seqgan.models.text_discriminator import TextDiscriminator


def load_tokenizer(name: str) -> PreTrainedTokenizerFast:
    tokenizer = _load(AutoTokenizer, name)
    adapt_tokenizer(tokenizer)
    return tokenizer


def load_generator(
    name: str, tokenizer: PreTrainedTokenizerFast, attributes: dict[str, list[str]], max_length: int, lora_rank: int
) -> PreTrainedModel:
    model = _load(AutoModelForCausalLM, name, dtype=torch.float32)
    adapt_language_model(model, tokenizer, attributes, max_length)
    if not lora_rank:
        return model
    try:
        import peft
    except ImportError:
        raise InputError("lora_rank needs PEFT: pip install peft") from None
    transposed = any(isinstance(module, Conv1D) for module in model.modules())  # As in GPT-2.
    lora = peft.LoraConfig(
        r=lora_rank, lora_alpha=2 * lora_rank, target_modules="all-linear", fan_in_fan_out=transposed
    )
    return peft.get_peft_model(model, lora)


def load_discriminator(name: str, tokenizer: PreTrainedTokenizerFast, config: PreTrainedConfig) -> TextDiscriminator:
    options = {"num_labels": 2, "ignore_mismatched_sizes": True, "dtype": torch.float32}
    classifier = _load(AutoModelForSequenceClassification, name, **options)
    return TextDiscriminator(classifier, _load(AutoTokenizer, name), tokenizer, config)


def _load(auto_class: Any, name: str, **options: Any) -> Any:
    try:
        loaded = auto_class.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"{name} does not load with {auto_class.__name__}: {str(error).splitlines()[0]}") from error
    if isinstance(getattr(loaded, "config", None), SeqGANConfig):
        raise InputError(f"{name} is a SeqGAN model. To train it further, give it to SeqGANTrainer.")
    return loaded
