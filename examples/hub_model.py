"""distilgpt2 with LoRA against MiniLM, with a reward of your own: python examples/hub_model.py coco/train.txt"""

import sys

from accelerate import PartialState

from hf_seqgan import SeqGAN


def few_repeated_words(texts: list[str]) -> list[float]:
    return [len(set(words)) / max(1, len(words)) for words in map(str.split, texts)]


gan = SeqGAN.fit(
    sys.argv[1],
    generator_model="distilbert/distilgpt2",
    lora_rank=8,
    discriminator_model="sentence-transformers/all-MiniLM-L6-v2",
    reward_function=few_repeated_words,
    output_dir="runs/hub-model-example",
)

if PartialState().is_main_process:
    print(*gan.sample(5, seed=0)["text"], sep="\n")
