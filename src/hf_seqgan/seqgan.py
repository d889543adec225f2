"""The short path from a table to samples."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from transformers import PreTrainedModel

from hf_seqgan.data.reading import read_attribute_rows, read_rows
from hf_seqgan.data.values import apply_value_rules
from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.scores import evaluate_samples
from hf_seqgan.sampling.requests import attribute_name, encode_attributes, plan_rows
from hf_seqgan.sampling.schema import fingerprints
from hf_seqgan.sampling.scoring import EncodedTexts
from hf_seqgan.sampling.settings import SampleSettings
from hf_seqgan.sampling.synthesizer import Synthesizer
from hf_seqgan.settings import refuse_unknown
from hf_seqgan.storage import folders
from hf_seqgan.storage.text_run import TextRun
from hf_seqgan.storage.weights import SUBFOLDERS, save_player

if TYPE_CHECKING:
    from datasets import Dataset


class SeqGAN(TextRun):
    """A trained run. Tables may be a path, Hub name, `Dataset`, `DataFrame`, mapping of columns or list."""

    @classmethod
    def fit(cls, source: Any = None, *, output_dir: str | Path | None = None, **settings: Any) -> Self:
        """Train on `source`, or on the built-in corpus, and save the run if there is an `output_dir`.

        `settings` are the flags of `hf-seqgan train`, any other `TrainingArguments`, `callbacks` and `reward_function`.
        """
        from hf_seqgan.fitting import fit  # Sampling need not wait for the Trainer's imports.

        with folders.training_folder(output_dir, settings) as settings:
            return fit(cls, source, settings, temporary=output_dir is None)

    def sample(
        self,
        n: int | None = None,
        *,
        attributes: Mapping[str, Any] | None = None,
        requests: Any = None,
        **settings: Any,
    ) -> "Dataset":
        """`n` new rows in the training table's columns.

        `attributes` fixes columns, and `requests` is a table with one row of attributes for each sample. The other
        columns follow matching training rows. `settings` are those of `SampleSettings`, such as `temperature`.
        """
        import pyarrow as pa  # `stream` and `score` need not wait for these.
        from datasets import Dataset
        from datasets.fingerprint import generate_random_fingerprint

        types = pa.schema(dict.fromkeys(self.schema.columns, pa.string()))
        batches = self.stream(n, attributes=attributes, requests=requests, **settings)
        table = pa.Table.from_batches([pa.record_batch(batch, types) for batch in batches], types)
        return Dataset(table, fingerprint=generate_random_fingerprint())

    def stream(
        self,
        n: int | None = None,
        *,
        attributes: Mapping[str, Any] | None = None,
        requests: Any = None,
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
        generator = self._generator(options)
        synthesizer = Synthesizer(generator, self.discriminator, self.tokenizer, self.schema, options)
        plan = plan_rows(
            self.schema, generator.config, n, attributes or {}, requested, options.balance, synthesizer.rng
        )
        return synthesizer.rows(plan)

    def score(self, texts: Any, *, attributes: Mapping[str, Any] | None = None, **reading: Any) -> list[float]:
        """The discriminator's P(real) of each row, judged with `attributes` and the table's own attribute columns."""
        if isinstance(texts, Sequence) and not len(texts):
            return []
        rows = self._read(texts, keep_empty=True, **reading)
        for name, value in (attributes or {}).items():
            if (name := attribute_name(name, self.generator.config)) in rows:
                raise InputError(f"{name!r} is given twice: as a column of the table and as a fixed attribute.")
            rows[name] = [value] * len(rows[self.schema.text_column])
        return self._encode(rows).real_probabilities(self.discriminator)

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

    def save_pretrained(self, folder: str | Path) -> None:
        """Write the run into a folder that holds no other."""
        self.write(Path(folder).expanduser())

    def push_to_hub(
        self, repo_id: str, *, model: str | None = None, private: bool | None = None, token: str | None = None
    ) -> str:
        """Upload the run, or only the `model` "generator", "discriminator" or "mle" with its tokenizer.

        The report and the corpus's fingerprints are never uploaded.
        """
        if model not in (None, *SUBFOLDERS):
            raise InputError(f"model should be one of {', '.join(SUBFOLDERS)}, but it is {model!r}.")
        shared = dataclasses.replace(self, schema=dataclasses.replace(self.schema, corpus_fingerprints=None))

        def save(folder: Path) -> None:
            if model is None:
                shared.write(folder, hub_name=repo_id)
            else:
                save_player(getattr(self, model), self.tokenizer, folder)

        return folders.push(save, repo_id, private=private, token=token)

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
        ids = encode_attributes(columns, len(texts), self.generator.config, self.schema.value_rules, strict=strict)
        return EncodedTexts(self.generator, self.tokenizer, texts, ids, log_losses=True)


def _take_reading(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: settings.pop(name) for name in ("encoding", "sheet") if name in settings}
