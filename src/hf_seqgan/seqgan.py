"""The short path from a table to samples."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.data.reading import read_attribute_rows, read_rows
from hf_seqgan.data.sameness import fingerprints
from hf_seqgan.data.values import apply_value_rules
from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.scores import evaluate_samples
from hf_seqgan.models.loading import as_discriminator
from hf_seqgan.models.protocols import Discriminator
from hf_seqgan.sampling.requests import attribute_name, encode_attributes, plan_rows
from hf_seqgan.sampling.scoring import EncodedTexts
from hf_seqgan.sampling.settings import SampleSettings
from hf_seqgan.sampling.synthesizer import Synthesizer
from hf_seqgan.settings import refuse_unknown
from hf_seqgan.storage.text_run import TextRun

if TYPE_CHECKING:
    from datasets import Dataset

    from hf_seqgan.rewards.own import RewardFunction
    from hf_seqgan.training.objectives import Objective

_NOT_SETTINGS = ("cls", "source", "device", "settings")

logger = logging.getLogger(__name__)


class SeqGAN(TextRun):
    """A trained run. Tables may be a path, Hub name, `Dataset`, `DataFrame`, mapping of columns or list."""

    @classmethod
    def fit(
        cls,
        source: Any = None,
        *,
        text_column: str | None = None,
        attribute_columns: Sequence[str] | None = None,
        output_dir: str | Path | None = None,
        tokenizer: str | PreTrainedTokenizerFast | None = None,
        generator_model: str | Path | None = None,
        discriminator: Any = None,
        reward_function: "RewardFunction | None" = None,
        objective: "Objective | None" = None,
        device: str | None = None,
        seed: int | None = None,
        resume_from_checkpoint: bool | str | None = None,
        **settings: Any,
    ) -> Self:
        """Train a new run, as in `SeqGAN.fit("reviews.csv", attribute_columns=["stars"], output_dir="run")`.

        Args:
            source: A table or texts. By default the built-in synthetic corpus.
            text_column: By default the only column, or the one named "text".
            attribute_columns: The labels that samples can be asked for.
            output_dir: Where the run and its report go. Without it, nothing is saved.
            tokenizer: "word", "char", "bpe", "jieba", a fast tokenizer or a Hub name. By default it fits the texts.
            generator_model: A causal language model to fine-tune instead of a new LSTM.
            discriminator: A module to train instead of the CNN, or a class that makes one of the generator's config.
            reward_function: Gives each of a list of texts a number to raise.
            objective: Turns `Samples` and their rewards into the generator's loss.
            device: "cpu", "cuda" or "mps". By default "cuda" if it is there.
            seed: Of all randomness. By default 0.
            resume_from_checkpoint: Continue the run in `output_dir`.
            settings: The other flags of `hf-seqgan train`, any other `TrainingArguments`, and `callbacks`.
        """
        named = {name: value for name, value in locals().items() if value is not None and name not in _NOT_SETTINGS}
        # Sampling need not wait for the Trainer's imports.
        from hf_seqgan.engine.job import placed
        from hf_seqgan.fitting import fit

        with placed(output_dir, device, named | settings) as settings:
            return fit(cls, source, settings, temporary=output_dir is None)

    def sample(
        self,
        n: int | None = None,
        *,
        attributes: Mapping[str, Any] | None = None,
        requests: Any = None,
        balance: str | None = None,
        prompt: str = "",
        temperature: float = 1.0,
        candidates: int = 1,
        unique: bool = False,
        novel: bool = False,
        seed: int | None = None,
        device: str | None = None,
        **settings: Any,
    ) -> "Dataset":
        """New rows in the training table's columns, as in `gan.sample(500, attributes={"stars": 1}, seed=0)`.

        Args:
            n: By default 10, or one for each of `requests`.
            attributes: Columns to fix. The others follow matching training rows.
            requests: A table with the attributes of each row to write.
            balance: A column whose values get equal shares of the rows.
            prompt: Text that every sample begins with.
            temperature: Below 1, text is safer and less varied.
            candidates: Texts drawn for each row, of which the discriminator picks one.
            unique: Redraw texts that repeat an earlier sample.
            novel: Redraw texts that copy a row of the corpus.
            seed: Makes the samples repeatable.
            device: Move the run there first.
            settings: The other flags of `hf-seqgan sample`, such as `top_p` and `model`.
        """
        settings |= {name: value for name, value in locals().items() if name not in ("self", "settings")}
        import pyarrow as pa  # `stream` and `score` need not wait for these.
        from datasets import Dataset
        from datasets.fingerprint import generate_random_fingerprint

        types = pa.schema(dict.fromkeys(self.schema.columns, pa.string()))
        batches = self.stream(**settings)
        table = pa.Table.from_batches([pa.record_batch(batch, types) for batch in batches], types)
        return Dataset(table, fingerprint=generate_random_fingerprint())

    def stream(
        self,
        n: int | None = None,
        *,
        attributes: Mapping[str, Any] | None = None,
        requests: Any = None,
        device: str | None = None,
        **settings: Any,
    ) -> Iterator[dict[str, list[str]]]:
        """The rows of `sample` as batches of columns, in constant memory."""
        reading = _take_reading(settings)
        refuse_unknown(settings, SampleSettings.names())
        options = SampleSettings(**settings)
        requested = {} if requests is None else self._read_requests(requests, **reading)
        n = len(next(iter(requested.values()), range(10))) if n is None else n
        if not hasattr(n, "__index__") or n < 1:
            raise InputError(f"n should be a whole number of at least 1, but it is {n!r}.")
        generator = (self.to(device) if device else self)._generator(options)
        synthesizer = Synthesizer(generator, self._judge, self.tokenizer, self.schema, options)
        plan = plan_rows(self.schema, self.attributes, n, attributes or {}, requested, options.balance, synthesizer.rng)
        return synthesizer.rows(plan)

    def score(self, texts: Any, *, attributes: Mapping[str, Any] | None = None, **reading: Any) -> list[float]:
        """The discriminator's P(real) of each row, judged with `attributes` and the table's own attribute columns."""
        if isinstance(texts, Sequence) and not len(texts):
            return []
        rows = self._read(texts, keep_empty=True, **reading)
        for name, value in (attributes or {}).items():
            if (name := attribute_name(name, self.attributes)) in rows:
                raise InputError(f"{name!r} is given twice: as a column of the table and as a fixed attribute.")
            rows[name] = [value] * len(rows[self.schema.text_column])
        return self._encode(rows).real_probabilities(self._judge)

    def nll(self, texts: Any, *, model: str = "seqgan", temperature: float = 1.0, **reading: Any) -> float:
        """Negative log-likelihood in nats per token, given the rows' attributes. Unknown words are left out."""
        options = SampleSettings.pick({"model": model, "temperature": temperature})
        encoded = self._encode(self._read(texts, **reading), strict=False)
        return encoded.nll(self._generator(options), options.temperature)

    def evaluate(
        self,
        references: Any,
        *,
        training: Any = None,
        n: int | None = None,
        temperature: float = 1.0,
        candidates: int = 1,
        model: str = "seqgan",
        seed: int = 0,
        **settings: Any,
    ) -> dict[str, Any]:
        """`evaluate_samples` on `n` new samples, by default as many as `references`, with the references' NLL."""
        reading = _take_reading(settings)
        real = self._read(references, **reading)
        text = self.schema.text_column
        nll = self.nll(real, model=model, temperature=temperature)
        drawing: dict[str, Any] = {"temperature": temperature, "candidates": candidates, "model": model}
        samples = self.sample(len(real[text]) if n is None else n, seed=seed, **drawing)
        scores = evaluate_samples(
            samples,
            real,
            training=None if training is None else self._read(training, **reading),
            text_column=text,
            attribute_columns=[name for name in self.attributes if name in real],
            seed=seed,
            **settings,
        )
        if training is None and self.schema.corpus_fingerprints is not None:
            scores["corpus_copy_rate"] = float(self.schema.in_corpus(fingerprints(samples[text][:])).mean())
        return scores | {"heldout_nll": nll} | drawing

    @property
    def _judge(self) -> Discriminator:
        return as_discriminator(self.discriminator, self.generator.config)

    def _generator(self, options: SampleSettings) -> PreTrainedModel:
        return self.mle if options.model == "mle" else self.generator

    def _read(self, source: Any, text_column: str | None = None, **options: Any) -> dict[str, list[str]]:
        """A table's text and whichever attribute columns it has, named and spelled as in training."""
        own_name = self.schema.text_column
        rows = read_rows(source, text_column=text_column or own_name, optional_columns=list(self.attributes), **options)
        texts = rows.pop(text_column or own_name)
        return {own_name: texts} | {name: apply_value_rules(self.schema.value_rules, name, rows[name]) for name in rows}

    def _read_requests(self, source: Any, **reading: Any) -> dict[str, list[str]]:
        if not self.attributes:
            raise InputError("Cannot take requests: this run was trained without attribute_columns.")
        requested = read_attribute_rows(source, [*self.attributes, self.schema.text_column], **reading)
        requested.pop(self.schema.text_column, None)
        if not requested:
            raise InputError(f"The requests have none of the attribute columns: {', '.join(self.attributes)}.")
        return requested

    def _encode(self, rows: dict[str, list[str]], strict: bool = True) -> EncodedTexts:
        columns = dict(rows)
        texts = columns.pop(self.schema.text_column)
        ids = encode_attributes(columns, len(texts), self.attributes, self.schema.value_rules, strict=strict)
        encoded = EncodedTexts(self.generator, self.tokenizer, texts, ids)
        for line in encoded.losses:
            logger.info(line)
        return encoded


def _take_reading(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: settings.pop(name) for name in ("encoding", "sheet") if name in settings}
