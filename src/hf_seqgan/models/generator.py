"""The LSTM generator."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import GenerationMixin, PreTrainedModel
from transformers.utils import ModelOutput

from .attributes import UNSTATED, AttributeEncoder, encode_request
from .configuration import SeqGANGeneratorConfig

NEVER = -1e4
"""A logit whose probability is exactly zero, without the NaNs that infinities breed."""
_TO_DRAW = UNSTATED - 1
_STOCK_LOOP_ONLY = ("streamer", "return_dict_in_generate", "custom_generate", "assistant_model")


@dataclass
class LSTMCache:
    """The recurrent state, each part (layers, B, hidden)."""

    hidden: Tensor
    cell: Tensor

    def reorder_cache(self, rows: Tensor) -> None:
        self.hidden, self.cell = self.hidden[:, rows], self.cell[:, rows]


@dataclass
class GeneratorOutput(ModelOutput):
    loss: Tensor | None = None
    logits: Tensor | None = None
    cache: LSTMCache | None = None


class SeqGANGenerator(PreTrainedModel, GenerationMixin):
    """A causal language model. The attribute code joins the LSTM's input and its output at every step."""

    config_class = SeqGANGeneratorConfig
    _tied_weights_keys = {"head.weight": "embedding.weight"}  # noqa: RUF012
    _input_embed_layer = "embedding"

    def __init__(self, config: SeqGANGeneratorConfig) -> None:
        super().__init__(config)
        self.loss_type = "ForCausalLM"
        output_size = config.embedding_size if config.tie_word_embeddings else config.hidden_size
        self.embedding = nn.Embedding(config.vocab_size, config.embedding_size)
        self.lstm = nn.LSTM(config.embedding_size, config.hidden_size, config.num_hidden_layers, batch_first=True)
        self.projection = (
            nn.Identity() if output_size == config.hidden_size else nn.Linear(config.hidden_size, output_size)
        )
        self.head = nn.Linear(output_size, config.vocab_size)
        if config.attribute_names:
            self.attribute_encoder = AttributeEncoder(config.attribute_values, config.embedding_size + output_size)
        if config.num_attribute_examples:
            shape = config.num_attribute_examples, len(config.attribute_names)
            self.register_buffer("attribute_examples", torch.zeros(shape, dtype=torch.long))
        # The stock defaults would sample from the top 50 tokens only.
        self.generation_config.update(
            do_sample=True, top_k=0, temperature=1.0, max_length=1 + config.max_sequence_length
        )
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        for name, parameter in module.named_parameters(recurse=False):
            if "bias" in name:
                nn.init.zeros_(parameter)
            else:
                nn.init.normal_(parameter, std=min(0.1, parameter.shape[1] ** -0.5))

    def remember_attributes(self, attribute_ids: Tensor) -> None:
        """Keep these combinations, in the proportions given, for `generate`."""
        self.config.num_attribute_examples = len(attribute_ids)
        self.register_buffer("attribute_examples", attribute_ids.clone())

    def get_output_embeddings(self) -> nn.Linear:
        return self.head

    def dropout(self, values: Tensor) -> Tensor:
        """On a CPU, the stock dropout spends a quarter of a training step on its random numbers."""
        if not (self.training and self.config.dropout and values.is_cpu):
            return nn.functional.dropout(values, self.config.dropout, self.training)
        words = torch.empty(-(-values.numel() // 4), dtype=torch.long).random_(-(2**63), None)
        kept = words.view(torch.int16)[: values.numel()] >= int((self.config.dropout - 0.5) * 2**16)
        return values * kept.view_as(values).to(values.dtype).div_(1 - self.config.dropout)

    def attribute_code(self, attribute_ids: Tensor | None, batch_size: int) -> tuple[Tensor, ...]:
        """What is added to the LSTM's input, (B, embedding), and to its output, (B, head input)."""
        sizes = [self.config.embedding_size, self.head.in_features]
        if attribute_ids is None or not attribute_ids.numel():
            return self.head.bias.new_zeros(batch_size, sum(sizes)).split(sizes, dim=1)
        if not self.config.attribute_names:
            raise ValueError("This generator has no attributes.")
        return self.attribute_encoder(attribute_ids).expand(batch_size, -1).split(sizes, dim=1)

    def features(
        self,
        input_ids: Tensor,
        attribute_ids: Tensor | None = None,
        mask: Tensor | None = None,
        cache: LSTMCache | None = None,
    ) -> tuple[Tensor, LSTMCache]:
        """The head's input at each position, (B, T, head input), and the last state."""
        input_code, output_code = self.attribute_code(attribute_ids, len(input_ids))
        inputs = self.dropout(self.embedding(input_ids)) + input_code[:, None]
        zeros = inputs.new_zeros(self.lstm.num_layers, len(inputs), self.lstm.hidden_size)
        state = (cache.hidden, cache.cell) if cache else (zeros, zeros)
        # Many CPUs have no half-precision LSTM, and cuDNN's would turn bfloat16 into float16.
        with torch.autocast(inputs.device.type, enabled=False):
            if mask is None or mask.all():
                outputs, state = self.lstm(inputs, state)
            else:
                steps = []
                for token, is_token in zip(inputs.split(1, dim=1), mask.bool().split(1, dim=1), strict=True):
                    _, (hidden, cell) = self.lstm(token, state)
                    state = hidden.where(is_token, state[0]), cell.where(is_token, state[1])
                    steps.append(state[0][-1])
                outputs = torch.stack(steps, dim=1)
        return self.projection(self.dropout(outputs)) + output_code[:, None], LSTMCache(*state)

    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        attribute_ids: Tensor | None = None,
        labels: Tensor | None = None,
        cache: Any = None,
        use_cache: bool | None = None,
        **kwargs: Any,
    ) -> GeneratorOutput:
        # During generation the mask covers the whole text, and the first cache is an empty stock one.
        mask = None if attention_mask is None else attention_mask[:, -input_ids.shape[1] :]
        features, cache = self.features(input_ids, attribute_ids, mask, cache if isinstance(cache, LSTMCache) else None)
        silent = input_ids.new_tensor(self.config.silent_token_ids)
        logits = self.head(features).index_fill_(-1, silent, NEVER)
        loss = None
        if labels is not None:
            labels = labels.masked_fill(torch.isin(labels, silent), -100)
            loss = self.loss_function(logits, labels, self.config.vocab_size, **kwargs)
        return GeneratorOutput(loss=loss, logits=logits, cache=cache if use_cache else None)

    def generate(self, *args: Any, attributes: Mapping[str, object] | None = None, **kwargs: Any) -> Any:
        """The stock `generate`, which also takes `attribute_ids` or `attributes={"column": "value"}`.

        Columns that `attributes` leaves open come from matching training rows, drawn anew for each sampled text.
        """
        options = (kwargs.get("generation_config") or self.generation_config).to_dict() | kwargs
        samples = options["do_sample"] and options["num_beams"] in (None, 1)
        prompts = args[0] if args else kwargs.get("inputs", kwargs.get("input_ids"))
        num_prompts = 1 if prompts is None else len(prompts)
        if attributes or (samples and self.config.num_attribute_examples and kwargs.get("attribute_ids") is None):
            request = encode_request(attributes or {}, self.config.attribute_names, self.config.attribute_values)
            ids = torch.tensor([request] * num_prompts, device=self.device)
            if self.config.num_attribute_examples:
                ids[ids == UNSTATED] = _TO_DRAW
                ids = ids if samples else self._fill(ids, self._matching_examples(ids)[0])
            kwargs["attribute_ids"] = ids
        if samples and self.device.type == "cpu" and not any(options.get(name) for name in _STOCK_LOOP_ONLY):
            kwargs["custom_generate"] = _sample_by_inversion
        return super().generate(*args, **kwargs)

    def prepare_inputs_for_generation(self, input_ids: Tensor, *args: Any, **kwargs: Any) -> dict[str, Any]:
        # Only now is there a row for each returned sequence. Written in place, the draw holds for all later steps.
        if (ids := kwargs.get("attribute_ids")) is not None and (ids == _TO_DRAW).any():
            matching = self._matching_examples(ids)
            ids.copy_(self._fill(ids, matching[torch.randint(len(matching), (len(ids),))]))
        return super().prepare_inputs_for_generation(input_ids, *args, **kwargs)

    def _matching_examples(self, ids: Tensor) -> Tensor:
        matches = (self.attribute_examples == ids[0]).sum(1)
        return self.attribute_examples[matches == matches.max()]

    @staticmethod
    def _fill(ids: Tensor, examples: Tensor) -> Tensor:
        return ids.where(ids != _TO_DRAW, examples)


def _sample_by_inversion(
    model: SeqGANGenerator, input_ids: Tensor, logits_processor: Any, stopping_criteria: Any, **kwargs: Any
) -> Tensor:
    """The stock loop spends two thirds of its time in `torch.multinomial`, which takes a random number a token."""
    filler = kwargs.pop("generation_config")._pad_token_tensor
    attribute_ids = model.prepare_inputs_for_generation(input_ids, **kwargs).get("attribute_ids")
    output = model(input_ids, kwargs.get("attention_mask"), attribute_ids, cache=kwargs.get("cache"), use_cache=True)
    finished = torch.zeros(len(input_ids), dtype=torch.bool)
    while True:
        scores = logits_processor(input_ids, output.logits[:, -1].float())
        cumulative = scores.softmax(1).cumsum(1, dtype=torch.float64)
        if (total := cumulative[:, -1:]).isnan().any():
            raise RuntimeError("The probability tensor holds NaN.")
        tokens = torch.searchsorted(cumulative, (1 - torch.rand_like(total)) * total)
        input_ids = torch.cat([input_ids, tokens if filler is None else tokens.where(~finished[:, None], filler)], 1)
        if (finished := finished | stopping_criteria(input_ids, scores)).all():
            return input_ids
        output = model(input_ids[:, -1:], attribute_ids=attribute_ids, cache=output.cache, use_cache=True)
