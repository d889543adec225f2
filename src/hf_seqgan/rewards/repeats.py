"""Repeats earn nothing, so that a generator cannot win by writing its best text over and over."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
from transformers import PreTrainedModel

from hf_seqgan.models.likelihood import token_log_probs
from hf_seqgan.models.protocols import Sequences

ALLOWANCE = 5
"""Where there are few texts to write, the MLE model repeats them too. A text may come this many times as often."""


def repeats(
    keys: Sequence[Hashable], batch: Sequences, mle: PreTrainedModel, earlier: Mapping[Hashable, int], total: int
) -> np.ndarray:
    """Which of `batch` have been written too often, in it and `earlier`, among `total` texts in all."""
    running: Counter[Hashable] = Counter()
    before = np.zeros(len(keys))
    for row, key in enumerate(keys):
        before[row] = earlier.get(key, 0) + running[key]
        running[key] += 1
    if rows := before.nonzero()[0].tolist():
        chances = token_log_probs(mle, batch.input_ids[rows], batch.attribute_ids[rows]).sum(1).exp()
        before[rows] -= (ALLOWANCE * total * chances).floor().cpu().numpy()
    return before > 0
