"""With 10 real rows for each label, does adding samples help a classifier more than repeating those rows?

python benchmarks/few_rows.py train.csv test.csv LABEL [--seeds 0 1 2] [--generator_model NAME ...]
"""

import argparse
import statistics
from collections import defaultdict

import pandas as pd

from hf_seqgan import SeqGAN
from hf_seqgan.cli.flags import add_flags, given_settings
from hf_seqgan.data.reading import read_rows
from hf_seqgan.evaluation.labels import Judge
from hf_seqgan.training.settings import ModelSettings, PhaseSettings

REAL_ROWS = 10

parser = argparse.ArgumentParser(description=__doc__)
for name in ("train", "test", "label"):
    parser.add_argument(name)
parser.add_argument("--seeds", type=int, nargs="+", default=(0, 1, 2))
parser.add_argument("--samples", type=int, default=4, help="Samples for each real row.")
add_flags(parser, ModelSettings, PhaseSettings)
args = parser.parse_args()
train, test = (pd.DataFrame(read_rows(file, attribute_columns=[args.label])) for file in (args.train, args.test))


def accuracy(*tables: pd.DataFrame) -> float:
    rows = pd.concat(tables)
    judge = Judge(rows["text"].tolist(), {args.label: rows[args.label].tolist()}, max_rows=len(rows))
    return judge.accuracy(test["text"].tolist(), {args.label: test[args.label].tolist()})[args.label]


arms = defaultdict(list)
for seed in args.seeds:
    real = train.groupby(args.label).sample(REAL_ROWS, random_state=seed)
    gan = SeqGAN.fit(
        real, attribute_columns=[args.label], seed=seed, **given_settings(args, ModelSettings, PhaseSettings)
    )
    arms["Real rows"].append(accuracy(real))
    arms["Oversampled"].append(accuracy(*[real] * (1 + args.samples)))
    for model in ("mle", "seqgan") if gan.info["selection"] and gan.info["selection"]["steps"] else ("mle",):
        samples = gan.sample(args.samples * len(real), requests=real[[args.label]], model=model, seed=seed).to_pandas()
        arms[f"With {model} samples"].append(accuracy(real, samples))
        arms[f"Oversampled, with {model} samples"].append(accuracy(*[real] * args.samples, samples))
for name, values in arms.items():
    print(f"| {name} | {statistics.fmean(values):.3f} | {' '.join(f'{value:.3f}' for value in values)} |")
