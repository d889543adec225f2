"""Fluency and BLEU beside variety, with and without guided sampling. Each run is one seed; copies are redrawn.

python benchmarks/fluency.py train.txt test.txt RUN [RUN ...] --temperatures 1.0 0.9 --candidates 1
"""

import argparse
import statistics

from hf_seqgan import SeqGAN
from hf_seqgan.data.reading import read_rows
from hf_seqgan.evaluation.fluency import FluencyModel
from hf_seqgan.evaluation.rows import draw_rows
from hf_seqgan.evaluation.scores import SampleScorer

FLUENCY_ROWS = 2000
KEYS = ("self_bleu_4", "fluency_nll", "bleu_4", "near_copy_rate", "distinct_1", "length_mean")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("train")
parser.add_argument("test")
parser.add_argument("runs", nargs="*", help="Without any, the training text is scored.")
parser.add_argument("--temperatures", type=float, nargs="+", default=[1.0])
parser.add_argument("--candidates", type=int, default=1)
args = parser.parse_args()
train, test = (read_rows(file)["text"] for file in (args.train, args.test))
scorer, judge = SampleScorer(test, training=train, tokenize="whitespace"), FluencyModel("distilbert/distilgpt2")


def scores(texts: list[str]) -> dict[str, float]:
    return scorer.score(texts) | {
        "fluency_nll": judge.nll([texts[row] for row in draw_rows(len(texts), FLUENCY_ROWS, seed=0)])
    }


def show(name: str, rows: list[dict[str, float]]) -> None:
    print(
        f"| {name} |", " | ".join(f"{statistics.fmean(row[key] for row in rows):.3f}" for key in KEYS), "|", flush=True
    )


print("| |", " | ".join(KEYS), "|\n" + "|---" * (1 + len(KEYS)) + "|")
if not args.runs:
    show("Real training text", [scores(train)])
for temperature in args.temperatures if args.runs else ():
    rows = []
    for run in args.runs:
        gan = SeqGAN.from_pretrained(run)
        options = {"temperature": temperature, "candidates": args.candidates, "seed": gan.info["settings"]["seed"]}
        rows.append(scores(gan.sample(len(test), novel=True, **options)["text"][:]))
        show(f"{run}, {temperature}", rows[-1:])
    show(f"Mean, {temperature}", rows)
