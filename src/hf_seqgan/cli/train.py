"""Train on a file or Hub data set, or on the built-in corpus, and print samples."""

import argparse
import logging
import os

from hf_seqgan.cli.flags import add_flags, choose_output_dir, given_settings
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.tokenizer_settings import TokenizerSettings
from hf_seqgan.devices import DeviceSettings
from hf_seqgan.engine.settings import RunSettings
from hf_seqgan.training.settings import ModelSettings, PhaseSettings

SETTINGS = (RunSettings, DeviceSettings, CorpusSettings, TokenizerSettings, ModelSettings, PhaseSettings)

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", help="A text file, a table or a Hub data set.")
    add_flags(parser, *SETTINGS, config=True)


def run(args: argparse.Namespace) -> None:
    settings = given_settings(args, *SETTINGS, extra=("source",))
    source = settings.pop("source", None)

    from hf_seqgan.data.files.writing import write_rows
    from hf_seqgan.seqgan import SeqGAN

    choose_output_dir(settings, source or "builtin")
    gan = SeqGAN.fit(source, **settings)
    if os.environ.get("RANK", "0") == "0":
        logger.info(f"The run is in {settings['output_dir']}. Ten samples, unpicked:")
        write_rows(gan.stream(10, seed=settings.get("seed", 0)), None)
