"""A user's function of texts as a reward."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from transformers import PreTrainedTokenizerFast

from hf_seqgan.data.tokenization import decode_texts
from hf_seqgan.errors import InputError, TrainingError

RewardFunction = Callable[[list[str]], Sequence[float]]


@dataclass
class OwnReward:
    function: RewardFunction
    tokenizer: PreTrainedTokenizerFast

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise InputError("reward_function should be a function from a list of texts to a list of numbers.")

    def __call__(self, input_ids: Tensor) -> Tensor:
        texts = decode_texts(self.tokenizer, input_ids.tolist())
        rewards = torch.as_tensor(self.function(texts), dtype=torch.float32, device=input_ids.device)
        if rewards.shape != (len(texts),) or not rewards.isfinite().all():
            raise TrainingError("reward_function must return one finite number for each text.")
        return rewards
