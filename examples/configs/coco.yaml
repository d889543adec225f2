# accelerate launch -m hf_seqgan train --config examples/configs/coco.yaml
# The keys are the flags of `hf-seqgan train`, and flags override them.
source: coco/train.txt
tokenizer: word
reward_mode: rollouts
num_rollouts: 2
seed: 0
