"""MaliGAN (Che et al. 2017) as an objective of your own: python examples/maligan.py coco/train.txt

With D the discriminator's P(real), D / (1 - D) estimates how much likelier a text is under the data than under the
generator. Weighting samples by it makes them stand in for real text, and the update a step of maximum likelihood.
"""

import sys

from accelerate import PartialState
from torch import Tensor

from hf_seqgan import Samples, SeqGAN


def maligan(samples: Samples, rewards: Tensor) -> Tensor:
    """`rewards` is (B, T). With `reward_mode="sequence"`, each token holds the P(real) of its whole text."""
    weights = rewards[:, 0].logit(eps=1e-6).softmax(0)  # D / (1 - D), scaled to sum to 1.
    baseline = 1 / len(weights)
    return -((weights - baseline) * samples.log_probs.sum(1)).sum()


if __name__ == "__main__":
    gan = SeqGAN.fit(
        sys.argv[1],
        objective=maligan,
        recipe="paper",  # Its reward is the plain P(real).
        reward_mode="sequence",
        discriminator_updates=1,
        adversarial_learning_rate=3e-4,
        keep="last",  # See what the objective does, even if MLE was better.
        output_dir="runs/maligan-example",
    )
    if PartialState().is_main_process:
        print(gan.info["evaluation"]["verdict"]["headline"])
        print(*gan.sample(5, seed=0)["text"], sep="\n")
