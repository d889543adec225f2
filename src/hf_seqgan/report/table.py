"""The tables that the page, the card and the terminal all show."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from hf_seqgan.records import Figures, RunInfo

SOURCES = {"real": "Real text", "mle": "MLE", "seqgan": "SeqGAN"}
_STAGES = {"real": "Held-out text", "raw": "Raw generator", "filtered": "After the filters"}
_PHASES = {"mle": "MLE", "discriminator": "Discriminator", "adversarial": "Adversarial"}
_COPIES = ("Copies", ".1%", "The same as a training text")
_NEAR_COPIES = ("Near copies", ".1%", "At most one word or symbol from a training text")
_LEAKS = {
    "copies": _COPIES,
    "near_copies": _NEAR_COPIES,
    "passages": ("Long passages", ".1%", "A long stretch that few texts of the corpus have"),
    "words": ("Rare words", ".1%", "A word in fewer than min_word_rows texts"),
    "unfinished": ("Unfinished", ".1%", "Reached the length limit before its end"),
}
_MEASURES = {
    "bleu_4": ("BLEU-4", ".3f", "Likeness to held-out text"),
    "self_bleu_4": ("Self-BLEU-4", ".3f", "Likeness to each other; lower is more varied"),
    "unique_rate": ("Different texts", ".1%", "Texts left after removing repeats"),
    "copy_rate": _COPIES,
    "near_copy_rate": _NEAR_COPIES,
    "length_mean": ("Mean length", ".1f", "Words and marks, or characters"),
    "heldout_nll": ("Held-out NLL", ".3f", "Nats a token; lower is better"),
    "label_accuracy": ("Label accuracy", ".1%", "The judge finds the requested value in the text"),
}
_MOMENTS = {"real": "Real rows", "before": "Before", "after": "After"}
_SPREAD = {
    "mean": ("Mean", ".4g", "Of the texts that got a score"),
    **{
        key: (f"{key[1:]}th percentile" if key != "median" else "Median", ".4g", "")
        for key in ("p5", "p25", "median", "p75", "p95")
    },
    "scored": ("Scored", ".1%", "The function gave a number"),
    "distinct": ("Different texts", ".1%", "Texts left after removing repeats"),
}


class Line(NamedTuple):
    label: str
    cells: list[str]
    meaning: str = ""
    is_attribute: bool = False
    """Whether `label` is the user's column name."""


class Table(NamedTuple):
    columns: list[str]
    lines: list[Line]


def side_by_side(figures: Figures) -> Table:
    """A generator has a column only if it has a curve: format 1 repeats MLE's scores for a phase that was not kept."""
    sources = {name: title for name, title in SOURCES.items() if name in ("real", *figures["curves"])}
    table, prefix = _table(figures["scores"], sources, _MEASURES), "label_accuracy_"
    columns = {key: (key.removeprefix(prefix), ".1%", "") for key in figures["scores"]["mle"] if key.startswith(prefix)}
    if len(columns) > 1:
        table.lines.extend(
            line._replace(is_attribute=True) for line in _table(figures["scores"], sources, columns).lines
        )
    return table


def leaks(figures: Figures) -> Table | None:
    return _table(figures["checks"]["safe"], _STAGES, _LEAKS) if "checks" in figures else None


def phases(info: RunInfo) -> Table | None:
    lines = [
        Line(_PHASES.get(name, name), [f"{phase['steps']:,}", f"{phase['seconds']:,.1f} s"], phase["stopped"] or "")
        for name, phase in info.get("phases", {}).items()
        if phase["steps"] or phase["stopped"]
    ]
    return Table(["Steps", "Time"], lines) if lines else None


def rewards(info: RunInfo) -> list[tuple[str, Table]]:
    return [(reward["name"], _table(reward["spread"], _MOMENTS, _SPREAD)) for reward in info.get("rewards", ())]


def has_run(info: RunInfo, phase: str) -> bool:
    """For the discriminator and the adversarial phase. Older runs have only their settings to tell."""
    if "phases" in info:
        return phase in info["phases"] and info["phases"][phase]["steps"] > 0
    return bool(info.get("settings", {}).get(f"{phase}_steps"))


def _table(scores: Mapping[str, Any], sources: dict[str, str], measures: dict[str, tuple[str, str, str]]) -> Table:
    columns = [scores[name] for name in sources if name in scores]
    lines = [
        Line(label, [format(column[key], spec) if key in column else "–" for column in columns], note)
        for key, (label, spec, note) in measures.items()
        if any(key in column for column in columns)
    ]
    return Table([title for name, title in sources.items() if name in scores], lines)
