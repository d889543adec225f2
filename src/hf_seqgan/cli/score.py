"""Print the discriminator's P(real) for each line or row of a file."""

import argparse
import sys
from pathlib import Path

from hf_seqgan.cli.flags import add_attribute_flag, add_flags, add_reading_flags, given_attributes
from hf_seqgan.devices import DeviceSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", help="A run's folder or Hub name.")
    parser.add_argument("file", type=Path, help="Texts, or a table whose attribute columns are judged too.")
    add_attribute_flag(parser)
    add_reading_flags(parser, "text_column")
    add_flags(parser, DeviceSettings)


def run(args: argparse.Namespace) -> None:
    attributes = given_attributes(args)

    from hf_seqgan.seqgan import SeqGAN

    scores = SeqGAN.from_pretrained(args.run, device=getattr(args, "device", None)).score(
        args.file, attributes=attributes, text_column=args.text_column, encoding=args.encoding, sheet=args.sheet
    )
    sys.stdout.writelines(f"{score:.6f}\n" for score in scores)
