"""Add new rows to a table until each value of a column is as common as the commonest."""

import argparse

from hf_seqgan.cli import fill, flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    fill.add_arguments(parser)
    parser.add_argument("column", help="The attribute to balance.")


def run(args: argparse.Namespace) -> None:
    from hf_seqgan.data.files.headers import find_column

    settings, table = fill.keywords(args), flags.read_table(args, args.table)
    find_column(table.column_names, args.column, args.table)
    flags.load_run(args).top_up(table, args.column, **settings)
