"""Draws and measures a run's samples, within a budget of tokens."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.data.sameness import fingerprints
from hf_seqgan.data.tokenization import encode_split
from hf_seqgan.evaluation.labels import Judge
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.evaluation.scores import SampleScorer, estimate
from hf_seqgan.records import Figures, Measures, Selection
from hf_seqgan.report import answers, checks
from hf_seqgan.report.verdict import MIN_REFERENCES, judge_run
from hf_seqgan.sampling.drafts import Draft
from hf_seqgan.sampling.requests import attributes_of, encode_attributes
from hf_seqgan.sampling.schema import Schema
from hf_seqgan.sampling.scoring import EncodedTexts
from hf_seqgan.sampling.settings import SampleSettings
from hf_seqgan.sampling.synthesizer import Synthesizer

COOLER, WARMER = (0.85, 0.7, 0.5), (1.15, 1.3)
TOKENS_PER_SAMPLE = 20
"""Longer texts, and models with more than `SMALL_MODEL` parameters, get fewer samples in proportion."""
SMALL_MODEL = 2_000_000
MIN_SAMPLES = 100
MAX_POOL_SIZE = 1_000
MAX_POOLS = 20
MAX_REFERENCES = 5_000
MAX_REAL_ROWS = 10_000
MAX_SCORED_CHARACTERS = 5_000
MAX_DRAWS = 32
KEPT_SCORES = ("bleu_4", "self_bleu_4", "unique_rate", "length_mean", "copy_rate", "near_copy_rate")


class Assessment:
    """`figures` holds no text of the corpus and no sample, so it may be shared.

    `drafts` are each generator's texts at temperature 1 for the attributes of `requests`, before any is redrawn.
    """

    def __init__(
        self,
        generator: PreTrainedModel,
        mle: PreTrainedModel,
        tokenizer: PreTrainedTokenizerFast,
        schema: Schema,
        train: Rows,
        validation: Rows,
        selection: Selection | None,
        max_samples: int,
        seed: int,
        min_word_rows: int,
    ) -> None:
        self.generator, self.tokenizer, self.schema = generator, tokenizer, schema
        self.max_samples, self.seed, self.seeds = max_samples, seed, np.random.default_rng(seed)
        self.train = train.take(self.seeds.permutation(len(train)).tolist())
        self.heldout, self.cased = validation.subsample(MAX_REFERENCES, seed), schema.secrets.cased
        self.count, self.pool_size = self._sizes()
        self.scorer = SampleScorer(self.heldout, training=train, max_order=4, pool_size=self.pool_size, seed=seed)
        self.columns, self.judge = checks.learnable_columns(self.heldout, train), None
        if self.columns:
            self.judge = Judge(
                self.heldout.texts, self.heldout.only(self.columns), by_character=self.cased, balanced=True
            )
        weights = zip(generator.state_dict().values(), mle.state_dict().values(), strict=True)
        models = {"mle": mle} | ({} if all(torch.equal(*pair) for pair in weights) else {"seqgan": generator})

        # Every set asks for the attributes of the same real rows, in whole pools. A comparison takes twice as many.
        rows = np.arange(len(models) * self.count) % (len(train) // self.pool_size * self.pool_size)
        self.requests = self.train.take(rows.tolist())
        self.drafts = {name: self._draw(model, len(rows)) for name, model in models.items()}
        curves = {name: [self._point(drafts, 1.0)] for name, drafts in self.drafts.items()}
        scores = self._side_by_side(models, curves)
        if "seqgan" in models and len(self.heldout) >= MIN_REFERENCES:
            curves["mle"] = self._curve(mle, curves["mle"][0], scores["seqgan"]["self_bleu_4"])
        protocol = {
            "num_samples": len(rows),
            "num_curve_samples": self.count,
            "pool_size": self.pool_size,
            "num_references": len(self.heldout),
            "corpus_repeat_rate": 1 - len(np.unique(fingerprints(train.texts, self.cased))) / len(train),
            "units": "characters" if self.cased else "words",
            "seed": seed,
        }
        found = self._checks([*self.drafts.values()][-1])
        self.figures = Figures(
            answers=answers.answer(found, len(self.heldout), min_word_rows, schema.secrets.gaps),
            checks=found,
            verdict=judge_run(scores, curves, selection, protocol),
            scores=scores,
            curves=curves,
            protocol=protocol,
            method=_describe(protocol),
        )

    def attribute_ids(self, rows: Rows) -> Tensor:
        return encode_attributes(rows.labels, len(rows), attributes_of(self.generator.config), {}, strict=False)

    def affordable_tokens(self, *models: nn.Module) -> float:
        """The budget of one set of samples."""
        largest = max(sum(map(Tensor.numel, model.parameters())) for model in models)
        return self.max_samples * TOKENS_PER_SAMPLE * min(1, SMALL_MODEL / largest)

    def _sizes(self) -> tuple[int, int]:
        """Samples in a set, and the size of the pools that they are split into."""
        ids, _ = encode_split(self.tokenizer, self.train.texts[:200], self.generator.config.max_sequence_length)
        affordable = int(self.affordable_tokens(self.generator) / fmean(map(len, ids)))
        count = min(self.max_samples, max(MIN_SAMPLES, affordable))
        pool_size = min(count, len(self.train), MAX_POOL_SIZE)
        return pool_size * min(MAX_POOLS, round(count / pool_size)), pool_size

    def _synthesizer(self, model: PreTrainedModel, **settings: Any) -> Synthesizer:
        seed = int(self.seeds.integers(2**62))
        return Synthesizer(model, self.tokenizer, self.schema, SampleSettings(seed=seed, **settings))

    def _draw(self, model: PreTrainedModel, count: int, **settings: Any) -> list[Draft]:
        return self._synthesizer(model, **settings).drafter.draw(self.attribute_ids(self.requests)[:count])

    def _point(self, drafts: list[Draft], temperature: float) -> Measures:
        rows = Rows([draft.text for draft in drafts], self.requests.take(range(len(drafts))).labels)
        return {"temperature": temperature} | self._score(rows, copies=temperature == 1)

    def _curve(self, mle: PreTrainedModel, start: Measures, self_bleu: float) -> list[Measures]:
        """The MLE model, cooled or heated step by step until its Self-BLEU has passed SeqGAN's."""
        curve, cooling = [start], self_bleu > start["self_bleu_4"]
        for temperature in COOLER if cooling else WARMER:
            curve.append(self._point(self._draw(mle, self.count, temperature=temperature, raw=True), temperature))
            if (curve[-1]["self_bleu_4"] >= self_bleu) == cooling:
                break
        return sorted(curve, key=lambda point: point["temperature"])

    def _score(self, rows: Rows, copies: bool) -> Measures:
        kept = KEPT_SCORES[len(self.heldout) < MIN_REFERENCES :]
        scores = self.scorer.score(rows, skip=["copies"] * (not copies))
        scores = {key: value for key, value in scores.items() if key.removeprefix("error_") in kept}
        if self.judge:
            hits = self.judge.hits(rows.texts, rows.only(self.columns))
            scores |= estimate("label_accuracy", np.mean(list(hits.values()), axis=0))
            scores |= {f"label_accuracy_{name}": float(each.mean()) for name, each in hits.items()}
        return scores

    def _side_by_side(
        self, models: dict[str, PreTrainedModel], curves: dict[str, list[Measures]]
    ) -> dict[str, Measures]:
        real = self.train.take(range(min(len(self.train), 2 * self.max_samples)))
        scores = {"real": self._score(real, copies=False)} | {name: dict(curves[name][0]) for name in models}
        if len(self.heldout) >= MIN_REFERENCES:
            scores["real"] |= self.scorer.real_copy_rates
            scored = self.heldout.subsample(self.count, self.seed)
            texts = [text[:MAX_SCORED_CHARACTERS] for text in scored.texts]
            encoded = EncodedTexts(self.generator, self.tokenizer, texts, self.attribute_ids(scored))
            for name, model in models.items():
                scores[name]["heldout_nll"] = encoded.nll(model)
        return scores

    def _checks(self, raw: list[Draft]) -> dict[str, Any]:
        """On rows as `sample` gives them: some in the corpus's mix, and more of the values that are rare in it."""
        passing, train = fmean(not draft.fault for draft in raw), self.train
        budget = max(min(MIN_SAMPLES, self.count), int(2 * self.count * passing))
        mixed = self.train.take([row % len(train) for row in range(budget)])
        extra = train.take(checks.rows_of_rare_values(train, mixed, self.columns, budget))
        written = self._synthesizer(self.generator).write(self.attribute_ids(Rows.joined([mixed, extra])), MAX_DRAWS)
        kept = [row for row in range(budget) if written.texts[row]]
        samples, matched = written.take(kept), [row for row in kept if row < len(train)]
        real = train.take(range(min(len(train), MAX_REAL_ROWS)))
        rare = set(checks.rows_of_rare_values(train, real, self.columns, budget)) - set(range(len(real)))
        values = checks.values(self.judge, written, Rows.joined([real, train.take(sorted(rare))]), self.columns)
        safe = {"raw": self._leaks([draft.text for draft in raw]) | {"unfinished": fmean(not d.ended for d in raw)}}
        safe |= {"filtered": self._leaks(samples.texts)} if kept else {}
        safe |= {"real": self._leaks(self.heldout.texts, own=True)} if len(self.heldout) >= MIN_REFERENCES else {}
        return {
            "useful": checks.usefulness(
                written.take(matched), train.take(matched), self.heldout, self.columns, self.cased
            ),
            "faithful": checks.faithfulness(self.judge, samples, real, self.columns) if self.judge else {},
            "values": [entry | {"grade": answers.grade_value(entry)} for entry in values],
            "realistic": checks.realism(samples, self.heldout, self.cased, self.seed),
            "safe": safe,
            "made": len(kept) / budget,
        }

    def _leaks(self, texts: Sequence[str], own: bool = False) -> Measures:
        secrets, rates = self.schema.secrets, self.scorer.copy_rates(Rows(list(texts), {}))
        leaks = {"copies": rates["copy_rate"], "near_copies": rates["near_copy_rate"]}
        kinds = ["passages"] + ["words"] * (secrets.min_rows > 1 and not secrets.cased)
        return leaks | {kind: float(rows.mean()) for kind, rows in secrets.find(texts, own).items() if kind in kinds}


def _describe(protocol: dict[str, Any]) -> list[str]:
    sentences = [
        "Each generator wrote {num_samples:,} samples at temperature 1, with no filter. Scores count {units}.",
        *["BLEU is against {num_references:,} held-out rows."] * (protocol["num_references"] >= MIN_REFERENCES),
        "Self-BLEU and different texts are within pools of {pool_size:,}.",
        "Real text is training rows, but held-out rows for copies; these have no exact copy by construction.",
        "The held-out rows also chose the saved models, so test on other rows before you publish a figure.",
    ]
    return [sentence.format(**protocol) for sentence in sentences]
