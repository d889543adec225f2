"""Write a text into each empty text cell of a table."""

import argparse
from typing import Any

from hf_seqgan.cli import flags
from hf_seqgan.devices import DeviceSettings
from hf_seqgan.sampling.settings import SampleSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    flags.add_run_arguments(parser, "for the whole table")
    parser.add_argument("table", help="A table with the run's text column and any of its attribute columns.")
    flags.add_reading_flags(parser, "text_column")
    flags.add_flags(parser, SampleSettings, DeviceSettings)


def keywords(args: argparse.Namespace) -> dict[str, Any]:
    settings = flags.given_settings(args, SampleSettings, extra=("text_column",))
    return settings | {"attributes": flags.given_attributes(args), "output": args.output or "-"}


def run(args: argparse.Namespace) -> None:
    settings, table = keywords(args), flags.read_table(args, args.table)
    flags.load_run(args).fill(table, **settings)
