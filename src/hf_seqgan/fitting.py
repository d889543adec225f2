"""The steps of `SeqGAN.fit`: check the settings, prepare the corpus, train, save and report."""

import contextlib
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from hf_seqgan.data.builtin import ATTRIBUTE_COLUMNS, builtin_rows
from hf_seqgan.data.corpus import prepare_corpus
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.tokenizer_settings import TokenizerSettings
from hf_seqgan.engine import checkpoints
from hf_seqgan.report.assessment import Assessment
from hf_seqgan.report.card import without_paths
from hf_seqgan.report.report import PAGE, summarize, write_report
from hf_seqgan.settings import declared_settings, refuse_unknown
from hf_seqgan.storage import folders
from hf_seqgan.storage.text_run import TextRun
from hf_seqgan.training.arguments import SeqGANTrainingArguments
from hf_seqgan.training.assembly import assemble
from hf_seqgan.training.settings import ModelSettings, PhaseSettings

Run = TypeVar("Run", bound=TextRun)
TRAINER_OPTIONS = ("callbacks", "reward_function")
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
    refuse_unknown(settings, [*TRAINER_OPTIONS, *(name for cls in classes for name in cls.names())])
    given, folder = set(settings), Path(settings["output_dir"])
    settings = {**(BUILTIN_SETTINGS if source is None else {}), **settings}
    reading, tokenizing = CorpusSettings.pick(settings), TokenizerSettings.pick(settings)
    sizes, args = ModelSettings.pick(settings), SeqGANTrainingArguments.pick(settings)
    corpus = prepare_corpus(builtin_rows() if source is None else source, reading)
    finished = folders.claim_unless_finished(folder, bool(args.resume_from_checkpoint))
    options = {name: settings[name] for name in TRAINER_OPTIONS if name in settings}
    trainer, schema = assemble(corpus, tokenizing, sizes, args, **options)
    args = trainer.args
    chosen = [(tokenizing, TokenizerSettings), (sizes, ModelSettings), (args, PhaseSettings)]
    used = {field.name: getattr(of, field.name) for of, cls in chosen for field, _ in declared_settings(cls)}
    info: dict[str, Any] = {
        "settings": without_paths(used) | {"seed": args.seed},
        "given_settings": sorted(given & {*used, "seed"}),
        "rows": corpus.splits.num_rows,
        "corpus_checksum": trainer.players.sample_checksum,
        "whole_corpus_checksum": trainer.corpus_checksum,
    }
    if finished:
        run = run_class.from_pretrained(folder)
        _require_same_job(folder, run.info, info)
        logger.info(f"The run in {folder} has already finished.")
        return run

    trainer.train()
    info["selection"] = trainer.record.get("selection")
    run = run_class(trainer.model, trainer.discriminator, trainer.mle_model, trainer.processing_class, schema, info)
    saves, assessment = args.should_save and not temporary, None
    try:
        # The card needs these figures, so they come first. Every process computes the same ones.
        with _survived("measure the run"):
            splits = corpus.splits
            assessment = Assessment(run, splits["train"], splits["validation"], args.num_eval_samples, args.seed)
            info["evaluation"] = assessment.figures
    finally:
        if saves:
            run.write(folder, resume=True)
            checkpoints.remove_all(folder)
    if assessment:
        logger.info(summarize(assessment.figures))
    if saves and assessment:
        with _survived("write the report"):
            write_report(assessment, trainer.history, folder)
            logger.info(f"The report is {folder / PAGE}.")
    trainer.accelerator.wait_for_everyone()
    return run


def _require_same_job(folder: Path, saved: Mapping[str, Any], info: Mapping[str, Any]) -> None:
    """A setting that neither call gave does not count, since a release may change its default."""
    given = [*saved.get("given_settings", ()), *info["given_settings"]]
    job = {name: value for name, value in info["settings"].items() if name in given}
    job |= {name: info[name] for name in ("corpus_checksum", "whole_corpus_checksum")}
    checkpoints.require_same(folder, {**saved, **saved["settings"]}, job)


@contextlib.contextmanager
def _survived(task: str) -> Iterator[None]:
    """No fault of the report is worth a trained model."""
    try:
        yield
    except Exception as error:
        logger.warning(f"Could not {task}, but the model is unharmed. {type(error).__name__}: {error}")
