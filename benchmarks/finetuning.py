"""A run on all but ten values of a label, fine-tuned on those ten, beside a run that was trained on all.

python benchmarks/finetuning.py train.csv test.csv LABEL
"""

import sys
import time
from collections.abc import Callable

import pandas as pd
from measures import print_header, print_row

from hf_seqgan import SeqGAN, evaluate_samples
from hf_seqgan.data.reading import read_rows

*files, label = sys.argv[1:]
train, test = (pd.DataFrame(read_rows(file, attribute_columns=[label])) for file in files)
is_new = train[label].isin(train[label].drop_duplicates().sample(10, random_state=0))
quiet = {"disable_tqdm": True}


def show(name: str, make: Callable[[], SeqGAN], parts: tuple[str, ...] = ("new", "old")) -> SeqGAN:
    began, gan = time.perf_counter(), make()
    seconds, cells = time.perf_counter() - began, []
    for part, rows in (("new", train[is_new]), ("old", train[~is_new])):
        if part not in parts:
            cells += ["", "", ""]
            continue
        samples = gan.sample(3000, requests=rows[[label]].sample(frac=1, random_state=0), seed=0)
        scores = evaluate_samples(samples, test, attribute_columns=[label], max_order=4)
        cells += [f"{scores[key]:.3f}" for key in ("label_accuracy", "bleu_4", "self_bleu_4")]
    print_row(name, f"{seconds:.0f} s", *cells)
    return gan


print_header("", "Time", *(f"{part} {key}" for part in ("New:", "Old:") for key in ("label", "BLEU-4", "Self-BLEU-4")))
first = show("The old values", lambda: SeqGAN.fit(train[~is_new], attribute_columns=[label], **quiet), ("old",))
show("Fine-tuned", lambda: first.finetune(train[is_new], **quiet))
for rehearsal in (0, 8):
    show(f"rehearsal={rehearsal}", lambda r=rehearsal: first.finetune(train[is_new], rehearsal=r, **quiet))
show("Trained on all", lambda: SeqGAN.fit(train, attribute_columns=[label], **quiet))
