"""How well a discriminator tells two samples apart."""

import math

import torch
from sklearn.metrics import roc_auc_score
from torch import Tensor
from torch.nn.functional import logsigmoid


def discrimination(real: Tensor, generated: Tensor) -> dict[str, float]:
    """Accuracy, AUC and an estimate of the Jensen-Shannon divergence, from the log-odds of "real".

    The game's value is at most -log 4 + 2 JSD, with equality for the best discriminator. On held-out data the
    estimate is therefore a lower bound, and it is negative for a discriminator that is worse than guessing.
    """
    real, generated = real.float().cpu(), generated.float().cpu()
    is_real = torch.cat([torch.ones(len(real)), torch.zeros(len(generated))])
    value = logsigmoid(real).mean() + logsigmoid(-generated).mean()
    return {
        "accuracy": float((real > 0).float().mean() + (generated <= 0).float().mean()) / 2,
        "auc": float(roc_auc_score(is_real, torch.cat([real, generated]))),
        "jsd": (float(value) + math.log(4)) / 2,
    }
