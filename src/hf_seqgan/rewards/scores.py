"""From what the discriminator says of whole texts, (B,) realism and (B, A) log P(value | text), to (B,) scores."""

from torch import Tensor

REALISM_WEIGHT = 0.3
LIMIT = 4.0
"""Beyond this many nats a text is simply wrong, and a discriminator that is so sure is easily fooled."""


def probability(realism: Tensor, label_log_probs: Tensor) -> Tensor:
    """The paper's score: P(real)."""
    return (realism + label_log_probs.sum(1)).sigmoid()


def nats(realism: Tensor, label_log_probs: Tensor, label_weight: float) -> Tensor:
    """The default score. Logs add up, so a text with one wrong label of eight still learns from the other seven."""
    return REALISM_WEIGHT * realism.clamp(-LIMIT, LIMIT) + label_weight * label_log_probs.clamp(min=-LIMIT).sum(1)
