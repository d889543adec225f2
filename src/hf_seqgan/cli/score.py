"""Print the discriminator's P(real) for each line or row of a file, or write the rows sorted by it."""

import argparse
import sys
from pathlib import Path

from hf_seqgan.cli import flags
from hf_seqgan.devices import DeviceSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_run_arguments(parser, "for the rows with their scores, the least real first")
    parser.add_argument("file", type=Path, help="Texts, or a table whose attribute columns are judged too.")
    flags.add_reading_flags(parser, "text_column")
    flags.add_flags(parser, DeviceSettings)


def run(args: argparse.Namespace) -> None:
    attributes, table, gan = flags.given_attributes(args), flags.read_table(args, args.file), flags.load_run(args)
    scores = gan.score(table, attributes=attributes, output=args.output, text_column=args.text_column)
    if not args.output and gan.processes.rank == 0:
        sys.stdout.writelines(f"{score:.6f}\n" for score in scores)
