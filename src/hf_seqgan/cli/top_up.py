"""Add new rows to a table until each value of a column is as common as the commonest."""

import argparse

from hf_seqgan.cli import fill, flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    fill.add_arguments(parser)
    parser.add_argument("column", help="The attribute to balance.")


def run(args: argparse.Namespace) -> None:
    settings = fill.keywords(args)
    flags.load_run(args).top_up(args.table, args.column, **settings)
