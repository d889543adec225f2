"""Attribute values as ids and as vectors."""

import itertools
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

UNSTATED = -1
"""The id that leaves a column open."""


def find_id(wanted: object, choices: Sequence[str], kind: str) -> int:
    """The place of `wanted` among `choices`, overlooking case and outer spaces where that leaves one match."""
    text = "" if wanted is None else str(wanted)
    if text in choices:
        return choices.index(text)
    matches = [i for i, choice in enumerate(choices) if choice.strip().casefold() == text.strip().casefold()]
    if len(matches) != 1:
        raise ValueError(f"Unknown {kind} {text!r}. Choose from: {', '.join(map(repr, choices)) or 'none'}.")
    return matches[0]


def encode_request(request: Mapping[str, object], names: Sequence[str], values: Sequence[Sequence[str]]) -> list[int]:
    """One id a column, `UNSTATED` where the request is silent."""
    ids = [UNSTATED] * len(names)
    for name, value in request.items():
        column = find_id(name, names, "attribute")
        ids[column] = find_id(value, values[column], names[column])
    return ids


def attribute_line(name: str, value: str) -> str:
    """How a pretrained model is told a value."""
    return f"{name}: {value}\n"


class AttributeEncoder(nn.Module):
    """A vector for each value of each column, so that unseen combinations have a code too."""

    def __init__(self, values: Sequence[Sequence[str]], size: int) -> None:
        super().__init__()
        self.sizes = [len(column) for column in values]
        self.embedding = nn.Embedding(sum(self.sizes), size)

    def forward(self, attribute_ids: Tensor) -> Tensor:
        """(B, A) ids to (B, size): the sum over the stated columns."""
        vectors = self.embedding(self._rows(attribute_ids))
        return (vectors * (attribute_ids != UNSTATED)[..., None]).sum(1)

    def log_probs(self, features: Tensor, attribute_ids: Tensor) -> Tensor:
        """(B, A): how likely each stated value is among its column's, by their vectors' match with `features`."""
        columns = (features @ self.embedding.weight.T).float().split(self.sizes, dim=1)
        log_probs = torch.cat([column.log_softmax(1) for column in columns], dim=1)
        return log_probs.gather(1, self._rows(attribute_ids)) * (attribute_ids != UNSTATED)

    def _rows(self, attribute_ids: Tensor) -> Tensor:
        # An id past its column's end would silently select a value of the next column.
        shape_is_right = attribute_ids.shape[1:] == (len(self.sizes),)
        if not shape_is_right or (attribute_ids >= attribute_ids.new_tensor(self.sizes)).any():
            raise ValueError(f"attribute_ids needs the shape (batch, {len(self.sizes)}) and ids below {self.sizes}.")
        return attribute_ids.clamp(min=0) + attribute_ids.new_tensor([0, *itertools.accumulate(self.sizes[:-1])])
