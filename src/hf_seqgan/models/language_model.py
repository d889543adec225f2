"""Any causal language model as a `Generator`."""

import copy
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import GenerationConfig, PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.devices import batch_limit
from hf_seqgan.errors import InputError
from hf_seqgan.models.attributes import attribute_line
from hf_seqgan.models.fast.cached_decoder import CachedDecoder, row_limit
from hf_seqgan.models.fast.categorical import Categorical
from hf_seqgan.models.fast.stock_layers import quick_layers
from hf_seqgan.models.fast.wide_head import MIN_WORDS, thinned_nll
from hf_seqgan.models.generator import NEVER
from hf_seqgan.models.modes import inference
from hf_seqgan.models.prompts import head_reading, model_inputs
from hf_seqgan.models.protocols import Decoder, Generator
from hf_seqgan.models.tokens import silent_ids


@dataclass
class LanguageModel(Generator):
    model: PreTrainedModel
    kind: str

    @property
    def tokens_at_once(self) -> int:
        return batch_limit(self.model.device, 2**10, per_gib=64)

    @property
    def prompts_at_once(self) -> int:
        return row_limit(self.model.device)  # Each has a cache of its own.

    def log_probs(self, input_ids: Tensor, attribute_ids: Tensor | None, mask: Tensor, temperature: float) -> Tensor:
        logits, silent = self._read(input_ids, attribute_ids, mask)[1], silent_ids(self.model.config)
        logits = (logits.float() / temperature).index_fill_(1, input_ids.new_tensor(silent), NEVER)
        return -F.cross_entropy(logits, input_ids[:, 1:][mask], reduction="none")

    def weighted_nll(self, input_ids: Tensor, attribute_ids: Tensor | None, mask: Tensor, weights: Tensor) -> Tensor:
        config, head = self.model.config, self.model.get_output_embeddings()
        is_wide = getattr(config, "plain_head", False) and config.vocab_size >= MIN_WORDS
        if not (is_wide and input_ids.is_cpu and mask.any()):
            return -(weights * self.log_probs(input_ids, attribute_ids, mask, 1.0)).sum()
        features = self._read(input_ids, attribute_ids, torch.zeros_like(mask))[0][mask].float()
        with torch.autocast("cpu", enabled=False), quick_layers(self.model):
            return thinned_nll(features, head, silent_ids(config), input_ids[:, 1:][mask], weights)

    def decoder(self, input_ids: Tensor, attribute_ids: Tensor | None, choice: Categorical, length: int) -> Decoder:
        return CachedDecoder(self.model, input_ids, attribute_ids, choice, length)

    def adapt(self, tokenizer: PreTrainedTokenizerFast) -> None:
        config = self.model.config
        adapt_tokenizer(tokenizer)
        ids = {name: getattr(tokenizer, name) for name in ("bos_token_id", "eos_token_id", "pad_token_id")}
        config.update(ids | {name: getattr(config, name, []) for name in ("attribute_names", "attribute_values")})
        self._require_exact_cache()
        config.plain_head = self._has_plain_head()
        as_text = {"add_special_tokens": False, "split_special_tokens": True}
        config.attribute_line_ids = [
            tokenizer([attribute_line(name, value) for value in values], **as_text)["input_ids"]
            for name, values in zip(config.attribute_names, config.attribute_values, strict=True)
        ]
        special = {i for i, token in tokenizer.added_tokens_decoder.items() if token.special}
        silent = sorted(special.union(range(len(tokenizer), config.vocab_size)) - {tokenizer.eos_token_id})
        config.silent_token_ids = silent
        config.task_specific_params = None  # A pipeline would take its sampling settings from here.
        sampling = {"do_sample": True, "top_k": 0, "temperature": 1.0, "suppress_tokens": silent or None}
        self.model.generation_config.update(**GenerationConfig(**ids, **sampling).to_dict())

    def limit_length(self, length: int) -> None:
        config = self.model.config
        total = 1 + length + sum(max(map(len, column)) for column in config.attribute_line_ids)
        if total > (limit := getattr(config, "max_position_embeddings", total)):
            raise InputError(f"Texts with their attributes take {total} tokens, but the model reads {limit}.")
        config.max_sequence_length, self.model.generation_config.max_length = length, total

    def grown(self, vocab_size: int, attribute_values: list[list[str]]) -> PreTrainedModel:
        model = copy.deepcopy(self.model)
        model.config.attribute_values = attribute_values
        if vocab_size > model.config.vocab_size:
            model.resize_token_embeddings(vocab_size)
        return model

    def save(self, folder: Path) -> None:
        """An adapter is merged into a copy, which then loads without PEFT."""
        (copy.deepcopy(self.model).merge_and_unload() if self.kind == "lora" else self.model).save_pretrained(folder)

    def _read(self, input_ids: Tensor, attribute_ids: Tensor | None, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The output layer's input, (B, T, hidden), and the logits where `mask` is set."""
        inputs = model_inputs(self.model, input_ids[:, :-1], attribute_ids)
        with head_reading(self.model, mask) as features, quick_layers(self.model):
            logits = self.model(**inputs, use_cache=False).logits[0]
        return features[0], logits

    def _has_plain_head(self) -> bool:
        """Whether the logits are one linear layer's. Some models scale or cap them, and an adapter may add to them."""
        head, input_ids = self.model.get_output_embeddings(), torch.tensor([[1, 2]], device=self.model.device)
        with inference(self.model):
            features, logits = self._read(input_ids, None, input_ids[:, 1:] > 0)
            return not list(head.children()) and torch.equal(logits, F.linear(features, head.weight, head.bias)[0])

    def _require_exact_cache(self) -> None:
        """`AutoModelForCausalLM` also loads models that read ahead, or whose cache cannot be cut at a prefix."""
        rows = torch.arange(2, device=self.model.device)
        try:
            input_ids = rows.new_tensor([[1, 3, 4, 3], [1, 4, 3, 4]]) % self.model.config.vocab_size
            with inference(self.model):
                (decoder := CachedDecoder(self.model, input_ids, None, Categorical(), 4)).start(rows, 2 + 2 * rows)
                whole = self.model(input_ids).logits[rows, 1 + 2 * rows]
            exact = not reads_ahead(self.model) and torch.allclose(decoder.logits, whole, atol=0.02)
        except Exception:  # Each architecture fails in its own way.
            exact = False
        if not exact:
            raise InputError(
                f"{type(self.model).__name__} cannot be the generator: continuing from its cache does not give what "
                "reading the whole text does. Choose a causal transformer for text alone, such as GPT-2 or Llama."
            )


def adapt_tokenizer(tokenizer: PreTrainedTokenizerFast) -> None:
    """Let the end token stand in for a missing start or padding token."""
    if tokenizer.eos_token is None:
        raise InputError("The generator's tokenizer has no end token.")
    tokenizer.bos_token = tokenizer.bos_token or tokenizer.eos_token
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    tokenizer.padding_side = "left"


def reads_ahead(model: PreTrainedModel) -> bool:
    """Whether it sees the token that it is asked for, as a masked model such as BERT does."""
    with inference(model):
        one, other = model(input_ids=torch.tensor([[1, 2], [1, 3]], device=model.device)).logits[:, 0]
    return not torch.allclose(one, other, atol=1e-4)
