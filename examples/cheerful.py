"""Steer text with a classifier from the Hub: python examples/cheerful.py coco/train.txt

The classifier reads every sample, so steering takes about 25 minutes on one core. `max_minutes` shortens it.
"""

import functools
import sys

from accelerate import PartialState
from transformers import Pipeline, pipeline

from hf_seqgan import SeqGAN


@functools.cache
def classifier() -> Pipeline:
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    return pipeline("text-classification", name, top_k=None, function_to_apply="none", truncation=True)


def cheerful(texts: list[str]) -> list[float]:
    """The logit of a positive sentiment. Only the order of rewards counts, so any scale will do."""
    results = classifier()(texts, batch_size=32)
    return [next(item["score"] for item in result if item["label"] == "POSITIVE") for result in results]


if __name__ == "__main__":
    gan = SeqGAN.fit(sys.argv[1], output_dir="runs/cheerful-example")
    steered = gan.finetune(reward_function=cheerful, output_dir="runs/cheerful-example-steered")
    if PartialState().is_main_process:
        print(*steered.sample(8, seed=0)["text"], sep="\n")
