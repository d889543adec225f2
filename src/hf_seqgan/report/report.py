"""A run's `report.html` and `report.json`, and its summary for the terminal."""

import json
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2
from torch import nn

from hf_seqgan.records import Figures, Measures, RunInfo
from hf_seqgan.report.assessment import Assessment
from hf_seqgan.report.charts import tradeoff_charts, training_charts
from hf_seqgan.report.shading import shade_samples
from hf_seqgan.report.table import SOURCES, side_by_side

PAGE, DATA = "report.html", "report.json"
NUM_SHOWN = 12


def write_report(
    assessment: Assessment, discriminator: nn.Module, info: RunInfo, history: Sequence[Measures], folder: Path
) -> None:
    samples = assessment.samples
    shown = {name: rows.take(range(min(NUM_SHOWN, len(rows)))) for name, rows in samples.items()}
    report = {
        **assessment.figures,
        "samples": {name: rows.texts for name, rows in shown.items()},
        "sample_attributes": shown["mle"].labels,
        "shaded": shade_samples(assessment, discriminator),
        "history": [{key: value for key, value in entry.items() if math.isfinite(value)} for entry in history],
        **{key: info.get(key) for key in ("selection", "settings", "rows")},
    }
    files = {DATA: json.dumps(report, ensure_ascii=False, indent=2) + "\n", PAGE: render_page(report)}
    for name, content in files.items():
        (folder / name).write_text(content, encoding="utf-8")


def render_page(report: Mapping[str, Any]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("hf_seqgan.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(
        report,
        sources=SOURCES,
        lines=side_by_side(report["scores"]),
        tradeoffs=tradeoff_charts(report),
        training=training_charts(report["history"], report["selection"]),
    )


def summarize(figures: Figures) -> str:
    verdict = figures["verdict"]
    lines = [(line.label, line.cells) for line in side_by_side(figures["scores"]) if not line.is_attribute]
    table = [f"  {label:16}" + "".join(f"{c:>11}" for c in cells) for label, cells in [("", SOURCES.values()), *lines]]
    warnings = [f"Warning: {warning}" for warning in verdict["warnings"]]
    return "\n".join([verdict["headline"], *verdict["details"], *warnings, *table])
