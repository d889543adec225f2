"""Any sequence classifier as a `Discriminator`. It reads decoded text, so its tokenizer may be any."""

import copy
from pathlib import Path
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.devices import batch_limit
from hf_seqgan.errors import InputError
from hf_seqgan.models.attributes import UNSTATED, attribute_line
from hf_seqgan.models.fast.stock_layers import quick_layers
from hf_seqgan.models.modes import inference
from hf_seqgan.models.protocols import Discriminator, Sequences

TEXTS_AT_ONCE = 32


class TextDiscriminator(nn.Module, Discriminator):
    """Takes the generator's `input_ids` and `attribute_ids`. The classifier gets attributes as its second sentence."""

    kind = "pretrained"

    def __init__(
        self,
        classifier: PreTrainedModel,
        tokenizer: PreTrainedTokenizerFast,
        generator_tokenizer: PreTrainedTokenizerFast,
        generator_config: PreTrainedConfig,
    ) -> None:
        super().__init__()
        if classifier.config.num_labels != 2:
            raise InputError("The discriminator needs two labels, of which 1 is real text.")
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        classifier.config.pad_token_id = tokenizer.pad_token_id
        classifier.config.update({"id2label": {0: "generated", 1: "real"}, "label2id": {"generated": 0, "real": 1}})
        self.classifier, self.tokenizer, self.generator_tokenizer = classifier, tokenizer, generator_tokenizer
        self.generator_config = generator_config
        self.max_length = min(tokenizer.model_max_length, getattr(classifier.config, "max_position_embeddings", 512))

    def train(self, mode: bool = True) -> Self:
        """Dropout stays off: it costs time, and the default training sees a corpus about once."""
        return super().train(False)

    def log_odds(self, batch: Sequences) -> Tensor:
        with inference(self):
            return self._classify(self._pairs(batch)).diff()[:, 0]

    def loss(self, batch: Sequences, labels: Tensor) -> Tensor:
        pairs = self._pairs(batch)
        # Real text with another row's attributes shows what a wrong label looks like.
        real = [pair for pair, label in zip(pairs, labels.tolist(), strict=True) if label]
        mismatched = [
            (text, other) for (text, own), (_, other) in zip(real[::2], real[1::2], strict=False) if own != other
        ]
        return F.cross_entropy(self._classify(pairs + mismatched), F.pad(labels, (0, len(mismatched))))

    def grown(self, config: PreTrainedConfig, tokenizer: PreTrainedTokenizerFast) -> nn.Module:
        return TextDiscriminator(copy.deepcopy(self.classifier), self.tokenizer, tokenizer, config)

    def save(self, folder: Path, tokenizer: PreTrainedTokenizerFast) -> None:
        self.classifier.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _pairs(self, batch: Sequences) -> list[tuple[str, str]]:
        texts = batch.texts or self.generator_tokenizer.backend_tokenizer.decode_batch(batch.input_ids.tolist())
        return [(text.strip(), self._lines(row)) for text, row in zip(texts, batch.attribute_ids.tolist(), strict=True)]

    def _classify(self, pairs: list[tuple[str, str]]) -> Tensor:
        """Each distinct pair is read once, beside others of its length."""
        distinct = sorted(set(pairs), key=lambda pair: (len(pair[0]) + len(pair[1]), pair))
        logits, size = [], batch_limit(self.classifier.device, TEXTS_AT_ONCE, per_gib=16)
        for start in range(0, len(distinct), size):
            inputs = self.tokenizer(
                [pair if pair[1] else pair[0] for pair in distinct[start : start + size]],
                padding=True,
                padding_side="right",
                truncation=True,
                max_length=self.max_length,
                return_tensors="pt",
            )
            with quick_layers(self.classifier):
                logits.append(self.classifier(**inputs.to(self.classifier.device)).logits.float())
        place = {pair: i for i, pair in enumerate(distinct)}
        return torch.cat(logits)[[place[pair] for pair in pairs]]

    def _lines(self, ids: list[int]) -> str:
        config = self.generator_config
        stated = [(column, value) for column, value in enumerate(ids) if value != UNSTATED]
        return "".join(attribute_line(config.attribute_names[c], config.attribute_values[c][v]) for c, v in stated)
