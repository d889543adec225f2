"""Write new rows, or a grid of images, from a saved run."""

import argparse
from typing import Any

from hf_seqgan.cli import flags
from hf_seqgan.devices import DeviceSettings
from hf_seqgan.errors import InputError
from hf_seqgan.sampling.settings import SampleSettings
from hf_seqgan.storage import folders


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_run_arguments(parser, "for the rows, or a .png for images")
    parser.add_argument("-n", type=int, help="How many rows. By default 10, or one for each of --requests.")
    parser.add_argument("--requests", metavar="FILE", help="A table with the attributes of each row to write.")
    flags.add_reading_flags(parser)
    flags.add_flags(parser, SampleSettings, DeviceSettings)


def run(args: argparse.Namespace) -> None:
    settings = flags.given_settings(args, SampleSettings) | flags.given_reading(args)
    attributes = flags.given_attributes(args)
    if folders.open_run(args.run)[1]["kind"] == "image":
        return _sample_images(args, settings, getattr(args, "device", None))
    gan = flags.load_run(args, args.n)
    gan.write_samples(args.output, args.n, attributes=attributes, requests=args.requests, **settings)


def _sample_images(args: argparse.Namespace, settings: dict[str, Any], device: str | None) -> None:
    if args.set or args.requests or settings.keys() - {"seed"} or not args.output:
        raise InputError("A run on images needs --output FILE.png, and takes only -n and --seed besides.")

    from hf_seqgan.images.gan import ImageGAN

    ImageGAN.from_pretrained(args.run, device=device).save_grid(
        args.output, 64 if args.n is None else args.n, **settings
    )
