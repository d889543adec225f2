"""Measures both generators of a run over a range of temperatures, within a budget of tokens."""

from statistics import fmean
from typing import TYPE_CHECKING, Any

import torch
from datasets import Dataset
from torch import Tensor, nn
from transformers import PreTrainedModel

from hf_seqgan.data.tokenization import decode_texts, encode_split
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.models.fast.categorical import Categorical
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.report.verdict import judge_run
from hf_seqgan.report.yardstick import Scores, Yardstick
from hf_seqgan.sampling.requests import encode_attributes
from hf_seqgan.sampling.scoring import EncodedTexts

if TYPE_CHECKING:
    from hf_seqgan.storage.text_run import TextRun

TEMPERATURES = (0.5, 0.7, 0.85, 1.0, 1.15)
TOKENS_PER_SAMPLE = 20
"""Longer texts, and models with more than `SMALL_MODEL` parameters, get fewer samples in proportion."""
SMALL_MODEL = 2_000_000
MIN_SAMPLES = 100
MAX_POOL_SIZE = 1_000
MAX_POOLS = 20
MAX_SCORED_CHARACTERS = 5_000


class Assessment:
    """`figures` holds no text of the corpus and no sample, so it may be shared. `samples` are at temperature 1."""

    def __init__(self, run: "TextRun", train: Dataset, validation: Dataset, max_samples: int, seed: int) -> None:
        self.run, self.max_samples, self.seed = run, max_samples, seed
        self.yardstick = Yardstick(train, validation, run.schema.text_column, seed)
        self.rng = torch.Generator(run.generator.device).manual_seed(seed)
        self.count, self.pool_size = self._sizes()
        weights = zip(run.generator.state_dict().values(), run.mle.state_dict().values(), strict=True)
        self.changed = not all(torch.equal(*pair) for pair in weights)
        models = {"mle": run.mle} | ({"seqgan": run.generator} if self.changed else {})

        self.samples: dict[str, Rows] = {}
        self.sequences: dict[str, Tensor] = {}
        curves = {name: [self._point(name, model, t) for t in TEMPERATURES] for name, model in models.items()}
        scores = self._side_by_side(models, curves)
        protocol = self._protocol(len(train) + len(validation))
        self.figures = {
            "verdict": judge_run(scores, curves, run.info.get("selection"), protocol),
            "scores": scores,
            "curves": curves,
            "protocol": protocol,
            "method": _describe(protocol),
        }

    def attribute_ids(self, rows: Rows) -> Tensor:
        return encode_attributes(rows.labels, len(rows), self.run.generator.config, {}, strict=False)

    def affordable_tokens(self, *models: nn.Module) -> float:
        """The budget of one point of a curve."""
        largest = max(sum(map(Tensor.numel, model.parameters())) for model in models)
        return self.max_samples * TOKENS_PER_SAMPLE * min(1, SMALL_MODEL / largest)

    def _sizes(self) -> tuple[int, int]:
        """Samples at each temperature, and the size of the pools that they are split into."""
        training, generator = self.yardstick.training, self.run.generator
        ids, _ = encode_split(self.run.tokenizer, training.texts[:200], generator.config.max_sequence_length)
        affordable = int(self.affordable_tokens(generator) / fmean(map(len, ids)))
        count = min(self.max_samples, max(MIN_SAMPLES, affordable))
        pool_size = min(count, len(training), MAX_POOL_SIZE)
        return pool_size * min(MAX_POOLS, round(count / pool_size)), pool_size

    def _point(self, name: str, model: PreTrainedModel, temperature: float) -> Scores:
        # Most rests on temperature 1. Every point asks for the attributes of the same real rows.
        count, training = self.count * (2 if temperature == 1 else 1), self.yardstick.training
        requests = training.take([row % self._whole_pools(len(training)) for row in range(count)])
        sequences = sample_sequences(
            model,
            count,
            max_new_tokens=model.config.max_sequence_length,
            attribute_ids=self.attribute_ids(requests),
            choice=Categorical(temperature, rng=self.rng),
        )
        samples = Rows(decode_texts(self.run.tokenizer, sequences.tolist()), requests.labels)
        if temperature == 1:
            self.samples[name], self.sequences[name] = samples, sequences
        return {"temperature": temperature} | self.yardstick.score(samples, self.pool_size)

    def _whole_pools(self, count: int) -> int:
        return count - count % self.pool_size

    def _side_by_side(self, models: dict[str, PreTrainedModel], curves: dict[str, list[Scores]]) -> dict[str, Scores]:
        heldout = self.yardstick.heldout
        real_copies, *copies = self.yardstick.copy_rates(
            [heldout.texts, *(self.samples[name].texts for name in models)]
        )
        num_real = min(2 * self.count, self._whole_pools(len(self.yardstick.training)))
        scores = {"real": self.yardstick.score_real(num_real, self.pool_size) | real_copies}
        scored = heldout.subsample(self.count, self.seed)
        texts = [text[:MAX_SCORED_CHARACTERS] for text in scored.texts]
        encoded = EncodedTexts(self.run.generator, self.run.tokenizer, texts, self.attribute_ids(scored))
        for (name, model), rates in zip(models.items(), copies, strict=True):
            scores[name] = curves[name][TEMPERATURES.index(1)] | rates | {"heldout_nll": encoded.nll(model)}
        scores.setdefault("seqgan", scores["mle"])
        return scores

    def _protocol(self, num_rows: int) -> dict[str, Any]:
        yardstick, different = self.yardstick, self.run.schema.corpus_fingerprints
        protocol: dict[str, Any] = {
            "num_samples": 2 * self.count,
            "num_curve_samples": self.count,
            "pool_size": self.pool_size,
            "num_references": len(yardstick.heldout),
            "num_nll_rows": min(self.count, len(yardstick.heldout)),
            "corpus_repeat_rate": 0.0 if different is None else 1 - len(different) / num_rows,
            "seed": self.seed,
        }
        if yardstick.judge:
            protocol["judge_rows"] = yardstick.judge.num_rows
            protocol["judge_trained_on"], protocol["judge_checked_on"] = yardstick.judge_splits
        return protocol


def _describe(protocol: dict[str, Any]) -> list[str]:
    sentences = [
        "Each model wrote {num_samples:,} samples at temperature 1.",
        "BLEU is against {num_references:,} validation rows, and Self-BLEU and different texts are within pools of "
        "{pool_size:,}.",
        "Real text is training rows, but validation rows for copies; these have no exact copy by construction.",
        "The validation rows also chose the saved models, so test on other rows before you publish a figure.",
    ]
    if "judge_rows" in protocol:
        sentences.append(
            "The judge is a linear SVM that training never consults. It learned from {judge_rows:,} {judge_trained_on} "
            "rows, and its figure for real text is on {judge_checked_on} rows."
        )
    return [sentence.format(**protocol) for sentence in sentences]
