"""Holds length, variety and the clarity of labels at real text's, while the policy gradient pulls on all three."""

import dataclasses
from typing import Any

from torch import Tensor

from hf_seqgan.engine.processes import mean_over_processes
from hf_seqgan.records import Measures

LENGTH_GAIN, LENGTH_MEMORY = 2.0, 0.04
"""Lengths count in standard deviations of real text's, so one setting serves all corpora."""
SELF_BLEU_BY_SHARPNESS = 1.0
"""How much Self-BLEU-4 rises when logits grow by 1, at most, so that a correction never overshoots."""
SHARPNESS = 0.8, 1.25
LABEL_WEIGHT = 0.25, 2.5
LABEL_GAP = 0.02
"""A gap in label agreement that doubles or halves the weight of labels."""


@dataclasses.dataclass
class Regulator:
    label_weight: float = 1.0
    sharpness: float = 1.0
    """The inverse temperature of the MLE model to which the KL term pulls."""
    token_price: float = 0.0
    """What each token of a text takes off its score."""
    length_debt: float = 0.0

    def hold_length(self, excess: Tensor, spread: float) -> None:
        """Longer text shows its labels better, so the price of a token follows the `excess` and its running sum."""
        gap = mean_over_processes({"gap": excess.mean() / spread})["gap"]
        self.length_debt += LENGTH_MEMORY * gap
        self.token_price = LENGTH_GAIN * (gap + self.length_debt) / spread

    def hold_labels(self, measures: Measures, target: float) -> None:
        change = 2 ** ((target - measures["label_agreement"]) / LABEL_GAP)
        self.label_weight = _within(self.label_weight * _within(change, (0.25, 1.25)), LABEL_WEIGHT)

    def hold_variety(self, measures: Measures, real_self_bleu: float) -> float:
        """Returns the factor by which to scale the generator's logits."""
        before, excess = self.sharpness, measures["self_bleu_4"] - real_self_bleu
        self.sharpness = _within(before * (1 - _within(excess / SELF_BLEU_BY_SHARPNESS, (-0.06, 0.06))), SHARPNESS)
        return self.sharpness / before

    def state_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        vars(self).update(state)


def _within(value: float, bounds: tuple[float, float]) -> float:
    return min(max(value, bounds[0]), bounds[1])
