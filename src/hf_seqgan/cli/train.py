"""Train on files or a Hub data set, or on the built-in corpus, and print samples."""

import argparse
import logging
import os
from pathlib import Path

from hf_seqgan.cli.flags import add_flags, choose_output_dir, given_settings
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.tokenizer_settings import TokenizerSettings
from hf_seqgan.devices import DeviceSettings
from hf_seqgan.engine.settings import RunSettings
from hf_seqgan.errors import InputError
from hf_seqgan.training.settings import ModelSettings, PhaseSettings

SETTINGS = (RunSettings, DeviceSettings, CorpusSettings, TokenizerSettings, ModelSettings, PhaseSettings)

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="*", help="Text files or tables, a folder, a glob or a Hub data set.")
    add_flags(parser, *SETTINGS, config=True)


def run(args: argparse.Namespace) -> None:
    settings = given_settings(args, *SETTINGS, extra=("source",))
    given = settings.pop("source", None) or []
    names = list(map(str, given if isinstance(given, list) else [given]))

    from hf_seqgan.data.corpus import prepare_corpus

    # A fault of the data should not wait for the import of torch. Only a lone string can be a Hub name.
    source = names[0] if len(names) == 1 else list(map(Path, names))
    corpus = prepare_corpus(source, CorpusSettings.pick(settings)) if names else None

    from hf_seqgan.seqgan import SeqGAN

    choose_output_dir(settings, names[0] if names else "builtin")
    gan = SeqGAN.fit(corpus, **settings)
    if os.environ.get("RANK", "0") == "0":
        logger.info(f"The run is in {settings['output_dir']}. Ten samples, unpicked:")
        try:
            gan.write_samples("-", 10, seed=settings.get("seed", 0))
        except InputError as error:  # The run is saved, so the command has not failed.
            logger.warning(error)
