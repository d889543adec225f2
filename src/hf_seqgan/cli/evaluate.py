"""Score a run, or any system's samples, against held-out real text."""

import argparse
import json
from pathlib import Path

from hf_seqgan.cli.flags import add_flags, add_reading_flags, given_reading, given_settings
from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.settings import EvaluationSettings

RUN_ONLY = ("n", "temperature", "candidates", "model", "raw")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("samples", help="A file of samples, or a run's folder or Hub name.")
    parser.add_argument("--references", required=True, metavar="FILE", help="Real text that training never saw.")
    parser.add_argument("--training", metavar="FILE", help="The training text, to count copies of it.")
    parser.add_argument("--attribute_columns", nargs="+", default=(), help="Labels to judge. A run knows its own.")
    add_reading_flags(parser, "text_column")
    parser.add_argument("-n", type=int, help="Samples to draw from a run. By default as many as the references.")
    parser.add_argument("--temperature", type=float, help="The temperature at which a run is sampled.")
    parser.add_argument("--candidates", type=int, help="Texts of which a run's discriminator picks each sample.")
    parser.add_argument("--model", choices=("seqgan", "mle"), help="Which of a run's generators to sample.")
    parser.add_argument("--raw", metavar="BOOL", help="false scores a run's samples after the filters.")
    parser.add_argument("--json", action="store_true", help="Print one flat JSON object.")
    add_flags(parser, EvaluationSettings)


def run(args: argparse.Namespace) -> None:
    settings = given_settings(args, EvaluationSettings, extra=(*RUN_ONLY, "training", "text_column"))
    settings |= given_reading(args)
    path = Path(args.samples)
    if path.is_dir() or not (path.exists() or path.suffix):
        from hf_seqgan.seqgan import SeqGAN

        gan = SeqGAN.from_pretrained(args.samples, device=settings.pop("device", None))
        scores = gan.evaluate(args.references, **settings)
    else:
        from hf_seqgan.evaluation.scores import evaluate_samples

        for name in settings.keys() & RUN_ONLY:
            raise InputError(f"{name} applies to a run, but {args.samples} is a file of samples.")
        scores = evaluate_samples(args.samples, args.references, attribute_columns=args.attribute_columns, **settings)
    if args.json:
        print(json.dumps(scores, ensure_ascii=False))
    else:
        for name, value in scores.items():
            print(f"{name:<32} {value:.4f}" if isinstance(value, float) else f"{name:<32} {value}")
