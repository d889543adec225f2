"""The short path from a table to samples."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Self

import pyarrow as pa
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.data.files.writing import check_output, write_rows
from hf_seqgan.data.settings import ReadingSettings
from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.evaluation.scores import evaluate_samples
from hf_seqgan.models.loading import as_discriminator
from hf_seqgan.models.protocols import Discriminator
from hf_seqgan.sampling.requests import encode_attributes, read_requests, with_attributes
from hf_seqgan.sampling.scoring import EncodedTexts
from hf_seqgan.sampling.settings import SampleSettings
from hf_seqgan.sampling.synthesizer import Synthesizer
from hf_seqgan.sampling.tables import UserTable, as_dataset
from hf_seqgan.settings import refuse_unknown
from hf_seqgan.storage.text_run import TextRun

if TYPE_CHECKING:
    from datasets import Dataset

    from hf_seqgan.rewards.own import RewardFunction
    from hf_seqgan.training.objectives import Objective

_NOT_SETTINGS = ("cls", "self", "source", "device", "settings")

Output = str | Path | None
"""A new file to write the rows to, or "-" for standard output."""

logger = logging.getLogger(__name__)


class SeqGAN(TextRun):
    """A trained run, which `SeqGAN.fit` makes and `SeqGAN.from_pretrained` opens.

    Tables may be a path, Hub name, `Dataset`, `DataFrame`, mapping of columns or list.

    Example:
        >>> gan = SeqGAN.fit("reviews.csv", attribute_columns=["stars"], output_dir="run")
        >>> gan.sample(500, attributes={"stars": 1}).to_pandas()
    """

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
        reward_function: "RewardFunction | Sequence[RewardFunction] | None" = None,
        objective: "Objective | None" = None,
        max_minutes: float | None = None,
        min_word_rows: int | None = None,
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
            reward_function: Gives each of a list of texts a number to raise. Several go with `reward_weights`.
            objective: Turns `Samples` and their rewards into the generator's loss.
            max_minutes: Shorten the phases so that the run ends in about this time.
            min_word_rows: Words in fewer different texts stay out of the model and its samples. By default 3.
            device: "cpu", "cuda" or "mps". By default a GPU if there is one.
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

    def finetune(
        self,
        source: Any = None,
        *,
        output_dir: str | Path | None = None,
        reward_function: "RewardFunction | Sequence[RewardFunction] | None" = None,
        reward_weights: Sequence[float] | None = None,
        max_minutes: float | None = None,
        device: str | None = None,
        seed: int | None = None,
        **settings: Any,
    ) -> Self:
        """A new run that goes on from this one, as in `gan.finetune("2026.csv", output_dir="run-2")`.

        Args:
            source: New rows with this run's columns. They may bring new words and values.
            output_dir: Where the new run goes. This run and its folder are never changed.
            reward_function: Gives each of a list of texts a number to raise, or None. Without rows, it steers the run.
            reward_weights: One for each of several functions. Below 0, less is better.
            max_minutes: Shorten the phases so that the run ends in about this time.
            device: "cpu", "cuda" or "mps". By default a GPU if there is one.
            seed: Of all randomness. By default 0.
            settings: Those of `fit` that do not shape the models, and `rehearsal`.
        """
        named = {name: value for name, value in locals().items() if value is not None and name not in _NOT_SETTINGS}
        from hf_seqgan.engine.job import placed
        from hf_seqgan.fitting import fit

        with placed(output_dir, device, named | settings) as settings:
            return fit(type(self), source, settings, temporary=output_dir is None, parent=self)

    def __getattribute__(self, name: str) -> Any:
        return _refuse_refit if name == "fit" else super().__getattribute__(name)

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
        novel: bool | None = None,
        raw: bool = False,
        min_length: int | None = None,
        max_length: int | None = None,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        seed: int | None = None,
        device: str | None = None,
        **settings: Any,
    ) -> "Dataset":
        """New rows in the training table's columns and types, as in `gan.sample(500, attributes={"stars": 1})`.

        Texts that do not end, or that give away a row, a long passage or a rare word of the corpus, are redrawn.

        Args:
            n: By default 10, or one for each of `requests`.
            attributes: Columns to fix. The others follow matching training rows.
            requests: A table with the attributes of each row to write.
            balance: A column whose values get equal shares of the rows.
            prompt: Text that every sample begins with.
            temperature: Below 1, text is safer and less varied.
            candidates: Texts drawn for each row, of which the discriminator picks one.
            unique: Redraw texts that repeat an earlier sample.
            novel: False allows copies and long passages. True fails on a run that cannot tell them.
            raw: Turn off every filter that is on by default.
            min_length: The fewest words and marks, or characters where texts have no words.
            max_length: The most of them. No text is cut.
            include: Words or phrases that every text holds, as they are typed.
            exclude: Words or phrases that no text holds, in any letter case.
            seed: Makes the samples repeatable.
            device: Move the run there first.
            settings: The other flags of `hf-seqgan sample`, such as `top_p` and `model`.
        """
        settings |= {name: value for name, value in locals().items() if name not in ("self", "settings")}
        return as_dataset(pa.concat_tables(self._tables(**settings)))

    def stream(self, n: int | None = None, **settings: Any) -> Iterator[dict[str, list[Any]]]:
        """The rows of `sample` as batches of columns, in constant memory."""
        return (table.to_pydict() for table in self._tables(n, **settings))

    def write_samples(self, output: Output, n: int | None = None, **settings: Any) -> None:
        """Write the rows of `sample` to a new file, or for "-" to standard output, in constant memory."""
        check_output(None if output == "-" else output or None, n if isinstance(n, int) else None)
        self._write(self._tables(n, **settings), output or "-", self.schema.text_column)

    def fill(
        self, table: Any, *, attributes: Mapping[str, Any] | None = None, output: Output = None, **settings: Any
    ) -> "Dataset":
        """The table with a text, written for its row's attributes, in each empty text cell.

        Args:
            table: Rows with the run's text column and any of its attribute columns.
            attributes: Columns to fix for every new text.
            output: A new file that gets the result too.
            settings: Those of `sample`, and `text_column`.
        """
        rows = self._open(table, output, settings)
        return self._deliver(rows.filled(self._synthesizer(**settings), attributes or {}), rows, output)

    def top_up(
        self,
        table: Any,
        column: str,
        *,
        attributes: Mapping[str, Any] | None = None,
        output: Output = None,
        **settings: Any,
    ) -> "Dataset":
        """The table's rows, then new ones until each value of `column` is as common as the commonest.

        The column `synthetic` marks the new rows.

        Args:
            table: Rows with the run's text column and `column`.
            column: The attribute column to balance.
            attributes: Other columns to fix for every new text.
            output: A new file that gets the result too.
            settings: Those of `sample`, and `text_column`.
        """
        rows = self._open(table, output, settings)
        return self._deliver(rows.topped_up(self._synthesizer(**settings), attributes or {}, column), rows, output)

    def score(
        self, texts: Any, *, attributes: Mapping[str, Any] | None = None, output: Output = None, **reading: Any
    ) -> list[float]:
        """The discriminator's P(real) of each row, judged with `attributes` and the table's own attribute columns.

        Args:
            texts: A table or texts. Blank ones get a score too.
            attributes: Values that hold for every row.
            output: A new file that gets the whole rows with the column `p_real`, the least real first.
            reading: How to read a file, such as `text_column` and `encoding`.
        """
        if isinstance(texts, Sequence) and not len(texts):
            return []
        table = None if output is None else self._open(texts, output, dict(reading))
        rows = table.rows if table else self.schema.read(texts, keep_empty=True, **reading)
        rows = with_attributes(rows, attributes or {}, self.attributes)
        scores = self.processes.share(
            len(rows), lambda part: self._encode(rows.take(part)).real_probabilities(self._judge)
        )
        if table and output:
            self._write([table.ranked(scores)], output, table.text_column)
        return scores

    def nll(self, texts: Any, *, model: str = "seqgan", temperature: float = 1.0, **reading: Any) -> float:
        """Negative log-likelihood in nats per token, given the rows' attributes.

        Args:
            texts: A table or texts.
            model: "seqgan", or "mle" for the generator before the adversarial phase.
            temperature: Divides the logits first.
            reading: How to read a file, such as `text_column` and `encoding`.
        """
        options = SampleSettings.pick({"model": model, "temperature": temperature})
        encoded = self._encode(self.schema.read(texts, **reading), strict=False)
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
        raw: bool = True,
        seed: int = 0,
        **settings: Any,
    ) -> dict[str, Any]:
        """The scores of `evaluate_samples` for new samples, with the references' NLL as `heldout_nll`.

        Args:
            references: Real rows that the run has not learned from.
            training: The rows that it has learned from, for the rates of copies.
            n: How many samples to draw. By default as many as `references`.
            temperature: As in `sample`.
            candidates: As in `sample`.
            model: "seqgan", or "mle" for the generator before the adversarial phase.
            raw: True measures the generator itself, and False what passes the filters.
            seed: Makes the scores repeatable.
            settings: Those of `evaluate_samples`, such as `fluency_model`.
        """
        reading = ReadingSettings.take(settings) | {"text_column": settings.pop("text_column", None)}
        drawing: dict[str, Any] = {"temperature": temperature, "candidates": candidates, "model": model, "raw": raw}
        real, synthesizer = self.schema.read(references, **reading), self._synthesizer(seed=seed, **drawing)
        samples = Rows.joined(list(synthesizer.rows(len(real) if n is None else n, {}, {})))
        settings.setdefault("device", str(self.generator.device))
        scores = evaluate_samples(
            samples,
            real,
            training=None if training is None else self.schema.read(training, **reading),
            attribute_columns=list(real.labels),
            seed=seed,
            **settings,
        )
        if training is None and self.schema.secrets.hashes:
            scores["corpus_copy_rate"] = float(self.schema.secrets.copies(samples.texts).mean())
        nll = self._encode(real, strict=False).nll(synthesizer.drafter.generator, temperature)
        return scores | {"heldout_nll": nll} | drawing | {"raw": synthesizer.settings.raw}

    @property
    def _judge(self) -> Discriminator:
        return as_discriminator(self.discriminator, self.generator.config)

    def _generator(self, options: SampleSettings) -> PreTrainedModel:
        return self.mle if options.model == "mle" else self.generator

    def _synthesizer(self, device: str | None = None, **settings: Any) -> Synthesizer:
        refuse_unknown(settings, SampleSettings.names())
        generator = (self.to(device) if device else self)._generator(options := SampleSettings(**settings))
        return Synthesizer(generator, self.tokenizer, self.schema, options, self._judge, self.processes)

    def _tables(
        self, n: int | None, attributes: Mapping[str, Any] | None = None, requests: Any = None, **settings: Any
    ) -> Iterator[pa.Table]:
        reading, text = ReadingSettings.take(settings), self.schema.text_column
        requested = {} if requests is None else read_requests(requests, self.attributes, text, **reading)
        n = len(next(iter(requested.values()), range(10))) if n is None else n
        synthesizer = self._synthesizer(**settings)
        return map(synthesizer.typed, synthesizer.rows(n, attributes or {}, requested))

    def _encode(self, rows: Rows, strict: bool = True) -> EncodedTexts:
        ids = encode_attributes(rows.labels, len(rows), self.attributes, self.schema.value_rules, strict=strict)
        encoded = EncodedTexts(self.generator, self.tokenizer, rows.texts, ids)
        for line in encoded.losses:
            logger.info(line)
        return encoded

    def _open(self, table: Any, output: Output, settings: dict[str, Any]) -> UserTable:
        """Takes the settings for reading out of `settings`."""
        check_output(None if output == "-" else output)
        return UserTable(table, self.schema, settings.pop("text_column", None), **ReadingSettings.take(settings))

    def _deliver(self, table: pa.Table, rows: UserTable, output: Output) -> "Dataset":
        if output is not None:
            self._write([table], output, rows.text_column)
        return as_dataset(table)

    def _write(self, tables: Iterable[pa.Table], output: str | Path, text_column: str) -> None:
        if self.processes.rank == 0:
            write_rows(tables, None if output == "-" else output, text_column=text_column, unit=self.schema.unit)
        for _ in tables:  # The other processes draw their share as they go.
            pass


def _refuse_refit(*_: Any, **__: Any) -> NoReturn:
    raise InputError("fit would start afresh. Use finetune to go on from this run, or SeqGAN.fit to train a new one.")
