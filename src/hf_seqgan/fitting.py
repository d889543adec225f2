"""The steps of `SeqGAN.fit`: check the settings, prepare the corpus, train, save and report."""

import contextlib
import logging
import time
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from transformers import set_seed

from hf_seqgan.data.builtin import ATTRIBUTE_COLUMNS, builtin_rows
from hf_seqgan.data.corpus import prepare_corpus
from hf_seqgan.data.files.headers import listed, name_key
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.tokenizer_settings import TokenizerSettings
from hf_seqgan.engine import checkpoints, job
from hf_seqgan.errors import InputError
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.records import RunInfo
from hf_seqgan.report.assessment import Assessment
from hf_seqgan.report.card import without_paths
from hf_seqgan.report.examples import choose_examples
from hf_seqgan.report.report import PAGE, report_files, summarize, summarize_rewards
from hf_seqgan.report.rewards import best_texts, reward_figures
from hf_seqgan.report.table import has_run
from hf_seqgan.settings import refuse_unknown
from hf_seqgan.storage import folders
from hf_seqgan.storage.text_run import TextRun
from hf_seqgan.training.arguments import SeqGANTrainingArguments
from hf_seqgan.training.assembly import assemble
from hf_seqgan.training.continuing import STEERING_SETTINGS, carry_on, finetuning_settings, stand_ins
from hf_seqgan.training.encoding import Encoding
from hf_seqgan.training.settings import FinetuneSettings, ModelSettings
from hf_seqgan.training.trainer import SeqGANTrainer

Run = TypeVar("Run", bound=TextRun)
OBJECTS = ("callbacks", "reward_function", "objective")
REPORT_SECONDS = 8
REWARD_ROWS = 1000
BUILTIN_SETTINGS = {
    "attribute_columns": ATTRIBUTE_COLUMNS,
    "dropout": 0.0,
    "weight_decay": 0.03,
    "num_train_epochs": 5,
    "discriminator_steps": 200,
    "adversarial_steps": 280,
    "adversarial_learning_rate": 2e-3,
}
"""A grammar cannot be overfitted, and its labels can be exact, so the time goes to the policy gradient."""

logger = logging.getLogger(__name__)


def fit(
    run_class: type[Run], source: Any, settings: Mapping[str, Any], temporary: bool, parent: TextRun | None = None
) -> Run:
    """A `temporary` output_dir serves the trainer only: neither the run nor its report is written there."""
    began, given = time.monotonic(), set(settings)
    trainer, data, used = _continue(parent, source, settings) if parent else _start(source, settings)
    args, folder, has_rows = trainer.args, Path(trainer.args.output_dir), source is not None or not parent
    used = without_paths(used) | args.recorded()
    info = RunInfo(settings=used, given_settings=sorted(given & used.keys()), data=_checksums(data, trainer, parent))
    if parent:
        info["parent"] = parent.name
    if run := job.finished_run(run_class, args, info, info["data"]):
        if args.should_save:
            folders.tidy(folder)
        # Only the same rows, split in the same way, can be measured again. Format 1 does not record them.
        if args.should_save and "data" in run.info and not (folder / PAGE).exists():
            checkpoints.remove_all(folder)
            _report(run, _measure(run, data, args) if has_rows else None, trainer, folder)
        return run
    for line in data.corpus.summary if has_rows else ():
        logger.info(line)

    def as_run() -> Run:
        run = run_class(**vars(trainer.as_run()))
        run.info |= info
        if not has_rows:
            del run.info["rows"]
        return run

    trainer.seconds_reserved = time.monotonic() - began + min(REPORT_SECONDS, 6 * (args.max_minutes or 0))
    with job.keeping_the_best(trainer, as_run):
        trainer.train()
    run = as_run()
    try:  # The card needs the figures, so they come first.
        assessment = _measure(run, data, args) if has_rows else None
        _measure_rewards(run, trainer, has_rows)
    finally:
        if not temporary:
            job.save_finished(run, args)
    if args.should_save and not temporary:
        _report(run, assessment, trainer, folder)
    return run


def _start(source: Any, settings: Mapping[str, Any]) -> tuple[SeqGANTrainer, Encoding, dict[str, Any]]:
    """The trainer, what it learns from, and the settings that shaped the models."""
    classes = (CorpusSettings, TokenizerSettings, ModelSettings, SeqGANTrainingArguments)
    refuse_unknown(settings, [*OBJECTS, "discriminator", *(name for cls in classes for name in cls.names())])
    settings = {**(BUILTIN_SETTINGS if source is None else {}), **settings}
    reading, tokenizing = CorpusSettings.pick(settings), TokenizerSettings.pick(settings)
    sizes, args = ModelSettings.pick(settings), SeqGANTrainingArguments.pick(settings)
    data = Encoding(prepare_corpus(builtin_rows() if source is None else source, reading), tokenizing)
    trainer = assemble(data, sizes, args, **{name: settings.get(name) for name in (*OBJECTS, "discriminator")})
    return trainer, data, vars(tokenizing) | vars(sizes)


def _continue(
    parent: TextRun, source: Any, settings: Mapping[str, Any]
) -> tuple[SeqGANTrainer, Encoding, dict[str, Any]]:
    for name in settings.keys() & {*ModelSettings.names(), "tokenizer", "vocab_size", "bins", "discriminator"}:
        raise InputError(f"{name} was settled by the first run. To change it, train a new one with fit.")
    classes = (CorpusSettings, TokenizerSettings, FinetuneSettings, SeqGANTrainingArguments)
    refuse_unknown(settings, [*OBJECTS, *(name for cls in classes for name in cls.names())])
    if source is None and not (settings.get("reward_function") or settings.get("objective")):
        raise InputError("To go on from a run, give new rows, a reward_function or both.")
    if source is None and "min_word_rows" in settings:
        raise InputError("min_word_rows applies to new rows, and there are none.")
    earlier, schema = parent.info.get("settings", {}), parent.schema
    defaults: dict[str, Any] = {name: earlier[name] for name in ("min_word_rows", "generator_model") if name in earlier}
    steering = STEERING_SETTINGS | {"min_word_rows": earlier.get("min_word_rows", schema.secrets.min_rows)}
    defaults |= steering if source is None else finetuning_settings(parent, settings)
    settings = defaults | {"text_column": schema.text_column, "unit": schema.unit} | dict(settings)
    reading, tokenizing = CorpusSettings.pick(settings), TokenizerSettings.pick(settings)
    if reading.attribute_columns and sorted(map(name_key, reading.attribute_columns)) != sorted(
        map(name_key, parent.attributes)
    ):
        raise InputError(
            f"The attribute_columns were settled by the first run: {listed(list(parent.attributes)) or 'none'}."
        )
    reading.attribute_columns, args = tuple(parent.attributes), SeqGANTrainingArguments.pick(settings)
    data = Encoding(
        prepare_corpus(stand_ins(parent, args.seed) if source is None else source, reading, schema.value_rules),
        tokenizing,
    )
    rehearsal = None if source is None else FinetuneSettings.pick(settings).rehearsal
    trainer = carry_on(parent, data, args, rehearsal, **{name: settings.get(name) for name in OBJECTS})
    used = {name: settings.get(name) for name in ("generator_model", "max_length")}
    return trainer, data, used | {"min_word_rows": tokenizing.min_word_rows, "rehearsal": rehearsal}


def _checksums(data: Encoding, trainer: SeqGANTrainer, parent: TextRun | None) -> dict[str, Any]:
    cells = (
        "\0".join(column) for rows in (data.train, data.validation) for column in (rows.texts, *rows.labels.values())
    )
    checksums = {"the rows' checksum": zlib.crc32("\0".join(cells).encode())} | trainer.score.setup()
    if trainer.schema and not parent:
        checksums |= trainer.schema.checksums(data.train.texts + data.validation.texts)
    return checksums


def _measure(run: TextRun, data: Encoding, args: Any) -> Assessment | None:
    """Every process computes the same figures."""
    with _survived("measure the run"):
        parts = run.generator, run.mle, run.tokenizer, run.schema, data.train, data.validation
        assessment = Assessment(
            *parts, run.info["selection"], args.num_eval_samples, args.seed, data.settings.min_word_rows
        )
        run.info["evaluation"] = assessment.figures
        logger.info(summarize(assessment.figures))
        return assessment
    return None


def _measure_rewards(run: TextRun, trainer: SeqGANTrainer, has_rows: bool) -> None:
    if own := trainer.score.own:
        with _survived("measure the rewards"):
            set_seed(trainer.args.seed)
            real = trainer.rows.training.first(own.affordable(min(REWARD_ROWS, trainer.args.num_eval_samples)))
            sources = {"real": real} if has_rows else {}
            for name, model in (("before", run.mle), ("after", run.generator)):
                input_ids = sample_sequences(model, len(real.input_ids), attribute_ids=real.attribute_ids)
                sources[name] = real._replace(input_ids=input_ids)
            run.info["rewards"] = reward_figures(own, sources)
            logger.info(summarize_rewards(run.info))


def _report(run: TextRun, assessment: Assessment | None, trainer: SeqGANTrainer, folder: Path) -> None:
    if assessment or "rewards" in run.info:
        with _survived("write the report"):
            discriminator = run.discriminator if has_run(run.info, "discriminator") else None
            examples = choose_examples(assessment, discriminator) if assessment else {}
            own = trainer.score.own
            examples["best"] = best_texts(own, run.schema.secrets, trainer.rows.training) if own else []
            folders.add_files(folder, report_files(run.info, examples, trainer.history))
            logger.info(f"The report is {folder / PAGE}.")


@contextlib.contextmanager
def _survived(task: str) -> Iterator[None]:
    """No fault of the report is worth a trained model."""
    try:
        yield
    except Exception as error:
        logger.warning(f"Could not {task}, but the model is unharmed. {type(error).__name__}: {error}")
