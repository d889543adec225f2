"""The default LSTM beside pretrained generators, on the same labelled rows. See docs/pretrained.md.

python benchmarks/generators.py train.csv test.csv LABEL MODEL [MODEL ...]

The LSTM trains with its defaults, and each pretrained model by MLE alone. Each then writes one new text for each row.
"""

import argparse
import time

import pandas as pd
from measures import print_header, print_row

from hf_seqgan import SeqGAN
from hf_seqgan.data.reading import read_rows
from hf_seqgan.evaluation.scores import SampleScorer

KEYS = {"fluency_nll": "Fluency NLL", "self_bleu_4": "Self-BLEU-4", "near_copy_rate": "Near copies"}
KEYS |= {"label_accuracy": "Label", "usefulness": "Usefulness"}
MLE_ONLY = {"discriminator_steps": 0, "adversarial_steps": 0, "num_eval_samples": 16}

parser = argparse.ArgumentParser(description=__doc__)
for name in ("train", "test", "label"):
    parser.add_argument(name)
parser.add_argument("models", nargs="*")
parser.add_argument("--values", type=int, default=50, help="How many of the label's values to keep.")
parser.add_argument("--rows", type=int, default=40, help="Training rows for each of them.")
parser.add_argument("--fluency_model", default="openai-community/gpt2")
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()
if args.fluency_model in args.models:
    parser.error("The fluency model cannot be one of those that it judges.")
columns = {"attribute_columns": [args.label]}
train, test = (pd.DataFrame(read_rows(file, **columns)) for file in (args.train, args.test))
values = train[args.label].drop_duplicates().sample(args.values, random_state=args.seed)
train, test = (rows[rows[args.label].isin(values)] for rows in (train, test))
train = train.groupby(args.label).sample(args.rows, random_state=args.seed)
scorer = SampleScorer(test, training=train, fluency_model=args.fluency_model, fluency_rows=500, device="cpu", **columns)
examples = {}


def show(name: str, rows: pd.DataFrame, *seconds: float, skip: tuple[str, ...] = ()) -> None:
    scores = scorer.score(rows, skip=skip)
    added = scorer.score(pd.concat([train, rows]), skip=["copies", "labels", "fluency"])["usefulness"]
    figures = [f"{scores[key]:.3f}" if key in scores else "" for key in KEYS]
    print_row(name, *figures, f"{added:.3f}", *(f"{each:.1f} s" for each in seconds))
    examples[name] = rows.iloc[:: len(rows) // 5]


print_header("", *KEYS.values(), "Added to the real rows", "Training", "Sampling")
show("Real training rows", train, skip=("copies",))
for model in [None, *args.models]:
    began = time.process_time()
    settings = MLE_ONLY | {"generator_model": model} if model else {}
    gan = SeqGAN.fit(train, seed=args.seed, device="cpu", disable_tqdm=True, **columns, **settings)
    trained = time.process_time()
    samples = gan.sample(requests=train[[args.label]], novel=True, seed=args.seed).to_pandas()
    show(model or "LSTM", samples, trained - began, time.process_time() - trained)
for name, rows in examples.items():
    print(f"\n{name}\n{rows.to_csv(index=False)}", end="")
