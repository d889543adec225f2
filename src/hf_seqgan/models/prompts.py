"""What a pretrained language model reads: the start token, its attributes as lines of text, and then the text."""

import contextlib
from collections.abc import Iterator

import torch
from torch import Tensor
from transformers import PreTrainedModel

from hf_seqgan.errors import InputError
from hf_seqgan.models.attributes import UNSTATED
from hf_seqgan.models.tokens import filler_id, pad


def model_inputs(model: PreTrainedModel, input_ids: Tensor, attribute_ids: Tensor | None) -> dict[str, Tensor]:
    """`input_ids` with the attribute lines put in and padding on the left, so that its columns stay the last ones."""
    if attribute_ids is None or not attribute_ids.numel():
        heads = [[start] for start in input_ids[:, 0].tolist()]
    else:
        lines = model.config.attribute_line_ids
        heads = [
            [
                model.config.bos_token_id,
                *(t for i, value in enumerate(row) if value != UNSTATED for t in lines[i][value]),
            ]
            for row in attribute_ids.tolist()
        ]
    head_ids = pad([head[::-1] for head in heads], -1).flip(1).to(input_ids.device)
    ids = torch.cat([head_ids, input_ids[:, 1:]], dim=1)
    if ids.shape[1] > (limit := getattr(model.config, "max_position_embeddings", ids.shape[1])):
        raise InputError(f"A text has {ids.shape[1]:,} tokens, but the generator reads only {limit:,}.")
    mask = ids >= 0
    return {
        "input_ids": ids.where(mask, filler_id(model.config)),
        "attention_mask": mask.long(),
        "position_ids": (mask.cumsum(1) - 1).clamp(min=0),
    }


@contextlib.contextmanager
def head_reading(model: PreTrainedModel, mask: Tensor) -> Iterator[list[Tensor]]:
    """Show the output layer, which may be half of the model, only the positions that matter.

    The list gets its whole input at the columns of `mask`.
    """
    features: list[Tensor] = []

    def select(_: object, inputs: tuple[Tensor, ...]) -> Tensor:
        features.append(inputs[0][:, -mask.shape[1] :])
        return features[-1][mask][None]

    with model.get_output_embeddings().register_forward_pre_hook(select):
        yield features
