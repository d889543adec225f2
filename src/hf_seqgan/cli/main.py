"""The `hf-seqgan` command."""

import argparse
import atexit
import difflib
import gc
import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from hf_seqgan.errors import InputError, TrainingError

COMMANDS = ("train", "sample", "fill", "top-up", "score", "evaluate", "train-images", "experiment")


class _Parser(argparse.ArgumentParser):
    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """argparse would leave a command's unknown flags to the top parser, which does not know the right ones."""
        parsed, unknown = super().parse_known_args(args, namespace)
        if unknown:
            close = difflib.get_close_matches(unknown[0].partition("=")[0], self._option_string_actions, n=1)
            hint = f" (did you mean {close[0]}?)" if close and unknown[0].startswith("-") else ""
            self.error(f"unrecognized arguments: {' '.join(unknown)}{hint}")
        return parsed, unknown

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message}. See `{self.prog} --help`.\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="hf-seqgan", description="Train a SeqGAN on your own text and sample from it.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = importlib.import_module(f"hf_seqgan.cli.{name.replace('-', '_')}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(execute=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    # The imports make millions of lasting objects. Searching them for garbage, again at exit too, costs a second.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # On Windows a pipe would take the code page.
    logging.basicConfig(format="%(message)s")
    logging.getLogger("hf_seqgan").setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.WARNING)
    # Bars for loading a few megabytes of weights are noise.
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        args.execute(args)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, TrainingError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt as interrupt:
        print(str(interrupt) or "Interrupted.", file=sys.stderr)
        return 130
    return 0
