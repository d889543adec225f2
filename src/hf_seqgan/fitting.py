"""The steps of `SeqGAN.fit`: check the settings, prepare the corpus, train, save and report."""

import contextlib
import logging
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from hf_seqgan.data.builtin import ATTRIBUTE_COLUMNS, builtin_rows
from hf_seqgan.data.corpus import prepare_corpus
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.tokenizer_settings import TokenizerSettings
from hf_seqgan.engine import checkpoints, job
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.records import Measures, RunInfo
from hf_seqgan.report.assessment import Assessment
from hf_seqgan.report.card import without_paths
from hf_seqgan.report.examples import choose_examples
from hf_seqgan.report.report import PAGE, report_files, summarize
from hf_seqgan.report.table import has_run
from hf_seqgan.settings import refuse_unknown
from hf_seqgan.storage import folders
from hf_seqgan.storage.text_run import TextRun
from hf_seqgan.training.arguments import SeqGANTrainingArguments
from hf_seqgan.training.assembly import assemble
from hf_seqgan.training.settings import ModelSettings

Run = TypeVar("Run", bound=TextRun)
OBJECTS = ("callbacks", "reward_function", "objective", "discriminator")
BUILTIN_SETTINGS = {
    "attribute_columns": ATTRIBUTE_COLUMNS,
    "embedding_size": 64,
    "hidden_size": 128,
    "dropout": 0.0,
    "num_train_epochs": 7,
    "per_device_train_batch_size": 48,
    "learning_rate": 0.015,
    "weight_decay": 0.05,
    "adam_beta2": 0.95,
    "discriminator_steps": 200,
    "discriminator_batch_size": 32,
    "adversarial_steps": 40,
    "num_evaluations": 4,
    "num_eval_samples": 1000,
}
"""The grammar is easier than natural text, so the demonstration can be small and short."""

logger = logging.getLogger(__name__)


def fit(run_class: type[Run], source: Any, settings: Mapping[str, Any], temporary: bool) -> Run:
    """A `temporary` output_dir serves the trainer only: neither the run nor its report is written there."""
    classes = (CorpusSettings, TokenizerSettings, ModelSettings, SeqGANTrainingArguments)
    refuse_unknown(settings, [*OBJECTS, *(name for cls in classes for name in cls.names())])
    given, settings = set(settings), {**(BUILTIN_SETTINGS if source is None else {}), **settings}
    reading, tokenizing = CorpusSettings.pick(settings), TokenizerSettings.pick(settings)
    sizes, args = ModelSettings.pick(settings), SeqGANTrainingArguments.pick(settings)
    corpus = prepare_corpus(builtin_rows() if source is None else source, reading)
    train, validation = (
        Rows(rows[corpus.text_column][:], {name: rows[name][:] for name in corpus.attribute_columns})
        for rows in corpus.splits.values()
    )
    objects = {name: settings[name] for name in OBJECTS if name in settings}
    trainer, schema = assemble(corpus, train, validation, tokenizing, sizes, args, **objects)
    args, used = trainer.args, without_paths(vars(tokenizing) | vars(sizes)) | trainer.args.recorded()
    cells = ("\0".join(column) for rows in (train, validation) for column in (rows.texts, *rows.labels.values()))
    data: dict[str, Any] = {"the rows' checksum": zlib.crc32("\0".join(cells).encode())}
    data |= schema.checksums(train.texts + validation.texts)
    info = RunInfo(settings=used, given_settings=sorted(given & used.keys()), data=data)
    folder, schema.unit = Path(args.output_dir), reading.unit
    if run := job.finished_run(run_class, args, info, data):
        if args.should_save:
            folders.tidy(folder)
        # Only the same rows, split in the same way, can be measured again. Format 1 does not record them.
        if args.should_save and "data" in run.info and not (folder / PAGE).exists():
            checkpoints.remove_all(folder)
            _report(run, _measure(run, train, validation, args), [], folder)
        return run
    for line in corpus.summary:
        logger.info(line)

    trainer.train()
    run = run_class(**vars(trainer.as_run(schema)))
    run.info |= info
    try:
        assessment = _measure(run, train, validation, args)  # The card needs these figures, so they come first.
    finally:
        if not temporary:
            job.save_finished(run, args)
    if args.should_save and not temporary:
        _report(run, assessment, trainer.history, folder)
    return run


def _measure(run: TextRun, train: Rows, validation: Rows, args: Any) -> Assessment | None:
    """Every process computes the same figures."""
    with _survived("measure the run"):
        parts = run.generator, run.mle, run.tokenizer, run.schema
        assessment = Assessment(*parts, train, validation, run.info["selection"], args.num_eval_samples, args.seed)
        run.info["evaluation"] = assessment.figures
        logger.info(summarize(assessment.figures))
        return assessment
    return None


def _report(run: TextRun, assessment: Assessment | None, history: list[Measures], folder: Path) -> None:
    if assessment:
        with _survived("write the report"):
            examples = choose_examples(assessment, run.discriminator if has_run(run.info, "discriminator") else None)
            folders.add_files(folder, report_files(run.info, examples, history))
            logger.info(f"The report is {folder / PAGE}.")


@contextlib.contextmanager
def _survived(task: str) -> Iterator[None]:
    """No fault of the report is worth a trained model."""
    try:
        yield
    except Exception as error:
        logger.warning(f"Could not {task}, but the model is unharmed. {type(error).__name__}: {error}")
