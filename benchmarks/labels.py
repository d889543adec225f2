"""The tables of docs/results.md: real text, the MLE model at several temperatures, and SeqGAN, guided or not.

python benchmarks/labels.py RUN train.csv test.csv
"""

import sys

from hf_seqgan import SeqGAN
from hf_seqgan.data.reading import read_rows
from hf_seqgan.evaluation.scores import SampleScorer

run, *files = sys.argv[1:]
gan = SeqGAN.from_pretrained(run)
columns = {"text_column": gan.schema.text_column, "attribute_columns": list(gan.attributes)}
train, test = (read_rows(file, **columns) for file in files)
scorer = SampleScorer(test, training=train, **columns)
keys = {f"label_accuracy_{name}": name for name in gan.attributes}
keys |= {"bleu_4": "BLEU-4", "self_bleu_4": "Self-BLEU-4", "copy_rate": "Copies", "usefulness": "Usefulness"}
keys["length_mean"] = "Length"

arms = {"Real training text": train}
arms |= {f"MLE, {t}": gan.sample(requests=train, model="mle", temperature=t, seed=0) for t in (1.0, 0.95, 0.9, 0.8)}
arms["SeqGAN, 1.0"] = gan.sample(requests=train, seed=0)
arms["SeqGAN, best of 4"] = gan.sample(requests=train, candidates=4, seed=0)
print("| |", " | ".join(keys.values()), "|\n" + "|---" * (1 + len(keys)) + "|")
for name, rows in arms.items():
    scores = scorer.score(rows)
    if rows is train:
        scores["copy_rate"] = scores["real_copy_rate"]  # Of the test rows.
    print(f"| {name} |", " | ".join(f"{scores[key]:.3f}" for key in keys), "|", flush=True)
