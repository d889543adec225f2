"""How well `score` tells held-out real rows from each kind of junk, as an AUC.

python benchmarks/junk.py RUN test.csv OTHER_CORPUS [OTHER_CORPUS ...]
"""

import random
import sys
from pathlib import Path

from measures import print_header, print_row
from sklearn.metrics import roc_auc_score

from hf_seqgan import SeqGAN
from hf_seqgan.data.reading import read_rows

COUNT = 1000

gan, rng = SeqGAN.from_pretrained(sys.argv[1]), random.Random(0)
real = rng.sample(read_rows(sys.argv[2], text_column=gan.schema.text_column)[gan.schema.text_column], COUNT)
split, join = (str.split, " ".join) if sum(" " in text for text in real) > COUNT / 2 else (list, "".join)


def mash() -> str:
    return " ".join("".join(rng.choices("asdfghjkl", k=rng.randint(3, 8))) for _ in range(rng.randint(1, 10)))


junk = {
    "Keyboard mash": [mash() for _ in real],
    "Shuffled": [join(rng.sample(words, len(words))) for words in map(split, real) if len(set(words)) > 2],
    "Two words": [join(words[:2]) for words in map(split, real) if len(words) > 2],
    "Half a text": [join(words[: len(words) // 2]) for words in map(split, real) if len(words) > 2],
    "Five texts in one": [join(rng.sample(real, 5)) for _ in real],
    **{Path(file).parent.name: rng.sample(read_rows(file)["text"], COUNT) for file in sys.argv[3:]},
}
scores = gan.score(real)
print_header(*junk)
print_row(*(f"{roc_auc_score([1] * COUNT + [0] * len(rows), scores + gan.score(rows)):.3f}" for rows in junk.values()))
