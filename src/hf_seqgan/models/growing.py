"""A copy of our LSTM or CNN with room for more tokens and attribute values. Old ids keep their meaning."""

import copy
from typing import Any

import torch


def grown(model: Any, vocab_size: int, attribute_values: list[list[str]]) -> Any:
    config = copy.deepcopy(model.config)
    config.vocab_size, config.attribute_values = vocab_size, attribute_values
    if getattr(config, "reader", None):
        config.reader["vocab_size"] = vocab_size
    larger, old = type(model)(config).to(model.device), model.state_dict()
    pairs = zip(model.config.attribute_values, attribute_values, strict=True)
    known = torch.tensor([place < len(before) for before, now in pairs for place in range(len(now))], dtype=torch.bool)
    for name, weights in larger.state_dict().items():
        if name.startswith("attribute_encoder"):
            weights[known] = old[name]
            continue
        weights[: len(old[name])] = old[name]
        if weights.dim() == 1:  # A new word begins as rare as the rarest.
            weights[len(old[name]) :] = old[name].quantile(0.1)
    return larger
