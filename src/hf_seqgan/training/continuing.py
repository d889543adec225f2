"""A trainer that starts from a finished run, which stays as it is."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import torch
from transformers import set_seed

from hf_seqgan.data.column_types import fits_type
from hf_seqgan.data.survey import COMMON_ROWS
from hf_seqgan.data.tokenization import extend_tokenizer
from hf_seqgan.data.words import replace_words
from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.models.loading import as_discriminator, as_generator
from hf_seqgan.sampling.mix import AttributeMix
from hf_seqgan.sampling.schema import Schema
from hf_seqgan.sampling.settings import SampleSettings
from hf_seqgan.sampling.synthesizer import Synthesizer
from hf_seqgan.storage.text_run import TextRun
from hf_seqgan.training.arguments import SeqGANTrainingArguments
from hf_seqgan.training.encoding import Encoding
from hf_seqgan.training.trainer import SeqGANTrainer

STAND_IN_TOKENS = 200_000
MAX_STAND_INS = 5_000
STEERING_SETTINGS = {"num_train_epochs": 0, "discriminator_steps": 0}


def finetuning_settings(parent: TextRun, given: Mapping[str, Any]) -> dict[str, Any]:
    """Our own models have most of it learned already. Pretrained ones get short phases in any case."""
    if as_generator(parent.generator).kind != "lstm":
        return {}
    short = {"learning_rate": 5e-3, "num_train_epochs": 7, "discriminator_steps": 120, "num_evaluations": 2}
    short |= {"num_eval_samples": 600, "stop_early": "adversarial_steps" not in given and "objective" not in given}
    if given.get("reward_function"):
        return short
    brisk = {"adversarial_learning_rate": 1.5e-3, "kl_weight": 0.15}
    return short | {"adversarial_steps": 32} | ({} if given.get("recipe") == "paper" else brisk)


def stand_ins(parent: TextRun, seed: int) -> dict[str, list[str]]:
    """A run keeps no corpus, so without new rows its own samples show the discriminator what is usual."""
    tokens = STAND_IN_TOKENS * as_generator(parent.generator).tokens_at_once // 2**13
    count = max(64, min(MAX_STAND_INS, tokens // parent.generator.config.max_sequence_length))
    rows = _sample(parent, _draw(parent.schema.mix, count, seed), seed, raw=True)
    return {name: rows.labels.get(name, rows.texts) for name in parent.schema.columns}


def carry_on(
    parent: TextRun, data: Encoding, args: SeqGANTrainingArguments, rehearsal: float | None, **options: Any
) -> SeqGANTrainer:
    """`rehearsal` is None if `data` holds stand-ins and no new rows."""
    set_seed(args.seed)
    vocabulary, old = parent.tokenizer.get_vocab(), parent.attributes
    data.hidden = {word for word in data.hidden if word not in vocabulary and f" {word}" not in vocabulary}
    fresh = dict(zip(old, data.attributes.values(), strict=True))
    data.attributes = {
        name: old[own] + sorted(set(fresh[own]) - set(old[own])) for own, name in zip(old, data.attributes, strict=True)
    }
    if rehearsal is None:
        data.hidden = set()
    data.encode(
        extend_tokenizer(
            parent.tokenizer, [] if rehearsal is None else replace_words(data.train.texts, data.hidden, "")
        )
    )
    generator = as_generator(parent.generator).grown(len(data.tokenizer), list(data.attributes.values()))
    discriminator = as_discriminator(parent.discriminator, parent.generator.config).grown(
        generator.config, data.tokenizer
    )

    schema, extra, longest = parent.schema, None, parent.generator.config.max_sequence_length
    if data.tokenizer.eos_token_id is None and (others := {len(ids) - 1 for ids in data.ids} - {longest}):
        raise InputError(
            f"The first run writes exactly {longest:,} tokens, but a new text has {min(others):,}. "
            "Train a new run with fit, on the rows of all lengths."
        )
    if rehearsal is not None:
        schema, extra = _joint_schema(parent, data, args.seed), _rehearsed(parent, data, rehearsal, args.seed)
        if getattr(generator.config, "num_attribute_examples", 0):
            generator.remember_attributes(_draw(schema.mix, generator.config.num_attribute_examples, args.seed))
    rows = data.for_trainer(extra)
    return SeqGANTrainer(generator, discriminator, args, max_new_tokens=longest, schema=schema, **rows, **options)


def _rehearsed(parent: TextRun, data: Encoding, rehearsal: float, seed: int) -> Rows | None:
    mix = parent.schema.mix
    absent = torch.zeros(len(mix.counts), dtype=torch.bool)
    for own, new in zip(mix.combinations.T, data.attribute_ids.T, strict=True):
        absent |= torch.isin(own, new, invert=True)
    if not (absent.any() and (count := round(rehearsal * len(data.train)))):
        return None
    rows = _sample(parent, _draw(AttributeMix(mix.combinations[absent], mix.counts[absent]), count, seed), seed)
    data.corpus.summary.append(f"Added {len(rows):,} of the first run's samples, for the values that no new row has.")
    return rows


def _joint_schema(parent: TextRun, data: Encoding, seed: int) -> Schema:
    old, new = parent.schema, data.schema(parent.schema.secrets)
    if old.secrets.gaps:  # What was common in the first corpus shows only in its generator's texts.
        new.secrets.allow_words(stand_ins(parent, seed)[old.text_column], max(COMMON_ROWS, new.secrets.min_rows))
    types = {}
    for name, kind in old.column_types.items():  # A new value may not fit the old type, nor even a wider one.
        wider = [{"type": "double"}] if "int" in kind["type"] and len(kind) == 1 else []
        for choice in (kind, *wider):
            if fits_type(data.attributes[name], choice, new.value_rules.get(name, {})):
                types[name] = choice
                break
    mix = AttributeMix.of(torch.cat([old.mix.combinations.repeat_interleave(old.mix.counts, 0), data.attribute_ids]))
    return dataclasses.replace(
        old, mix=mix, secrets=new.secrets, value_rules=new.value_rules, column_types=types, cut=old.cut or new.cut
    )


def _draw(mix: AttributeMix, count: int, seed: int) -> torch.Tensor:
    rng = torch.Generator().manual_seed(seed)
    return mix.combinations[torch.multinomial(mix.counts.float(), count, replacement=True, generator=rng)]


def _sample(parent: TextRun, attribute_ids: torch.Tensor, seed: int, raw: bool = False) -> Rows:
    writer = Synthesizer(parent.generator, parent.tokenizer, parent.schema, SampleSettings(seed=seed, raw=raw))
    rows = writer.write(attribute_ids, max_draws=4)
    return rows.take([row for row, text in enumerate(rows.texts) if text])
