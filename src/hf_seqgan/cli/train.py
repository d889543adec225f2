"""Train on files or a Hub data set, or on the built-in corpus, and print samples."""

import argparse
import logging
import os
from pathlib import Path
from typing import Any

from hf_seqgan.cli.flags import add_flags, choose_output_dir, given_settings, run_schema
from hf_seqgan.cli.rewards import load_reward
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.tokenizer_settings import TokenizerSettings
from hf_seqgan.devices import DeviceSettings
from hf_seqgan.engine.settings import RunSettings
from hf_seqgan.errors import InputError
from hf_seqgan.training.settings import FinetuneSettings, ModelSettings, PhaseSettings

SETTINGS = (
    RunSettings,
    DeviceSettings,
    CorpusSettings,
    TokenizerSettings,
    ModelSettings,
    PhaseSettings,
    FinetuneSettings,
)

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="*", help="Text files or tables, a folder, a glob or a Hub data set.")
    parser.add_argument("--init_from", metavar="RUN", help="Go on from this run's folder or Hub name, in a new run.")
    parser.add_argument(
        "--reward_function", nargs="+", action="extend", metavar="FILE.py:NAME", help="Functions of texts to raise."
    )
    add_flags(parser, *SETTINGS, config=True)


def run(args: argparse.Namespace) -> None:
    settings = given_settings(args, *SETTINGS, extra=("source", "init_from", "reward_function"))
    names, parent = _as_list(settings.pop("source", None)), settings.pop("init_from", None)
    if rewards := _as_list(settings.pop("reward_function", None)):
        settings["reward_function"] = list(map(load_reward, rewards))

    from hf_seqgan.data.corpus import prepare_corpus
    from hf_seqgan.data.reading import find_parts

    # A fault of the data should not wait for the import of torch. Only a lone string can be a Hub name.
    source: Any = names[0] if len(names) == 1 else list(map(Path, names)) or None
    if source and not parent:
        source = prepare_corpus(source, CorpusSettings.pick(settings))
    elif source and not any(Path(name).is_fifo() for name in names):  # A pipe can be read only once.
        list(find_parts(source, CorpusSettings.pick(run_schema(parent) | settings), (), logger.debug))

    from hf_seqgan.seqgan import SeqGAN

    choose_output_dir(settings, names[0] if names else "steered" if parent else "builtin")
    train = SeqGAN.from_pretrained(parent, device=settings.get("device")).finetune if parent else SeqGAN.fit
    gan = train(source, **settings)
    if os.environ.get("RANK", "0") == "0":
        logger.info(f"The run is in {settings['output_dir']}. Ten samples, unpicked:")
        try:
            gan.write_samples("-", 10, seed=settings.get("seed", 0))
        except InputError as error:  # The run is saved, so the command has not failed.
            logger.warning(error)


def _as_list(given: Any) -> list[str]:
    """A YAML file may give a lone value."""
    return [] if given is None else list(map(str, given if isinstance(given, list) else [given]))
