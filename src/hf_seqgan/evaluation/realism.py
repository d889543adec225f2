"""How well a classifier that had no part in training tells samples from real text."""

from collections.abc import Sequence

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import LinearSVC

from hf_seqgan.evaluation.features import Features
from hf_seqgan.evaluation.words import split_words


def detection_auc(samples: Sequence[str], real: Sequence[str], by_character: bool, seed: int) -> float:
    """The cross-validated AUC of a linear SVM, where 0.5 is guessing. Neither side may repeat a text."""
    units = split_words([*samples, *real], "char" if by_character else "auto")
    # The marks for start and end show texts that break off.
    features = Features([["<s>", *text, "</s>"] for text in units], 4 if by_character else 2).of_pool
    model = LinearSVC(tol=0.1, dual=True, class_weight="balanced", random_state=0)
    folds = StratifiedKFold(shuffle=True, random_state=seed % 2**32)
    is_real = np.arange(len(units)) >= len(samples)
    return float(cross_val_score(model, features, is_real, cv=folds, scoring="roc_auc").mean())
