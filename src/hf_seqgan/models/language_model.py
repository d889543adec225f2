"""Any causal language model as the generator. It reads its attributes as lines of text after the start token."""

import contextlib
import copy
from collections.abc import Iterator, Mapping, Sequence

import torch
from torch import Tensor
from transformers import DynamicCache, PreTrainedModel, PreTrainedTokenizerBase
from transformers.cache_utils import LinearAttentionCacheLayerMixin

from hf_seqgan.errors import InputError
from hf_seqgan.models.attributes import UNSTATED, attribute_line
from hf_seqgan.models.tokens import filler_id, pad


def adapt_tokenizer(tokenizer: PreTrainedTokenizerBase) -> None:
    """Let the end token stand in for a missing start or padding token."""
    if tokenizer.eos_token is None:
        raise InputError("The generator's tokenizer has no end token.")
    tokenizer.bos_token = tokenizer.bos_token or tokenizer.eos_token
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    tokenizer.padding_side = "left"


def adapt_language_model(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, attributes: Mapping[str, Sequence[str]], max_length: int
) -> None:
    """Record in the model's configs what `SeqGANGeneratorConfig` has built in."""
    if any(isinstance(layer, LinearAttentionCacheLayerMixin) for layer in DynamicCache(config=model.config).layers):
        raise InputError(f"{type(model).__name__} has recurrent layers, whose cache cannot be cut at a prefix.")
    line_ids = [
        tokenizer(
            [attribute_line(name, value) for value in values], add_special_tokens=False, split_special_tokens=True
        )["input_ids"]
        for name, values in attributes.items()
    ]
    total_length = 1 + max_length + sum(max(map(len, column)) for column in line_ids)
    if total_length > (limit := getattr(model.config, "max_position_embeddings", total_length)):
        raise InputError(f"Texts with their attributes take {total_length} tokens, but the model reads {limit}.")
    token_ids = {name: getattr(tokenizer, name) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
    special = {i for i, token in tokenizer.added_tokens_decoder.items() if token.special}
    silent = sorted(special.union(range(len(tokenizer), model.config.vocab_size)) - {tokenizer.eos_token_id})
    model.config.update(
        token_ids
        | {
            "attribute_names": list(attributes),
            "attribute_values": [list(values) for values in attributes.values()],
            "attribute_line_ids": line_ids,
            "silent_token_ids": silent,
            "max_sequence_length": max_length,
        }
    )
    model.config.task_specific_params = None  # A pipeline would take its sampling settings from here.
    model.generation_config = type(model.generation_config)(
        **token_ids, do_sample=True, top_k=0, temperature=1.0, max_length=total_length, suppress_tokens=silent or None
    )


def merged(generator: PreTrainedModel) -> PreTrainedModel:
    """The generator with any adapter merged into a copy, which then loads without PEFT."""
    return copy.deepcopy(generator).merge_and_unload() if hasattr(generator, "merge_and_unload") else generator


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


def logits_at(model: PreTrainedModel, input_ids: Tensor, attribute_ids: Tensor | None, mask: Tensor) -> Tensor:
    """(tokens, V) logits after those of `input_ids` that `mask` selects."""
    with head_reading(model, mask):
        return model(**model_inputs(model, input_ids, attribute_ids), use_cache=False).logits[0].float()


@contextlib.contextmanager
def head_reading(model: PreTrainedModel, mask: Tensor) -> Iterator[None]:
    """Show the output layer, which may be half of the model, only the positions that matter."""
    head = model.get_output_embeddings()
    with head.register_forward_pre_hook(lambda _, inputs: inputs[0][:, -mask.shape[1] :][mask][None]):
        yield
