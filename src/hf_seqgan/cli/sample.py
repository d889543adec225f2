"""Write new rows from a saved run."""

import argparse

from hf_seqgan.cli.flags import add_attribute_flag, add_flags, given_attributes, given_settings
from hf_seqgan.synthesis.settings import SampleSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", help="A run's folder or Hub name.")
    parser.add_argument("-n", type=int, help="How many rows. By default 10, or one for each of --requests.")
    add_attribute_flag(parser)
    parser.add_argument("--requests", metavar="FILE", help="A table with the attributes of each row to write.")
    parser.add_argument("--output", metavar="FILE", help="A new .txt, .csv, .tsv, .json, .jsonl, .parquet or .xlsx.")
    add_flags(parser, SampleSettings)


def run(args: argparse.Namespace) -> None:
    settings, attributes = given_settings(args, SampleSettings), given_attributes(args)

    from hf_seqgan.data.writing import write_rows
    from hf_seqgan.seqgan import SeqGAN

    gan = SeqGAN.from_pretrained(args.run)
    batches = gan.stream(args.n, attributes=attributes, requests=args.requests, **settings)
    write_rows(batches, args.output, text_column=gan.schema.text_column)
