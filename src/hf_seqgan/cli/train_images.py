"""Train a GAN or WGAN on small images."""

import argparse
import logging

from hf_seqgan.cli.flags import add_flags, choose_output_dir, given_settings
from hf_seqgan.devices import DeviceSettings
from hf_seqgan.engine.settings import RunSettings
from hf_seqgan.images.settings import ImageSettings, ImageTrainingSettings

SETTINGS = (RunSettings, DeviceSettings, ImageSettings, ImageTrainingSettings)

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help="A folder of images, a Parquet file or a Hub data set.")
    add_flags(parser, *SETTINGS, config=True)


def run(args: argparse.Namespace) -> None:
    settings = given_settings(args, *SETTINGS)

    from hf_seqgan.images.gan import ImageGAN

    choose_output_dir(settings, args.source)
    ImageGAN.fit(args.source, **settings)
    logger.info(f"The run is in {settings['output_dir']}. Its samples.png shows samples, unpicked.")
