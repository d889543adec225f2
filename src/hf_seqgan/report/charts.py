"""Which charts the page has, and where their points and ticks go. The template draws them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hf_seqgan.records import Selection
from hf_seqgan.report.table import SOURCES

_DISCRIMINATOR = ("eval_discriminator", "eval_adversarial")
_TRAINING_CHARTS = {
    "MLE: NLL": {"validation": ["eval_mle/nll"], "training": ["mle/nll"]},
    "Discriminator: AUC": {
        "validation": [f"{phase}/heldout_auc" for phase in _DISCRIMINATOR],
        "training": [f"{phase}/train_auc" for phase in _DISCRIMINATOR],
    },
    "Discriminator: JSD estimate": {"validation": [f"{phase}/heldout_jsd" for phase in _DISCRIMINATOR]},
    "Adversarial: NLL": {"validation": ["eval_adversarial/nll"]},
    "Adversarial: reward": {"training": ["adversarial/reward"]},
    "Adversarial: KL from MLE": {"training": ["adversarial/kl"]},
}


class Point(NamedTuple):
    x: float
    y: float
    note: str = ""


class Axis:
    """Round ticks that enclose `values`."""

    def __init__(self, values: Iterable[float], least_span: float) -> None:
        low, *_, high = sorted(2 * list(values))
        rough = max(high - low, least_span) / 5
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first = math.floor(low / step)
        self.ticks = [round(i * step, 10) for i in range(first, max(first + 1, math.ceil(high / step)) + 1)]

    def share(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


@dataclass
class Chart:
    title: str
    x_label: str
    series: dict[str, list[Point]]
    least_x_span: float
    marker: float | None = None
    """Where a vertical line stands."""

    def __post_init__(self) -> None:
        points = [point for points in self.series.values() for point in points]
        self.x = Axis([point.x for point in points], self.least_x_span)
        self.y = Axis([point.y for point in points], 0.01)
        # Its notes go above it and the others' below, so that they do not meet.
        self.upper_line = max(self.series, key=lambda name: sum(point.y for point in self.series[name]))


def tradeoff_charts(figures: Mapping[str, Any]) -> list[Chart]:
    real, charts = figures["scores"]["real"], []
    for key, title in (("bleu_4", "BLEU-4"), ("label_accuracy", "Label accuracy")):
        if key in real and len(figures["curves"]["mle"]) > 1:
            series = {SOURCES["real"]: [Point(real["self_bleu_4"], real[key])]} | {
                SOURCES[name]: [Point(at["self_bleu_4"], at[key], f"{at['temperature']:g}") for at in curve]
                for name, curve in figures["curves"].items()
            }
            charts.append(Chart(title, "Self-BLEU-4 (left is more varied)", series, 0.01))
    return charts


def training_charts(history: Sequence[Mapping[str, float]], selection: Selection | None) -> list[Chart]:
    def points(keys: Sequence[str]) -> list[Point]:
        return [Point(entry["step"], entry[key]) for entry in history for key in keys if key in entry]

    kept = None
    if selection and selection["steps"] and (evaluations := points(["eval_adversarial/nll"])):
        start, end = evaluations[0].x, evaluations[-1].x
        kept = start + (end - start) * selection["kept_step"] / selection["steps"]
    charts = []
    for title, lines in _TRAINING_CHARTS.items():
        if series := {name: found for name, keys in lines.items() if (found := points(keys))}:
            charts.append(Chart(title, "Step", series, 5, None if title.startswith("MLE") else kept))
    return charts
