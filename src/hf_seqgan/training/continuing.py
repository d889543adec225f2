"""A trainer that starts from a finished run, which stays as it is."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import torch
from transformers import set_seed

from hf_seqgan.data.column_types import fits_type
from hf_seqgan.data.tokenization import extend_tokenizer
from hf_seqgan.data.words import replace_words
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
    short = {"learning_rate": 5e-3, "num_train_epochs": 4, "discriminator_steps": 80, "num_evaluations": 2}
    short |= {"num_eval_samples": 600, "stop_early": "adversarial_steps" not in given and "objective" not in given}
    return short | ({} if given.get("reward_function") else {"adversarial_steps": 24})


def stand_ins(parent: TextRun, seed: int) -> dict[str, list[str]]:
    """A run keeps no corpus, so without new rows its own samples show the discriminator what is usual."""
    tokens = STAND_IN_TOKENS * as_generator(parent.generator).tokens_at_once // 2**13
    count = max(64, min(MAX_STAND_INS, tokens // parent.generator.config.max_sequence_length))
    rows = _sample(parent, _draw(parent.schema.mix, count, seed), seed, raw=True)
    return {name: rows.labels.get(name, rows.texts) for name in parent.schema.columns}


def carry_on(
    parent: TextRun, data: Encoding, args: SeqGANTrainingArguments, rehearsal: float | None, **options: Any
) -> tuple[SeqGANTrainer, Schema]:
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

    schema, extra = parent.schema, None
    if rehearsal is not None:
        mix = parent.schema.mix
        absent = torch.zeros(len(mix.counts), dtype=torch.bool)
        for own, new in zip(mix.combinations.T, data.attribute_ids.T, strict=True):
            absent |= torch.isin(own, new, invert=True)
        if absent.any() and (count := round(rehearsal * len(data.train))):
            forgettable = AttributeMix(mix.combinations[absent], mix.counts[absent])
            extra = _sample(parent, _draw(forgettable, count, args.seed), args.seed)
            data.corpus.summary.append(
                f"Added {len(extra):,} of the first run's samples, for the values that no new row has."
            )
        both = torch.cat([mix.combinations.repeat_interleave(mix.counts, 0), data.attribute_ids])
        new = data.schema(parent.schema)
        schema = dataclasses.replace(
            parent.schema, mix=AttributeMix.of(both), secrets=new.secrets, value_rules=new.value_rules
        )
        schema.column_types = {
            name: kind for name, kind in schema.column_types.items() if _fits(name, kind, data, schema)
        }
        schema.cut |= new.cut
        if getattr(generator.config, "num_attribute_examples", 0):
            generator.remember_attributes(_draw(schema.mix, generator.config.num_attribute_examples, args.seed))
    longest = parent.generator.config.max_sequence_length
    return SeqGANTrainer(
        generator, discriminator, args, max_new_tokens=longest, **data.for_trainer(extra), **options
    ), schema


def _fits(name: str, kind: dict[str, Any], data: Encoding, schema: Schema) -> bool:
    """A new value may not fit its column's old type, which then gives way to strings."""
    return fits_type(data.attributes[name], kind, schema.value_rules.get(name, {}))


def _draw(mix: AttributeMix, count: int, seed: int) -> torch.Tensor:
    rng = torch.Generator().manual_seed(seed)
    return mix.combinations[torch.multinomial(mix.counts.float(), count, replacement=True, generator=rng)]


def _sample(parent: TextRun, attribute_ids: torch.Tensor, seed: int, raw: bool = False) -> Rows:
    writer = Synthesizer(parent.generator, parent.tokenizer, parent.schema, SampleSettings(seed=seed, raw=raw))
    rows = writer.write(attribute_ids, max_draws=4)
    return rows.take([row for row, text in enumerate(rows.texts) if text])
