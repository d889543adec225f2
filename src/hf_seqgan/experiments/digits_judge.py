"""A digit classifier that takes no part in training and may answer "none"."""

import torch
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from torch import Tensor

from hf_seqgan.images.coverage import coverage


class DigitJudge:
    """One RBF machine a digit, each against the rest. Far from all training images, every one of them says no."""

    def __init__(self, images: Tensor, labels: Tensor) -> None:
        self.classifier = OneVsRestClassifier(SVC(C=5)).fit(images.flatten(1).numpy(), labels.numpy())
        self.classes = len(self.classifier.classes_)
        self.real_spread = _spread(images, labels)

    def read(self, images: Tensor) -> Tensor:
        """Each image's digit, or -1 unless exactly one machine claims it."""
        claims = torch.from_numpy(self.classifier.decision_function(images.flatten(1).numpy())) > 0
        return torch.where(claims.sum(1) == 1, claims.int().argmax(1), -1)

    def measure(self, images: Tensor) -> dict[str, float]:
        digits = self.read(images)
        known = digits >= 0
        covered, balance = coverage(digits[known], self.classes, len(images))
        return {
            "digits_covered": covered,
            "recognised": float(known.float().mean()),
            "balance": balance,
            "rarest_digit_share": int(digits[known].bincount(minlength=self.classes).min()) / len(images),
            "variety": _spread(images[known], digits[known]) / self.real_spread,
        }


def _spread(images: Tensor, labels: Tensor) -> float:
    """The root mean square distance of an image from the mean of its class."""
    groups = (images[labels == label] for label in labels.unique())
    return (sum(float((group - group.mean(0)).square().sum()) for group in groups) / max(len(images), 1)) ** 0.5
