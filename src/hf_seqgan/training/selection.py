"""The rule that picks the saved generator. It never asks the discriminator, which the generator learns to fool."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.data.tokenization import decode_texts
from hf_seqgan.evaluation.labels import Judge
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.evaluation.scores import SampleScorer
from hf_seqgan.models.likelihood import mean_nll
from hf_seqgan.models.protocols import Sequences
from hf_seqgan.records import Measures, Selection
from hf_seqgan.rewards.own import OwnReward
from hf_seqgan.training.rows import EncodedRows

MIN_GAIN = 0.015
"""About twice the sampling noise of the merit at 2,000 samples."""
COPY_TOLERANCE = 0.03
LENGTH_TOLERANCE = 0.2
"""A share of the MLE model's mean length. Rambling on is a cheap way to mention a label."""


@dataclass
class Merit:
    """BLEU-4 against validation text, less any Self-BLEU-4 above real text's, plus label agreement and own reward."""

    rows: EncodedRows
    tokenizer: PreTrainedTokenizerFast
    own_reward: OwnReward | None
    count: int

    def measure(self, generator: PreTrainedModel, samples: Sequences) -> Measures:
        scorer, real_self_bleu, judge = self._yardsticks
        scores, validation = scorer.score(written := self._decoded(samples)), self.rows.validation
        measures = {name: scores[name] for name in ("bleu_4", "self_bleu_4", "copy_rate")}
        measures["nll"] = mean_nll(generator, validation.input_ids, validation.attribute_ids)
        measures["length"] = scores["length_mean"]
        if judge:
            measures["label_agreement"] = fmean(judge.accuracy(written.texts, written.labels).values())
        if self.own_reward:
            measures["own_reward"] = float(self.own_reward(samples.input_ids).mean())
        merit = measures["bleu_4"] - max(0, measures["self_bleu_4"] - real_self_bleu)
        return {"merit": merit + measures.get("label_agreement", 0) + measures.get("own_reward", 0)} | measures

    @cached_property
    def _yardsticks(self) -> tuple[SampleScorer, float, Judge | None]:
        training, validation = self._decoded(self.rows.training), self._decoded(self.rows.validation)
        size = min(len(training), self.count)
        scorer = SampleScorer(validation, training=training, max_order=4, pool_size=size)
        # The judge that will score the run must have no part in training it.
        judge = Judge(training.texts, training.labels, "naive_bayes") if training.labels else None
        return scorer, scorer.score(training.take(range(size)), skip=["copies"])["self_bleu_4"], judge

    def _decoded(self, batch: Sequences) -> Rows:
        labels = {str(i): list(map(str, column)) for i, column in enumerate(batch.attribute_ids.T.tolist())}
        return Rows(decode_texts(self.tokenizer, batch.input_ids.tolist()), labels)


def improves(selection: Selection, nll_tolerance: float) -> bool:
    """A collapsed generator cannot keep the likelihood of held-out text, and one that recites is caught copying.

    Within the noise the later generator wins, since the falling learning rate leaves it the more settled one.
    """
    candidate, best, mle = selection["last"], selection["kept"], selection["mle"]
    return (
        candidate["nll"] <= mle["nll"] + nll_tolerance
        and candidate["copy_rate"] <= mle["copy_rate"] + COPY_TOLERANCE
        and (abs(candidate["length"] - mle["length"]) <= LENGTH_TOLERANCE * mle["length"] or "own_reward" in mle)
        and candidate["merit"] > max(best["merit"] - MIN_GAIN, mle["merit"] + MIN_GAIN)
    )
