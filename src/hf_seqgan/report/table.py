"""Real text, MLE and SeqGAN side by side, as the page, the card and the terminal all show them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

SOURCES = {"real": "Real text", "mle": "MLE", "seqgan": "SeqGAN"}
_MEASURES = {
    "bleu_4": ("BLEU-4", ".3f", "Likeness to held-out text"),
    "self_bleu_4": ("Self-BLEU-4", ".3f", "Likeness to each other; lower is more varied"),
    "unique_rate": ("Different texts", ".1%", "Texts left after removing repeats"),
    "copy_rate": ("Copies", ".1%", "Equal to a training text but for case and spacing"),
    "near_copy_rate": ("Near copies", ".1%", "At most one word from a training text"),
    "length_mean": ("Mean length", ".1f", "Words and marks, or Chinese characters"),
    "heldout_nll": ("Held-out NLL", ".3f", "Nats a token; lower is better"),
    "label_accuracy": ("Label accuracy", ".1%", "The judge finds the requested value in the text"),
}


class Line(NamedTuple):
    label: str
    cells: list[str]
    meaning: str = ""
    is_attribute: bool = False
    """Whether `label` is the user's column name."""


def side_by_side(scores: Mapping[str, Mapping[str, Any]]) -> list[Line]:
    def cells(key: str, spec: str) -> list[str]:
        return [format(scores[source][key], spec) if key in scores[source] else "–" for source in SOURCES]

    known, prefix = scores["mle"], "label_accuracy_"
    lines = [Line(label, cells(key, spec), note) for key, (label, spec, note) in _MEASURES.items() if key in known]
    columns = [key for key in known if key.startswith(prefix)]
    return lines + [Line(key.removeprefix(prefix), cells(key, ".1%"), is_attribute=True) for key in columns]
