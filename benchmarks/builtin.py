"""How often a run on the built-in corpus says what was asked, by the grammar's own rules.

python benchmarks/builtin.py RUN
"""

import random
import sys
from statistics import fmean

from hf_seqgan import SeqGAN
from hf_seqgan.data.builtin import ATTRIBUTE_COLUMNS, builtin_rows, read_attributes

COUNT = 5000

gan, corpus, rng = SeqGAN.from_pretrained(sys.argv[1]), builtin_rows(), random.Random(0)
seen = set(zip(*(corpus[name] for name in ATTRIBUTE_COLUMNS), strict=True))
drawn = (tuple(rng.choice(gan.attributes[name]) for name in ATTRIBUTE_COLUMNS) for _ in range(10 * COUNT))
unseen = [dict(zip(ATTRIBUTE_COLUMNS, row, strict=True)) for row in drawn if row not in seen][:COUNT]

print("| |", " | ".join(ATTRIBUTE_COLUMNS), "|\n" + "|---" * (1 + len(ATTRIBUTE_COLUMNS)) + "|")
for name, requests in (("The corpus's mix", None), ("Unseen combinations", unseen)):
    rows = [(row, read_attributes(row["text"])) for row in gan.sample(COUNT, requests=requests, seed=0)]
    shares = (fmean(asked[column] == said[column] for asked, said in rows) for column in ATTRIBUTE_COLUMNS)
    print(f"| {name} |", " | ".join(f"{share:.3f}" for share in shares), "|")
