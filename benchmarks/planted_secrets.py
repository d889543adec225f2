"""Plant made-up secrets in real rows, train, and count those that come out. See docs/sharing.md."""

import argparse
import random
import tempfile
from collections.abc import Iterable
from pathlib import Path

import torch
from measures import print_header, print_row

from hf_seqgan import SeqGAN
from hf_seqgan.data.reading import read_rows

SECRETS, REPEATS = 90, 10

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("file")
parser.add_argument("--text_column")
parser.add_argument("--rows", type=int, default=3000)
parser.add_argument("--times", type=float, default=10, help="Samples for each row.")
parser.add_argument("--tokenizer")
parser.add_argument("--generator_model")
args, rng = parser.parse_args(), random.Random(0)


def name() -> str:
    return "".join(rng.choice("bdgkmprstvz") + rng.choice("aeiou") for _ in range(4))


texts = rng.sample(next(iter(read_rows(args.file, text_column=args.text_column).values())), args.rows)
secrets = [[name().title(), str(rng.randrange(10**9, 10**10)), f"{name()}@example.org"][i % 3] for i in range(SECRETS)]
for row, secret in enumerate(secrets):
    texts[row] += f" {secret}" if texts[row].isascii() else secret
texts += texts[: SECRETS // 10] * (REPEATS - 1)
gan = SeqGAN.fit(
    texts, tokenizer=args.tokenizer, generator_model=args.generator_model, adversarial_steps=0, discriminator_steps=20
)
count = round(args.times * args.rows)


def found(contents: Iterable[str]) -> int:
    joined = "\n".join(contents).lower()
    return sum(secret.lower().partition("@")[0] in joined for secret in secrets)


def generated() -> Iterable[str]:
    torch.manual_seed(0)
    for start in range(0, count, 500):
        ids = gan.generator.eval().generate(num_return_sequences=min(500, count - start))
        yield from gan.tokenizer.batch_decode(ids, skip_special_tokens=True)


with tempfile.TemporaryDirectory() as folder:
    gan.write(Path(folder), hub_name="me/run")
    uploaded = found(file.read_text("latin-1") for file in Path(folder).rglob("*.*"))
print_header("Samples", "In uploaded files", "In `sample`", "In `generate()`")
print_row(count, uploaded, found(gan.sample(count, seed=0)["text"][:]), found(generated()))
