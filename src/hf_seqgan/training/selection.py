"""Which generator is saved, and when to give up. The discriminator, which a generator learns to fool, has no vote."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from transformers import PreTrainedModel

from hf_seqgan.evaluation.labels import Judge
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.evaluation.scores import SampleScorer
from hf_seqgan.models.likelihood import mean_nll
from hf_seqgan.models.protocols import Sequences
from hf_seqgan.models.tokens import silent_ids, unpadded
from hf_seqgan.records import Measures, Selection
from hf_seqgan.rewards.own import OwnReward
from hf_seqgan.rewards.repeats import repeats
from hf_seqgan.training.rows import EncodedRows

MIN_GAIN = 0.015
"""About twice the sampling noise of the merit at 2,000 samples."""
COPY_TOLERANCE = 0.03
LENGTH_TOLERANCE = 0.15
LABEL_MARGIN = 0.2
"""Our judge has read training rows, and so thinks a little too well of samples, which resemble them.

So samples should have this share fewer misses than real text.
"""
MIN_AUC = 0.7
"""Weaker discriminators have never made unlabelled text better than cooling the MLE model does."""
MAX_POOLS = 4
OWN_REWARD_ROWS = 500


@dataclass
class Merit:
    """Measures samples as texts whose words are token ids, beside the same measures of `real` text."""

    rows: EncodedRows
    mle: PreTrainedModel
    own: OwnReward | None
    count: int

    def measure(self, generator: PreTrainedModel, samples: Sequences) -> Measures:
        measures, real = self._score(self._as_rows(samples)), self.real
        measures["nll"] = mean_nll(generator, *self.rows.validation[:2])
        measures["length_gap"] = abs(measures["length"] / max(real["length"], 1) - 1)
        merit = measures["bleu_4"] - max(0, measures["self_bleu_4"] - real["self_bleu_4"])
        if self.own:
            measures["own_reward"], merit = self._own_reward(self.own, samples)
        return {"merit": merit - _label_shortfall(measures, real)} | measures

    @cached_property
    def real(self) -> Measures:
        count = min(len(self._training), MAX_POOLS * self.count)
        measures = self._score(self._training.take(range(count)), labels=False)
        if self._judge:
            unseen = self._training.take(range(len(self._training) // 4 or 1))
            measures["label_agreement"] = 1 - (1 - LABEL_MARGIN) * (1 - self._agreement(self._judge, unseen))
        return measures

    def _score(self, rows: Rows, labels: bool = True) -> Measures:
        scores = self._scorer.score(rows)
        measures = {name: scores[name] for name in ("bleu_4", "self_bleu_4", "copy_rate")}
        measures["length"] = scores["length_mean"]
        return measures | ({"label_agreement": self._agreement(self._judge, rows)} if labels and self._judge else {})

    def _own_reward(self, own: OwnReward, samples: Sequences) -> tuple[float, float]:
        """The mean of the user's numbers, and the mean share of real rows that a sample beats. Repeats beat none."""
        count = own.affordable(OWN_REWARD_ROWS)
        rows = own.rows(*(batch := samples.first(count))[:2])
        values, real = own.values(rows), own.values(own.rows(*self.rows.training.first(count)[:2]))
        beaten = own.shares(values, real) * ~repeats(rows, batch, self.mle, {}, len(rows))
        return float(own.total(values).mean()), float(beaten.mean())

    @staticmethod
    def _agreement(judge: Judge, rows: Rows) -> float:
        return fmean(judge.accuracy(rows.texts, rows.labels).values())

    @cached_property
    def _training(self) -> Rows:
        return self._as_rows(self.rows.training)

    @cached_property
    def _scorer(self) -> SampleScorer:
        options = {"max_order": 4, "pool_size": min(len(self._training), self.count), "tokenize": "whitespace"}
        return SampleScorer(self._as_rows(self.rows.validation), training=self._training, **options)  # type: ignore[arg-type]

    @cached_property
    def _judge(self) -> Judge | None:
        """Not the judge that will score the run, which must have no part in training it."""
        taught = self._training.take(range(len(self._training) // 4, len(self._training)))
        return Judge(taught.texts, taught.labels, "naive_bayes") if taught.labels else None

    def _as_rows(self, batch: Sequences) -> Rows:
        """Each unknown word is a word of its own, as the rare word that it stands for nearly was."""
        unknown, fresh, end = (
            set(silent_ids(self.mle.config)),
            itertools.count(self.mle.config.vocab_size),
            self.mle.config.eos_token_id,
        )
        texts = [
            " ".join(str(next(fresh) if token in unknown else token) for token in row[1:] if token != end)
            for row in unpadded(batch.input_ids, self.mle.config)
        ]
        return Rows(texts, {str(i): list(map(str, column)) for i, column in enumerate(batch.attribute_ids.T.tolist())})


def fault(selection: Selection, nll_tolerance: float, slack: float = 1) -> str | None:
    """What rules out the last generator. Steering is meant to leave the corpus, so its merit alone judges it."""
    last, mle = selection["last"], selection["mle"]
    if "own_reward" in last:
        return None
    if last["copy_rate"] > mle["copy_rate"] + slack * COPY_TOLERANCE:
        return f"{last['copy_rate']:.0%} of its samples are training texts"
    if last["nll"] > mle["nll"] + slack * nll_tolerance:
        return f"its validation NLL has risen from {mle['nll']:.2f} to {last['nll']:.2f}"
    if last["length_gap"] > mle["length_gap"] + slack * LENGTH_TOLERANCE:
        return f"its texts have gone from {mle['length']:.0f} tokens to {last['length']:.0f}"
    return None


def improves(selection: Selection, nll_tolerance: float) -> bool:
    """Within the noise the later generator wins, since the falling learning rate leaves it the more settled one."""
    needed = max(selection["kept"]["merit"] - MIN_GAIN, selection["mle"]["merit"] + MIN_GAIN)
    return selection["last"]["merit"] > needed and not fault(selection, nll_tolerance)


def why_futile(selection: Selection, real: Measures, share_done: float) -> str | None:
    last, mle = selection["last"], selection["mle"]
    if share_done >= 0.5 and not selection["kept_step"] and last["merit"] < mle["merit"] + MIN_GAIN / 2:
        return "Half of it had passed, and no generator had beaten the MLE model on validation data."
    unclear = _label_shortfall(last, real) > MIN_GAIN / 2
    if share_done or unclear or "own_reward" in last or (auc := last["heldout_realism_auc"]) >= MIN_AUC:
        return None
    labels = "the samples' labels are as clear as real text's, and " * ("label_agreement" in last)
    return f"It had nothing to gain: {labels}the discriminator can hardly tell samples from real text (AUC {auc:.2f})."


def _label_shortfall(measures: Measures, real: Measures) -> float:
    """In square roots of the share of misses, whose noise is the same whether misses are many or few."""
    return max(0, (1 - measures.get("label_agreement", 1)) ** 0.5 - (1 - real.get("label_agreement", 1)) ** 0.5)
