"""What steering did to each of the user's rewards."""

from typing import Any

import numpy as np

from hf_seqgan.models.protocols import Sequences
from hf_seqgan.records import Measures
from hf_seqgan.rewards.own import OwnReward
from hf_seqgan.sampling.secrets import Secrets

QUANTILES = {"p5": 0.05, "p25": 0.25, "median": 0.5, "p75": 0.75, "p95": 0.95}
NUM_BEST, NUM_CANDIDATES = 20, 2000


def reward_figures(own: OwnReward, sources: dict[str, Sequences]) -> list[dict[str, Any]]:
    """For each function, its `name` and the `spread` of its values in each of `sources`."""
    rows = {source: own.rows(batch.input_ids, batch.attribute_ids) for source, batch in sources.items()}
    values = {source: own.values(each) for source, each in rows.items()}
    distinct = {source: {"distinct": len(set(each)) / len(each)} for source, each in rows.items()}
    return [
        {"name": name, "spread": {source: _spread(values[source][:, i]) | distinct[source] for source in sources}}
        for i, name in enumerate(own.names)
    ]


def best_texts(own: OwnReward, secrets: Secrets, training: Sequences) -> list[dict[str, Any]]:
    """Of all that were scored during the run, those that give nothing of the corpus away."""
    real = {row[0] for row in own.rows(training.input_ids, training.attribute_ids)}  # These lack their rare words.
    texts, values = [row[0] for row in own.scored], np.array(list(own.scored.values()))
    order = np.argsort(-own.shares(values, values), kind="stable")[:NUM_CANDIDATES].tolist()
    faults = sum(secrets.find([texts[row] for row in order]).values(), np.zeros(len(order)))
    best: dict[str, list[float]] = {}
    for row, fault in zip(order, faults, strict=True):
        if not fault and texts[row] and texts[row] not in real and np.isfinite(values[row]).all():
            best.setdefault(texts[row], values[row].tolist())
    return [{"text": text, "rewards": rewards} for text, rewards in best.items()][:NUM_BEST]


def _spread(values: np.ndarray) -> Measures:
    scored = values[np.isfinite(values)]
    if not len(scored):
        return {"scored": 0.0}
    quantiles = dict(zip(QUANTILES, np.quantile(scored, list(QUANTILES.values())).tolist(), strict=True))
    return {"mean": float(scored.mean()), **quantiles, "scored": len(scored) / len(values)}
