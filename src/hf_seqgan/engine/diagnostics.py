"""How well a discriminator tells two samples apart."""

import math

import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from torch import Tensor
from torch.nn.functional import logsigmoid

from hf_seqgan.records import Measures


def discrimination(real: Tensor, generated: Tensor) -> Measures:
    """Accuracy, AUC and a lower bound on the Jensen-Shannon divergence, from the log-odds of "real".

    For any discriminator the game's value is at most -log 4 + 2 JSD. Ours may be too sure of itself, so each half of
    the rows is scored with the scale and shift that suit the other half.
    """
    real, generated = real.float().cpu(), generated.float().cpu()
    scores, is_real = torch.cat([real, generated]), torch.arange(len(real) + len(generated)) < len(real)
    fitted, halves = scores.clone(), torch.arange(len(scores)) % 2 == 0
    for half in (halves, ~halves) if min(len(real), len(generated)) > 1 else ():
        model = LogisticRegression(class_weight="balanced", C=100).fit(
            scores[~half, None].numpy(), is_real[~half].numpy()
        )
        fitted[half] = scores[half] * float(model.coef_[0, 0]) + float(model.intercept_[0])
    value = logsigmoid(fitted[is_real]).mean() + logsigmoid(-fitted[~is_real]).mean()
    return {
        "accuracy": float((fitted[is_real] > 0).float().mean() + (fitted[~is_real] <= 0).float().mean()) / 2,
        "auc": float(roc_auc_score(is_real, scores)),
        "jsd": max(0.0, (float(value) + math.log(4)) / 2),
    }
