"""What steering toward examples/cheerful.py's classifier does to a run on English text.

python benchmarks/sentiment.py RUN test.txt
"""

import runpy
import sys
from pathlib import Path
from statistics import fmean

from measures import print_header, print_row

from hf_seqgan import SeqGAN, evaluate_samples

COUNT = 1000

cheerful = runpy.run_path(Path(__file__).parents[1] / "examples" / "cheerful.py")["cheerful"]
gan = SeqGAN.from_pretrained(sys.argv[1])
runs = {"Before": gan, "Steered": gan.finetune(reward_function=cheerful, disable_tqdm=True)}
print_header("", "Positive", "Distinct", "BLEU-4", "Self-BLEU-4", "First sample")
for name, run in runs.items():
    texts = run.sample(COUNT, seed=0)["text"][:]
    scores = evaluate_samples(texts, sys.argv[2], max_order=4)
    figures = fmean(logit > 0 for logit in cheerful(texts)), scores["unique_rate"], scores["bleu_4"]
    print_row(name, *(f"{figure:.3f}" for figure in (*figures, scores["self_bleu_4"])), texts[0])
