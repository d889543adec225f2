"""BLEU and Self-BLEU as an `evaluate.Metric`. Use `PooledBleu()`, or give this file's path to `evaluate.load`."""

from typing import Any

import datasets

from hf_seqgan.errors import InputError, needing_extra
from hf_seqgan.evaluation.bleu import bleu, self_bleu
from hf_seqgan.evaluation.words import remove_padding, split_words

with needing_extra("metric", "evaluate", "PooledBleu"):
    import evaluate

_INPUTS = """
Args:
    predictions: samples, as strings or as rows of token ids.
    references: the pool of real texts, in the same form and of any number. Give it to `compute`, not to `add_batch`.
        Without it only Self-BLEU is returned.
    max_order: the longest n-gram.
    tokenize: how strings are split: "auto", "whitespace" or "char".
    pad_token: removed from strings.
    pad_token_id: removed from token ids, as is -100.
Returns:
    bleu_2, bleu_3, ... and self_bleu_2, self_bleu_3, ...
"""


class PooledBleu(evaluate.Metric):
    def _info(self) -> evaluate.MetricInfo:
        forms = (datasets.Value("string"), datasets.List(datasets.Value("int64")))
        return evaluate.MetricInfo(
            description="Mean sentence BLEU against a shared pool and leave-one-out Self-BLEU, as in text-GAN papers.",
            citation="Zhu et al. 2018, Texygen: A Benchmarking Platform for Text Generation Models",
            inputs_description=_INPUTS,
            features=[datasets.Features({"predictions": form}) for form in forms],
        )

    def add_batch(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> None:
        """Keep samples for `compute`."""
        if references is not None:
            raise InputError("All samples share one pool of references. Give it to compute().")
        super().add_batch(predictions=predictions, **kwargs)

    def add(self, *, prediction: Any = None, reference: Any = None, **kwargs: Any) -> None:
        """Keep one sample for `compute`."""
        self.add_batch(predictions=[prediction], references=reference, **kwargs)

    def compute(self, *, predictions: Any = None, references: Any = None, **kwargs: Any) -> dict[str, float] | None:
        """Score `predictions` and all batches added before."""
        # The base class pairs references with predictions row by row, and drops them if they are not a feature.
        return super().compute(predictions=predictions, pool=references, **kwargs)

    def _compute(
        self,
        predictions: Any,
        pool: Any,
        max_order: int = 5,
        tokenize: str = "auto",
        pad_token: str = "<pad>",
        pad_token_id: int | None = None,
    ) -> dict[str, float]:
        def tokens(rows: list[Any]) -> list[list[Any]]:
            if all(isinstance(row, str) for row in rows):
                return split_words(remove_padding(rows, pad_token), tokenize)
            return [[token for token in map(int, row) if token not in (pad_token_id, -100)] for row in rows]

        samples, scores = tokens(predictions), {}
        if pool is not None:
            if isinstance(pool, str) or len({isinstance(row, str) for row in (*predictions, *pool)}) > 1:
                raise InputError("references should be one flat list, in the same form as predictions.")
            scores["bleu"] = bleu(samples, tokens(list(pool)), max_order)
        scores["self_bleu"] = self_bleu(samples, max_order)
        return {f"{name}_{order}": value for name, values in scores.items() for order, value in values.items()}
