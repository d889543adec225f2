"""A run's `report.html` and `report.json`, and its summaries for the terminal and for notebooks."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2

from hf_seqgan.data.files.headers import listed
from hf_seqgan.records import Figures, Measures, RunInfo
from hf_seqgan.report import table
from hf_seqgan.report.answers import headline
from hf_seqgan.report.charts import tradeoff_charts, training_charts

PAGE, DATA = "report.html", "report.json"


def report_files(info: RunInfo, examples: Mapping[str, Any], history: Sequence[Measures]) -> dict[str, str]:
    """The contents by name, the page last."""
    report: Any = {
        **info.get("evaluation", {}),
        **examples,
        "history": [{key: value for key, value in entry.items() if math.isfinite(value)} for entry in history],
        **{key: info.get(key) for key in ("selection", "phases", "settings", "rows", "parent", "rewards")},
    }
    tables: dict[str, Any] = {"phases": table.phases(info), "rewards": table.rewards(info)}
    charts = {"training": training_charts(report["history"], report["selection"])}
    if "evaluation" in info:
        tables |= {"scores": table.side_by_side(report), "leaks": table.leaks(report)}
        charts["tradeoffs"] = tradeoff_charts(report)
    page = _render("page.html", **report, **charts, tables=tables, sources=table.SOURCES)
    return {DATA: json.dumps(report, ensure_ascii=False, indent=2) + "\n", PAGE: page}


def notebook_summary(info: RunInfo, attributes: Mapping[str, Sequence[str]], text_column: str) -> str:
    figures = info.get("evaluation")
    scores = table.side_by_side(figures) if figures else None
    return _render("notebook.html", info=info, figures=figures, scores=scores, attributes=attributes, text=text_column)


def summarize(figures: Figures) -> str:
    verdict = figures["verdict"]
    said = [f"Can I use these rows? {headline(figures['answers'])}"]
    for answer in figures["answers"]:
        failing = f" Failing: {listed(['='.join(pair) for pair in answer['failing']], 8)}." * bool(answer["failing"])
        said.append(f"  {answer['question']}: {answer['grade']}. {answer['text']}{failing}")
    said += [verdict["headline"], *verdict["details"], *(f"Warning: {warning}" for warning in verdict["warnings"])]
    return "\n".join([*said, _as_text(table.side_by_side(figures))])


def summarize_rewards(info: RunInfo) -> str:
    return "\n".join(f"The reward {name}:\n{_as_text(found)}" for name, found in table.rewards(info))


def _as_text(found: table.Table) -> str:
    rows = [("", found.columns), *((line.label, line.cells) for line in found.lines if not line.is_attribute)]
    return "\n".join(f"  {label:16}" + "".join(f"{cell:>11}" for cell in cells) for label, cells in rows)


def _render(template: str, **values: Any) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("hf_seqgan.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template(template).render(values, headline=headline)
