"""Repeat a published experiment, and print its table."""

import argparse
import importlib

from hf_seqgan.cli.flags import add_flags, given_settings
from hf_seqgan.experiments.settings import (
    BatchSizeSettings,
    CocoSettings,
    DigitsSettings,
    ExperimentSettings,
    ModeCollapseSettings,
    OracleSettings,
)

EXPERIMENTS: dict[str, type[ExperimentSettings]] = {
    "oracle": OracleSettings,
    "coco": CocoSettings,
    "batch-size": BatchSizeSettings,
    "digits": DigitsSettings,
    "mode-collapse": ModeCollapseSettings,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    experiments = parser.add_subparsers(dest="experiment", required=True, metavar="NAME")
    for name, settings in EXPERIMENTS.items():
        add_flags(experiments.add_parser(name, help=settings.__doc__, allow_abbrev=False), settings, config=True)


def run(args: argparse.Namespace) -> None:
    settings_class = EXPERIMENTS[args.experiment]
    settings = settings_class(**given_settings(args, settings_class))
    module = importlib.import_module(f"hf_seqgan.experiments.{args.experiment.replace('-', '_')}")
    print(module.run(settings), end="")
