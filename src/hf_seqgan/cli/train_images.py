"""Train a GAN or WGAN on small images."""

import argparse
import logging
from pathlib import Path

from hf_seqgan import runs
from hf_seqgan.cli.flags import add_flags, given_settings
from hf_seqgan.continuous.settings import ImageSettings, ImageTrainingSettings
from hf_seqgan.errors import InputError
from hf_seqgan.game.settings import GameSettings

SETTINGS = (GameSettings, ImageSettings, ImageTrainingSettings)

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="A folder of images, a Parquet file or a Hub data set.")
    add_flags(parser, *SETTINGS, config=True)


def run(args: argparse.Namespace) -> None:
    settings = given_settings(args, *SETTINGS)
    if not settings.get("output_dir"):
        if settings.get("resume_from_checkpoint"):
            raise InputError("--resume_from_checkpoint needs the --output_dir of the run.")
        settings["output_dir"] = runs.unused_folder(Path(args.source).stem or "images")

    from hf_seqgan.continuous.gan import SAMPLES, ImageGAN

    ImageGAN.fit(args.source, **settings)
    logger.info(f"The run is in {settings['output_dir']}. Its {SAMPLES} shows samples, unpicked.")
