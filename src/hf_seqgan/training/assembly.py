"""A tokenizer, two models and their trainer, made to fit a corpus."""

import logging
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from datasets import Dataset
from datasets.fingerprint import generate_random_fingerprint
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerFast, set_seed

from hf_seqgan.data.corpus import Corpus
from hf_seqgan.data.tokenization import encode_split, train_tokenizer
from hf_seqgan.data.tokenizer_settings import TokenizerSettings
from hf_seqgan.errors import InputError
from hf_seqgan.models.configuration import SeqGANDiscriminatorConfig, SeqGANGeneratorConfig
from hf_seqgan.models.discriminator import SeqGANDiscriminator
from hf_seqgan.models.generator import SeqGANGenerator
from hf_seqgan.sampling.mix import AttributeMix
from hf_seqgan.sampling.requests import encode_attributes
from hf_seqgan.sampling.schema import Schema, fingerprints
from hf_seqgan.training.arguments import SeqGANTrainingArguments
from hf_seqgan.training.pretrained import load_discriminator, load_generator, load_tokenizer
from hf_seqgan.training.settings import ModelSettings
from hf_seqgan.training.trainer import SeqGANTrainer

ATTRIBUTE_EXAMPLES = 4096

logger = logging.getLogger(__name__)


def assemble(
    corpus: Corpus,
    tokenizing: TokenizerSettings,
    sizes: ModelSettings,
    args: SeqGANTrainingArguments,
    **trainer_options: Any,
) -> tuple[SeqGANTrainer, Schema]:
    train, validation = (corpus.splits[name].to_dict() for name in ("train", "validation"))
    texts, validation_texts = train.pop(corpus.text_column), validation.pop(corpus.text_column)
    if not sizes.generator_model:
        tokenizer = train_tokenizer(texts, tokenizing.tokenizer, tokenizing.vocab_size)
    elif tokenizing.tokenizer == "auto" and not tokenizing.vocab_size:
        tokenizer = load_tokenizer(sizes.generator_model)
    else:
        raise InputError("A generator_model brings its own tokenizer. Leave out tokenizer and vocab_size.")
    train_ids, train_losses = encode_split(tokenizer, texts, tokenizing.max_length)
    validation_ids, validation_losses = encode_split(tokenizer, validation_texts, tokenizing.max_length, "validation")
    for line in (*corpus.summary, f"The vocabulary has {len(tokenizer):,} tokens.", *train_losses, *validation_losses):
        logger.info(line)

    set_seed(args.seed)
    attributes = {name: sorted(set(train[name])) for name in corpus.attribute_columns}
    generator, discriminator = _new_models(tokenizer, attributes, max(map(len, train_ids)) - 1, sizes)
    train_attributes = encode_attributes(train, len(texts), generator.config, {})
    validation_attributes = encode_attributes(validation, len(validation_texts), generator.config, {}, strict=False)
    if attributes and isinstance(generator, SeqGANGenerator):
        rows = np.random.default_rng(args.seed).permutation(len(texts))[:ATTRIBUTE_EXAMPLES]
        generator.remember_attributes(train_attributes[rows])
    trainer = SeqGANTrainer(
        generator,
        discriminator,
        args,
        train_dataset=_dataset(train_ids, train_attributes),
        eval_dataset=_dataset(validation_ids, validation_attributes),
        processing_class=tokenizer,
        **trainer_options,
    )
    known = torch.from_numpy(np.unique(fingerprints([*texts, *validation_texts])))
    columns = corpus.splits["train"].column_names
    return trainer, Schema(columns, corpus.text_column, corpus.value_rules, AttributeMix.of(train_attributes), known)


def _new_models(
    tokenizer: PreTrainedTokenizerFast, attributes: dict[str, list[str]], max_length: int, sizes: ModelSettings
) -> tuple[PreTrainedModel, nn.Module]:
    shared: dict[str, Any] = {
        "bos_token_id": tokenizer.bos_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "pad_token_id": tokenizer.pad_token_id,
        "attribute_names": list(attributes),
        "attribute_values": list(attributes.values()),
        "vocab_size": len(tokenizer),
    }
    if sizes.generator_model:
        generator = load_generator(sizes.generator_model, tokenizer, attributes, max_length, sizes.lora_rank)
    else:
        generator_config = SeqGANGeneratorConfig(
            **shared,
            unk_token_id=tokenizer.unk_token_id,
            max_sequence_length=max_length,
            embedding_size=sizes.embedding_size,
            hidden_size=sizes.hidden_size,
            num_hidden_layers=sizes.num_hidden_layers,
            dropout=sizes.dropout,
            tie_word_embeddings=True,
        )
        generator = SeqGANGenerator(generator_config)
    if sizes.discriminator_model:
        return generator, load_discriminator(sizes.discriminator_model, tokenizer, generator.config)
    discriminator_config = SeqGANDiscriminatorConfig(
        **shared,
        embedding_size=sizes.discriminator_embedding_size,
        kernel_sizes=list(sizes.kernel_sizes),
        num_filters=sizes.num_filters[0] if len(sizes.num_filters) == 1 else sizes.num_filters,
        dropout=sizes.discriminator_dropout,
    )
    return generator, SeqGANDiscriminator(discriminator_config)


def _dataset(input_ids: list[list[int]], attribute_ids: Tensor) -> Dataset:
    columns = {"input_ids": input_ids, "attribute_ids": attribute_ids.tolist()}
    table = pa.table({name: pa.array(rows, pa.list_(pa.int32())) for name, rows in columns.items()})
    return Dataset(table, fingerprint=generate_random_fingerprint())
