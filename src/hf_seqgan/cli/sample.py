"""Write new rows, or a grid of images, from a saved run."""

import argparse
from typing import Any

from hf_seqgan.cli.flags import add_attribute_flag, add_flags, add_reading_flags, given_attributes, given_settings
from hf_seqgan.devices import DeviceSettings
from hf_seqgan.errors import InputError
from hf_seqgan.sampling.settings import SampleSettings
from hf_seqgan.storage import folders


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", help="A run's folder or Hub name.")
    parser.add_argument("-n", type=int, help="How many rows. By default 10, or one for each of --requests.")
    add_attribute_flag(parser)
    parser.add_argument("--requests", metavar="FILE", help="A table with the attributes of each row to write.")
    add_reading_flags(parser)
    parser.add_argument(
        "--output", metavar="FILE", help="A new .txt, .csv, .tsv, .json, .jsonl, .parquet, .xlsx or .png."
    )
    add_flags(parser, SampleSettings, DeviceSettings)


def run(args: argparse.Namespace) -> None:
    settings, attributes = given_settings(args, SampleSettings, DeviceSettings), given_attributes(args)

    device = settings.pop("device", None)
    if folders.open_run(args.run)[1]["kind"] == "image":
        return _sample_images(args, settings, device)

    from hf_seqgan.data.files.writing import write_rows
    from hf_seqgan.seqgan import SeqGAN

    gan = SeqGAN.from_pretrained(args.run, device=device)
    settings |= {"encoding": args.encoding, "sheet": args.sheet}
    batches = gan.stream(args.n, attributes=attributes, requests=args.requests, **settings)
    write_rows(batches, args.output, text_column=gan.schema.text_column)


def _sample_images(args: argparse.Namespace, settings: dict[str, Any], device: str | None) -> None:
    if args.set or args.requests or settings.keys() - {"seed"} or not args.output:
        raise InputError("A run on images needs --output FILE.png, and takes only -n and --seed besides.")

    from hf_seqgan.images.gan import ImageGAN

    ImageGAN.from_pretrained(args.run, device=device).save_grid(
        args.output, 64 if args.n is None else args.n, **settings
    )
