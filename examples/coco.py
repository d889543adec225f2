"""Captions without labels, scored beside the MLE model: python examples/coco.py coco/train.txt coco/test.txt"""

import sys

from accelerate import PartialState

from hf_seqgan import SeqGAN

train_file, test_file = sys.argv[1:]
gan = SeqGAN.fit(train_file, output_dir="runs/coco-example")

if PartialState().is_main_process:
    print(*gan.sample(5, seed=0)["text"], sep="\n")
    for model in ("mle", "seqgan"):
        scores = gan.evaluate(test_file, model=model, tokenize="whitespace")
        print(model, {name: round(scores[name], 3) for name in ("bleu_4", "self_bleu_4", "heldout_nll")})
