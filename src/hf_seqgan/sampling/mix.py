"""How often each combination of attribute values stands in the training rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from hf_seqgan.models.attributes import UNSTATED


@dataclass
class AttributeMix:
    combinations: Tensor
    """(C, A) ids."""
    counts: Tensor

    @classmethod
    def of(cls, attribute_ids: Tensor) -> Self:
        _, first, counts = np.unique(_keys(attribute_ids), return_index=True, return_counts=True)
        return cls(attribute_ids[first], torch.from_numpy(counts))

    def fill(self, partial: Tensor, rng: torch.Generator) -> Tensor:
        """Draw the unstated ids of each row from a training row that has the stated ones.

        For a combination that no training row has, fewer of the stated columns are matched, from the last one back.
        """
        filled, stated = partial.clone(), partial != UNSTATED
        patterns = torch.from_numpy(_keys(stated))
        for pattern in patterns[~stated.all(1)].unique():
            rows = (patterns == pattern).nonzero()[:, 0]
            columns = stated[rows[0]].nonzero()[:, 0]
            while len(rows):
                drawn, matched = self._draw_matching(partial[rows][:, columns], columns, rng)
                filled[rows] = partial[rows].where(stated[rows], drawn)
                rows, columns = rows[~matched], columns[:-1]
        return filled

    def _draw_matching(self, wanted: Tensor, columns: Tensor, rng: torch.Generator) -> tuple[Tensor, Tensor]:
        keys = torch.from_numpy(_keys(torch.cat([self.combinations[:, columns], wanted])))
        own_keys, order = keys[: len(self.counts)].sort(stable=True)
        # Laid out in this order, the training rows that match a key are one stretch.
        edges = torch.cat([self.counts.new_zeros(1), self.counts[order].cumsum(0)])
        start, end = (edges[torch.searchsorted(own_keys, keys[len(order) :], right=right)] for right in (False, True))
        row = start + (torch.rand(len(wanted), generator=rng, dtype=torch.float64) * (end - start)).long()
        chosen = (torch.searchsorted(edges, row, right=True) - 1).clamp(max=len(order) - 1)
        return self.combinations[order[chosen]], end > start


def _keys(ids: Tensor) -> np.ndarray:
    """One number a row, equal for equal rows. Many times quicker than `unique` over rows."""
    keys = np.zeros(len(ids), dtype=np.int64)
    for column in ids.long().numpy().T:
        keys = np.unique(keys * (column.max() + 1) + column, return_inverse=True)[1]
    return keys
