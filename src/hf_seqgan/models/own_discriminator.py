"""Any `nn.Module` as a `Discriminator`."""

import copy
import inspect
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedConfig, PreTrainedTokenizerFast

from hf_seqgan.devices import batch_limit
from hf_seqgan.errors import InputError
from hf_seqgan.models.modes import inference
from hf_seqgan.models.protocols import Discriminator, Sequences
from hf_seqgan.models.tokens import token_mask

TOKENS_AT_ONCE = 2**14


@dataclass
class OwnDiscriminator(Discriminator):
    """`model` takes `input_ids`, and whichever of `attention_mask` and `attribute_ids` its `forward` names.

    It returns (B,) log-odds of "real", or (B, 2) logits in which label 1 is real, alone or as `logits`.
    """

    model: nn.Module
    generator_config: PreTrainedConfig
    kind = "own"

    def log_odds(self, batch: Sequences) -> Tensor:
        rows = max(1, batch_limit(batch.input_ids.device, TOKENS_AT_ONCE, per_gib=2**11) // batch.input_ids.shape[1])
        with inference(self.model):
            return torch.cat(list(map(self._forward, batch.input_ids.split(rows), batch.attribute_ids.split(rows))))

    def loss(self, batch: Sequences, labels: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(self._forward(batch.input_ids, batch.attribute_ids), labels.float())

    def grown(self, config: PreTrainedConfig, tokenizer: PreTrainedTokenizerFast) -> nn.Module:
        before = self.generator_config
        if (config.vocab_size, config.attribute_values) != (before.vocab_size, before.attribute_values):
            raise InputError("The new rows bring words or values that your own discriminator has no room for.")
        return copy.deepcopy(self.model)

    def save(self, folder: Path, tokenizer: PreTrainedTokenizerFast) -> None:
        """Only the weights: a run never holds code that opening it would need."""
        folder.mkdir(exist_ok=True)
        weights = {name: values.contiguous().clone() for name, values in self.model.state_dict().items()}
        save_file(weights, folder / "model.safetensors")

    def _forward(self, input_ids: Tensor, attribute_ids: Tensor) -> Tensor:
        offered = {"attention_mask": token_mask(input_ids, self.generator_config), "attribute_ids": attribute_ids}
        named = inspect.signature(self.model.forward).parameters
        output = self.model(input_ids, **{name: offered[name] for name in offered if name in named})
        logits, rows = getattr(output, "logits", output).float(), len(input_ids)
        if logits.shape not in ((rows,), (rows, 1), (rows, 2)):
            raise InputError(f"The discriminator must give one or two logits a text, not {tuple(logits.shape)}.")
        return logits.diff()[:, 0] if logits.shape == (rows, 2) else logits.flatten()


class SavedWeights(nn.Module):
    """Stands in for a user's module in a run that was opened without it."""

    def __init__(self, weights: dict[str, Tensor]) -> None:
        super().__init__()
        self.weights = weights

    def state_dict(self, *args: Any, **kwargs: Any) -> Any:
        return self.weights

    def forward(self, input_ids: Tensor) -> NoReturn:
        raise InputError("This run has a discriminator of its own class. Give one to from_pretrained as discriminator.")
