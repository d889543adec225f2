"""Time BLEU and Self-BLEU 2-5 against fast-bleu (`pip install fast-bleu`), from lines of text to mean scores.

python benchmarks/bleu.py samples.txt references.txt
"""

import argparse
import time
from pathlib import Path
from statistics import fmean

from fast_bleu import BLEU, SelfBLEU

from hf_seqgan.evaluation.bleu import bleu, self_bleu
from hf_seqgan.evaluation.words import split_words


def ours(samples: list[str], references: list[str]) -> list[float]:
    words = split_words(samples)
    return [*bleu(words, split_words(references)).values(), *self_bleu(words).values()]


def theirs(samples: list[str], references: list[str]) -> list[float]:
    weights = {str(order): (1 / order,) * order for order in range(2, 6)}
    words = [text.split() for text in samples]
    quality = BLEU([text.split() for text in references], weights).get_score(words)
    sameness = SelfBLEU(words, weights).get_score()
    return [fmean(scores[order]) for scores in (quality, sameness) for order in weights]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path, help="one tokenised text a line")
    parser.add_argument("references", type=Path)
    arguments = parser.parse_args()
    samples, references = (path.read_text("utf-8-sig").splitlines() for path in vars(arguments).values())
    print(f"{len(samples):,} samples, {len(references):,} references; BLEU 2-5, then Self-BLEU 2-5")
    seconds = []
    for name, run in (("hf_seqgan", ours), ("fast-bleu", theirs)):
        start = time.perf_counter()
        scores = run(samples, references)
        seconds.append(time.perf_counter() - start)
        print(f"{name} {seconds[-1]:7.2f} s ", *(f"{score:.4f}" for score in scores))
    print(f"{seconds[1] / seconds[0]:.1f} times as fast")


if __name__ == "__main__":
    main()
