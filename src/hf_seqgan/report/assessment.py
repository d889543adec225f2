"""Measures both generators of a run over a range of temperatures, within a budget of tokens."""

from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.data.sameness import fingerprints
from hf_seqgan.data.tokenization import decode_texts, encode_split
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.evaluation.scores import SampleScorer
from hf_seqgan.models.fast.categorical import Categorical
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.records import Figures, Measures, Selection
from hf_seqgan.report.verdict import judge_run
from hf_seqgan.sampling.requests import attributes_of, encode_attributes
from hf_seqgan.sampling.scoring import EncodedTexts

TEMPERATURES = (0.5, 0.7, 0.85, 1.0, 1.15)
TOKENS_PER_SAMPLE = 20
"""Longer texts, and models with more than `SMALL_MODEL` parameters, get fewer samples in proportion."""
SMALL_MODEL = 2_000_000
MIN_SAMPLES = 100
MAX_POOL_SIZE = 1_000
MAX_POOLS = 20
MAX_REFERENCES = 5_000
MAX_SCORED_CHARACTERS = 5_000
KEPT_SCORES = ("bleu_4", "self_bleu_4", "unique_rate", "length_mean", "label_accuracy", "copy_rate", "near_copy_rate")


class Assessment:
    """`figures` holds no text of the corpus and no sample, so it may be shared. `samples` are at temperature 1."""

    def __init__(
        self,
        generator: PreTrainedModel,
        mle: PreTrainedModel,
        tokenizer: PreTrainedTokenizerFast,
        train: Rows,
        validation: Rows,
        selection: Selection | None,
        max_samples: int,
        seed: int,
    ) -> None:
        self.generator, self.tokenizer, self.max_samples, self.seed = generator, tokenizer, max_samples, seed
        self.training = train.take(np.random.default_rng(seed).permutation(len(train))[: 2 * max_samples].tolist())
        self.heldout = validation.subsample(MAX_REFERENCES, seed)
        self.rng = torch.Generator(generator.device).manual_seed(seed)
        self.count, self.pool_size = self._sizes()
        options: dict[str, Any] = {"max_order": 4, "pool_size": self.pool_size, "seed": seed}
        self.scorer = SampleScorer(self.heldout, training=train, attribute_columns=list(train.labels), **options)
        weights = zip(generator.state_dict().values(), mle.state_dict().values(), strict=True)
        models = {"mle": mle} | ({} if all(torch.equal(*pair) for pair in weights) else {"seqgan": generator})

        self.samples: dict[str, Rows] = {}
        self.sequences: dict[str, Tensor] = {}
        curves = {name: [self._point(name, model, t) for t in TEMPERATURES] for name, model in models.items()}
        scores = self._side_by_side(models, curves)
        protocol = {
            "num_samples": 2 * self.count,
            "num_curve_samples": self.count,
            "pool_size": self.pool_size,
            "num_references": len(self.heldout),
            "num_nll_rows": min(self.count, len(self.heldout)),
            "corpus_repeat_rate": 1 - len(np.unique(fingerprints(train.texts))) / len(train),
            "seed": seed,
        }
        verdict, method = judge_run(scores, curves, selection, protocol), _describe(protocol, bool(train.labels))
        self.figures = Figures(verdict=verdict, scores=scores, curves=curves, protocol=protocol, method=method)

    def attribute_ids(self, rows: Rows) -> Tensor:
        return encode_attributes(rows.labels, len(rows), attributes_of(self.generator.config), {}, strict=False)

    def affordable_tokens(self, *models: nn.Module) -> float:
        """The budget of one point of a curve."""
        largest = max(sum(map(Tensor.numel, model.parameters())) for model in models)
        return self.max_samples * TOKENS_PER_SAMPLE * min(1, SMALL_MODEL / largest)

    def _sizes(self) -> tuple[int, int]:
        """Samples at each temperature, and the size of the pools that they are split into."""
        ids, _ = encode_split(self.tokenizer, self.training.texts[:200], self.generator.config.max_sequence_length)
        affordable = int(self.affordable_tokens(self.generator) / fmean(map(len, ids)))
        count = min(self.max_samples, max(MIN_SAMPLES, affordable))
        pool_size = min(count, len(self.training), MAX_POOL_SIZE)
        return pool_size * min(MAX_POOLS, round(count / pool_size)), pool_size

    def _point(self, name: str, model: PreTrainedModel, temperature: float) -> Measures:
        # Most rests on temperature 1. Every point asks for the attributes of the same real rows.
        count, whole_pools = self.count * (2 if temperature == 1 else 1), len(self.training) // self.pool_size
        requests = self.training.take([row % (whole_pools * self.pool_size) for row in range(count)])
        choice = Categorical(temperature, rng=self.rng)
        sequences = sample_sequences(model, count, attribute_ids=self.attribute_ids(requests), choice=choice)
        samples = Rows(decode_texts(self.tokenizer, sequences.tolist()), requests.labels)
        if temperature == 1:
            self.samples[name], self.sequences[name] = samples, sequences
        return {"temperature": temperature} | self._score(samples, copies=temperature == 1)

    def _score(self, rows: Rows, copies: bool) -> Measures:
        scores = self.scorer.score(rows, skip=["usefulness"] + ["copies"] * (not copies))
        return {key: value for key, value in scores.items() if key.removeprefix("error_").startswith(KEPT_SCORES)}

    def _side_by_side(
        self, models: dict[str, PreTrainedModel], curves: dict[str, list[Measures]]
    ) -> dict[str, Measures]:
        scores = {"real": self._score(self.training, copies=False) | self.scorer.real_copy_rates}
        scored = self.heldout.subsample(self.count, self.seed)
        texts = [text[:MAX_SCORED_CHARACTERS] for text in scored.texts]
        encoded = EncodedTexts(self.generator, self.tokenizer, texts, self.attribute_ids(scored))
        for name, model in models.items():
            scores[name] = curves[name][TEMPERATURES.index(1)] | {"heldout_nll": encoded.nll(model)}
        scores.setdefault("seqgan", scores["mle"])
        return scores


def _describe(protocol: dict[str, Any], labelled: bool) -> list[str]:
    sentences = [
        "Each model wrote {num_samples:,} samples at temperature 1.",
        "BLEU is against {num_references:,} validation rows, and Self-BLEU and different texts are within pools of "
        "{pool_size:,}.",
        "Real text is training rows, but validation rows for copies; these have no exact copy by construction.",
        "The validation rows also chose the saved models, so test on other rows before you publish a figure.",
        *["The judge of labels is a linear SVM that learned from the validation rows alone."] * labelled,
    ]
    return [sentence.format(**protocol) for sentence in sentences]
