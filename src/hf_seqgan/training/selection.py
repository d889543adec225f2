"""The rule that picks the saved generator. It never asks the discriminator, which the generator learns to fool."""

from collections.abc import Mapping

from torch import Tensor

from hf_seqgan.engine.phase import Batch
from hf_seqgan.evaluation.bleu import BleuPool, self_bleu
from hf_seqgan.evaluation.labels import Judge
from hf_seqgan.training.players import Players

MIN_GAIN = 0.015
"""About twice the sampling noise of the merit at 2,000 samples."""
COPY_TOLERANCE = 0.03
LENGTH_TOLERANCE = 0.2
"""A share of the MLE model's mean length. Rambling on is a cheap way to mention a label."""


class Selector:
    """Merit is BLEU-4 against validation text, less any Self-BLEU-4 above real text's, plus label agreement."""

    def __init__(self, players: Players) -> None:
        self.players = players
        training = players.words(players.training["input_ids"])
        self.training = set(map(tuple, training))
        self.references = BleuPool(players.words(players.validation["input_ids"]), 4)
        # Self-BLEU grows with the pool, so both pools have this size.
        self.pool_size = min(len(training), players.args.num_eval_samples)
        self.real_self_bleu = self_bleu(training[: self.pool_size], 4)[4]
        labels = _columns(players.training["attribute_ids"])
        self.judge = Judge(_as_texts(training), labels, "naive_bayes") if labels else None

    def measure(self, samples: Batch) -> dict[str, float]:
        words = self.players.words(samples["input_ids"])
        metrics = {
            "nll": self.players.validation_nll(),
            "bleu_4": float(self.references.score(words)[4].mean()),
            "self_bleu_4": self_bleu(words[: self.pool_size], 4)[4],
            "copy_rate": sum(tuple(sample) in self.training for sample in words) / len(words),
            "length": sum(map(len, words)) / len(words),
        }
        merit = metrics["bleu_4"] - max(0, metrics["self_bleu_4"] - self.real_self_bleu)
        if self.judge:
            by_column = self.judge.accuracy(_as_texts(words), _columns(samples["attribute_ids"]))
            metrics["label_agreement"] = sum(by_column.values()) / len(by_column)
        if self.players.reward_function:
            metrics["own_reward"] = float(self.players.own_reward(samples["input_ids"]).mean())
        return {"merit": merit + metrics.get("label_agreement", 0) + metrics.get("own_reward", 0)} | metrics


def improves(
    candidate: Mapping[str, float], best: Mapping[str, float], mle: Mapping[str, float], nll_tolerance: float
) -> bool:
    """A collapsed generator cannot keep the likelihood of held-out text, and one that recites is caught copying.

    Within the noise the later generator wins, since the falling learning rate leaves it the more settled one.
    """
    return (
        candidate["nll"] <= mle["nll"] + nll_tolerance
        and candidate["copy_rate"] <= mle["copy_rate"] + COPY_TOLERANCE
        and (abs(candidate["length"] - mle["length"]) <= LENGTH_TOLERANCE * mle["length"] or "own_reward" in mle)
        and candidate["merit"] > max(best["merit"] - MIN_GAIN, mle["merit"] + MIN_GAIN)
    )


def _as_texts(words: list[list[str]]) -> list[str]:
    return [" ".join(f"t{token}" for token in sample) for sample in words]


def _columns(attribute_ids: Tensor) -> dict[str, list[str]]:
    return {str(i): list(map(str, column)) for i, column in enumerate(attribute_ids.T.tolist())}
