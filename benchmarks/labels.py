"""The tables of docs/results.md: real text beside each run's MLE model and its saved generator.

python benchmarks/labels.py train.csv test.csv RUN [RUN ...]
"""

import sys

import numpy as np
from measures import print_header, print_row

from hf_seqgan import SeqGAN
from hf_seqgan.data.reading import read_rows
from hf_seqgan.evaluation.scores import SampleScorer

KEYS = {"label_accuracy": "Label", "bleu_4": "BLEU-4", "self_bleu_4": "Self-BLEU-4", "length_mean": "Length"}
KEYS |= {"usefulness": "Usefulness", "copy_rate": "Copies"}
TEMPERATURES = (1.15, 1.07, 0.93)

gans = {run: SeqGAN.from_pretrained(run) for run in sys.argv[3:]}
first = gans[sys.argv[3]]
columns = {"text_column": first.schema.text_column, "attribute_columns": list(first.attributes)}
train, test = (read_rows(file, **columns) for file in sys.argv[1:3])
scorer = SampleScorer(test, training=train, max_order=4, **columns)
wanted = {"requests": train} if first.attributes else {"n": len(next(iter(train.values())))}


def scores(gan: SeqGAN, skip: tuple[str, ...] = (), **settings: object) -> dict[str, float]:
    return scorer.score(gan.sample(seed=0, **wanted, **settings), skip=skip)


def show(name: str, found: dict[str, float]) -> None:
    print_row(name, *(f"{found[key]:.3f}" if key in found else "" for key in KEYS))


print_header("", *KEYS.values())
show("Real training text", scorer.score(train, skip=["copies"]))
for run, gan in gans.items():
    mle, own = scores(gan, model="mle"), scores(gan)
    curve = [mle, *(scores(gan, ("usefulness", "copies"), model="mle", temperature=t) for t in TEMPERATURES)]
    curve.sort(key=lambda point: point["self_bleu_4"])
    variety = [point["self_bleu_4"] for point in curve]
    keys = [key for key in KEYS if all(key in point for point in curve)]
    show(f"{run}: MLE", mle)
    show("MLE at equal variety", {k: np.interp(own["self_bleu_4"], variety, [p[k] for p in curve]) for k in keys})
    show("SeqGAN", own)
    show("SeqGAN without the filters", scores(gan, raw=True))
