"""A tokenizer, two models and their trainer, made to fit a corpus."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedTokenizerFast, set_seed

from hf_seqgan.data.tokenization import adopt_tokenizer
from hf_seqgan.data.tokenizer_settings import KINDS
from hf_seqgan.data.tokenizer_training import fit_tokenizer
from hf_seqgan.data.words import sample_of
from hf_seqgan.errors import InputError
from hf_seqgan.models.configuration import SeqGANDiscriminatorConfig, SeqGANGeneratorConfig
from hf_seqgan.models.discriminator import SeqGANDiscriminator
from hf_seqgan.models.generator import SeqGANGenerator
from hf_seqgan.models.language_model import adapt_tokenizer
from hf_seqgan.models.loading import built, load_pretrained_discriminator, load_pretrained_generator, load_tokenizer
from hf_seqgan.training.arguments import SeqGANTrainingArguments
from hf_seqgan.training.encoding import Encoding
from hf_seqgan.training.settings import ModelSettings
from hf_seqgan.training.sizes import lstm_shape, require_memory
from hf_seqgan.training.trainer import SeqGANTrainer

ATTRIBUTE_EXAMPLES = 4096
READER_KEYS = ["vocab_size", "embedding_size", "hidden_size", "num_hidden_layers", "tie_word_embeddings"]
READER_KEYS += ["bos_token_id", "eos_token_id", "pad_token_id", "unk_token_id"]
TOKEN_NAMES = {"word": "words", "char": "characters", "id": "numbers", "bpe": "parts of words", "jieba": "words"}


def assemble(
    data: Encoding,
    sizes: ModelSettings,
    args: SeqGANTrainingArguments,
    discriminator: nn.Module | Callable[[PreTrainedConfig], nn.Module] | None = None,
    **options: Any,
) -> SeqGANTrainer:
    data.encode(tokenizer := _tokenizer(data, sizes))
    set_seed(args.seed)
    attributes = data.attributes
    shared = {name: getattr(tokenizer, name) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
    shared |= {
        "vocab_size": len(tokenizer),
        "attribute_names": list(attributes),
        "attribute_values": list(attributes.values()),
    }
    if sizes.generator_model:
        generator, reader = load_pretrained_generator(sizes.generator_model, attributes, sizes.lora_rank), None
    else:
        generator = _lstm(shared | {"unk_token_id": tokenizer.unk_token_id}, sizes, data.ids, data.attribute_ids)
        reader = {name: getattr(generator.config, name) for name in READER_KEYS}
    if discriminator is not None and sizes.discriminator_model:
        raise InputError("Give either discriminator or discriminator_model, not both.")
    if sizes.discriminator_model:
        discriminator = load_pretrained_discriminator(sizes.discriminator_model, tokenizer, generator.config)
    discriminator = (
        _cnn(shared | {"reader": reader}, sizes) if discriminator is None else built(discriminator, generator.config)
    )
    return SeqGANTrainer(generator, discriminator, args, schema=data.schema(), **data.for_trainer(), **options)


def _tokenizer(data: Encoding, sizes: ModelSettings) -> PreTrainedTokenizerFast:
    settings, found = data.settings, data.survey
    given = settings.tokenizer
    if sizes.generator_model:
        if given != "auto" or settings.vocab_size:
            raise InputError("A generator_model brings its own tokenizer. Leave out tokenizer and vocab_size.")
        adapt_tokenizer(tokenizer := load_tokenizer(sizes.generator_model))
        return tokenizer
    if given in KINDS:
        tokenizer, kind = fit_tokenizer(data.train.texts, settings, found, fix_length=not settings.max_length)
        reason = f", as {found.reason if kind == found.kind else 'there are many words'}" * (given == "auto")
        data.corpus.summary.append(f"The tokens are {TOKEN_NAMES[kind]}{reason}.")
        return tokenizer
    if settings.vocab_size:
        raise InputError("A tokenizer of your own has its size. Leave out vocab_size.")
    return adopt_tokenizer(load_tokenizer(given) if isinstance(given, str | Path) else given)


def _lstm(shared: dict[str, Any], sizes: ModelSettings, ids: list[list[int]], attribute_ids: Tensor) -> SeqGANGenerator:
    """Fills in the open `sizes`."""
    tokens = torch.tensor([token for row in sample_of(ids, 20_000) for token in row[1:]])
    counts = tokens.bincount(minlength=shared["vocab_size"])
    for name, value in lstm_shape(sum(map(len, ids)), len(counts)).items():
        setattr(sizes, name, value if getattr(sizes, name) is None else getattr(sizes, name))
    shape = {name: getattr(sizes, name) for name in ("embedding_size", "hidden_size", "num_hidden_layers", "dropout")}
    generator = _within_memory(SeqGANGenerator, SeqGANGeneratorConfig(**shared, **shape, tie_word_embeddings=True))
    generator.head.bias.data.copy_((logs := counts.log1p()) - logs.mean())  # It need not learn which words are common.
    if attribute_ids.numel():
        generator.remember_attributes(attribute_ids[torch.randperm(len(attribute_ids))[:ATTRIBUTE_EXAMPLES]])
    return generator


def _cnn(shared: dict[str, Any], sizes: ModelSettings) -> SeqGANDiscriminator:
    config = SeqGANDiscriminatorConfig(
        **shared,
        embedding_size=sizes.discriminator_embedding_size,
        kernel_sizes=list(sizes.kernel_sizes),
        num_filters=sizes.num_filters[0] if len(sizes.num_filters) == 1 else sizes.num_filters,
        dropout=sizes.discriminator_dropout,
    )
    return _within_memory(SeqGANDiscriminator, config)


def _within_memory(model_class: Any, config: PreTrainedConfig) -> Any:
    with torch.device("meta"):
        count = model_class(config).num_parameters()
    # The weights, their gradient, Adam's two moments, and the copies that training keeps and saves.
    require_memory(8 * count, f"A model of {count:,} weights", "Choose smaller sizes.")
    return model_class(config)
