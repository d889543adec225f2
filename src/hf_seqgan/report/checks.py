"""The figures behind "Can I use these rows?". Every judge learns from held-out rows, or is tested on them."""

from collections import Counter, defaultdict
from statistics import fmean
from typing import Any

import numpy as np

from hf_seqgan.data.sameness import distinct_texts
from hf_seqgan.evaluation.labels import Judge
from hf_seqgan.evaluation.realism import detection_auc
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.records import Measures

MIN_TEST_ROWS = 50
MIN_JUDGE_ROWS, JUDGE_ROWS_PER_VALUE = 20, 3
VALUE_ROWS, MIN_VALUE_ROWS = 40, 8
"""Texts of each value that the judge should read, and the fewest that give a figure."""
SAMPLES_PER_REAL_TEXT = 3


def learnable_columns(heldout: Rows, train: Rows) -> list[str]:
    """Those of which enough rows are held out to teach a judge, or to test a classifier."""
    most = len(heldout) // JUDGE_ROWS_PER_VALUE if len(heldout) >= MIN_JUDGE_ROWS else 0
    return [name for name, values in train.labels.items() if 1 < len(set(values)) <= most]


def rows_of_rare_values(train: Rows, counted: Rows, columns: list[str], limit: int) -> list[int]:
    """At most `limit` training rows, some of them repeated, that bring each value in `counted` up to `VALUE_ROWS`."""
    extra = []
    for name in columns:
        rows, counts = _rows_by_value(train.labels[name]), Counter(counted.labels[name])
        extra += [(i, rows[value][i % len(rows[value])]) for value in rows for i in range(counts[value], VALUE_ROWS)]
    return [row for _, row in sorted(extra)[:limit]]


def usefulness(samples: Rows, real: Rows, heldout: Rows, columns: list[str], by_character: bool) -> Measures:
    """The held-out accuracy of a classifier that learned from `samples`, and of one that learned from `real` rows."""
    if not (columns and len(samples) and len(heldout) >= MIN_TEST_ROWS):
        return {}

    def accuracy(rows: Rows) -> float:
        classifier = Judge(rows.texts, rows.only(columns), by_character=by_character)
        return fmean(classifier.accuracy(heldout.texts, heldout.only(columns)).values())

    chance = fmean(max(Counter(values).values()) / len(heldout) for values in heldout.only(columns).values())
    return {"samples": accuracy(samples), "real": accuracy(real), "chance": chance, "rows": len(samples)}


def faithfulness(judge: Judge, samples: Rows, real: Rows, columns: list[str]) -> Measures:
    """How often the judge finds the right value. By `chance`, it would with the labels of other rows."""
    if not len(samples):
        return {}
    found, labels = judge.predict(real.texts), real.only(columns)
    guesses = {name: Counter(found[name]) for name in columns}
    return {
        "samples": fmean(judge.accuracy(samples.texts, samples.only(columns)).values()),
        "real": fmean(np.mean(np.array(found[name], object) == labels[name]) for name in columns),
        "chance": fmean(guesses[name][value] / len(real) for name in columns for value in labels[name]),
        "rows": min(len(samples), len(real)),
    }


def values(judge: Judge | None, written: Rows, real: Rows, columns: list[str]) -> list[dict[str, Any]]:
    """For each requested value, its counts and its accuracy. An empty text in `written` is one that never passed."""
    sides, figures = {"samples": written, "real": real}, []
    hits = {side: judge.hits(rows.texts, rows.only(columns)) if judge else {} for side, rows in sides.items()}
    for name in written.labels:
        rows = {side: _rows_by_value(each.labels[name]) for side, each in sides.items()}
        for value in sorted(rows["samples"]):
            kept = {side: [row for row in rows[side][value] if each.texts[row]] for side, each in sides.items()}
            entry = {"column": name, "value": value, "requested": len(rows["samples"][value])}
            entry |= {f"num_{side}": len(kept[side]) for side in sides}
            if name in columns and min(map(len, kept.values())) >= MIN_VALUE_ROWS:
                entry |= {side: float(hits[side][name][kept[side]].mean()) for side in sides}
            figures.append(entry)
    return figures


def realism(samples: Rows, heldout: Rows, by_character: bool, seed: int) -> Measures:
    real = distinct_texts(heldout.texts, by_character)[:2_000]
    written = distinct_texts(samples.texts, by_character)[: SAMPLES_PER_REAL_TEXT * len(real)]
    if min(len(real), len(written)) < MIN_TEST_ROWS:
        return {}
    return {"auc": detection_auc(written, real, by_character, seed), "rows": min(len(real), len(written))}


def _rows_by_value(column: list[str]) -> defaultdict[str, list[int]]:
    rows = defaultdict(list)
    for row, value in enumerate(column):
        rows[value].append(row)
    return rows
