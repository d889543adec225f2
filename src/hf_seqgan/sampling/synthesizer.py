"""Text for given attributes, filtered and put into the user's columns."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.data.sameness import fingerprints
from hf_seqgan.data.tokenization import decode_texts, encode_texts
from hf_seqgan.errors import InputError
from hf_seqgan.models.fast.categorical import Categorical
from hf_seqgan.models.protocols import Discriminator, Sequences
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.sampling.schema import Schema
from hf_seqgan.sampling.settings import SampleSettings

MAX_DRAWS = 20
"""Tries for each row before it is given up."""

logger = logging.getLogger(__name__)


class Synthesizer:
    def __init__(
        self,
        generator: PreTrainedModel,
        discriminator: Discriminator,
        tokenizer: PreTrainedTokenizerFast,
        schema: Schema,
        settings: SampleSettings,
    ) -> None:
        if settings.novel and schema.corpus_fingerprints is None:
            raise InputError("novel needs the corpus's fingerprints, which stay with the run's owner.")
        self.generator, self.discriminator, self.tokenizer = generator, discriminator, tokenizer
        self.schema, self.settings = schema, settings
        self.prompt_ids = self._encode_prompt(settings.prompt.strip())
        self.rng = torch.Generator()
        self.rng.seed() if settings.seed is None else self.rng.manual_seed(settings.seed)
        # Tokens are drawn on the model's device, from a stream of their own.
        token_rng = torch.Generator(generator.device).manual_seed(int(torch.randint(2**62, (), generator=self.rng)))
        self.choice = Categorical(settings.temperature, settings.top_k, settings.top_p, token_rng)
        self._seen: set[int] = set()
        self._refused: Counter[str] = Counter()

    def rows(self, blocks: Iterable[Tensor]) -> Iterator[dict[str, list[str]]]:
        """A batch of columns for each block of attribute ids. Rows that never pass the filters are left out."""
        config, wanted, made = self.generator.config, 0, 0
        for attribute_ids in blocks:
            texts = self._accepted_texts(attribute_ids)
            wanted, made = wanted + len(attribute_ids), made + len(texts)
            kept = sorted(texts)
            columns = {self.schema.text_column: [texts[row] for row in kept]}
            for name, values, ids in zip(
                config.attribute_names, config.attribute_values, attribute_ids[kept].T.tolist(), strict=True
            ):
                columns[name] = [values[i] for i in ids]
            yield {name: columns[name] for name in self.schema.columns}
        if made < wanted:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in self._refused.items())
            logger.warning(
                f"Made only {made:,} of {wanted:,} rows, {wanted - made:,} short, in {MAX_DRAWS} draws each. "
                f"Refused: {reasons}. A higher temperature gives more varied text."
            )

    def _accepted_texts(self, attribute_ids: Tensor) -> dict[int, str]:
        """By row. A refused text is redrawn for the same attributes, so that filters do not shift the mix."""
        texts: dict[int, str] = {}
        pending = list(range(len(attribute_ids)))
        for _ in range(MAX_DRAWS):
            drawn = self._best_candidates(attribute_ids[pending])
            for row, text, fault in zip(pending, drawn, self._faults(drawn), strict=True):
                if fault:
                    self._refused[fault] += 1
                else:
                    texts[row] = text
            if self.settings.unique:
                self._seen.update(fingerprints(drawn).tolist())
            if not (pending := [row for row in pending if row not in texts]):
                break
        return texts

    def _best_candidates(self, attribute_ids: Tensor) -> list[str]:
        """Candidates come a round at a time, so that their number costs no memory."""
        if self.settings.candidates == 1:
            return self._draw(attribute_ids)[1]
        best, best_scores = [""] * len(attribute_ids), [-math.inf] * len(attribute_ids)
        for _ in range(self.settings.candidates):
            sequences, texts = self._draw(attribute_ids)
            scores = self.discriminator.log_odds(Sequences(sequences, attribute_ids.to(sequences.device))).tolist()
            for row, fault in enumerate(self._faults(texts)):
                # The discriminator likes copies, which must not crowd out a text that would pass.
                score = -math.inf if fault else scores[row]
                if score >= best_scores[row]:
                    best[row], best_scores[row] = texts[row], score
        return best

    def _draw(self, attribute_ids: Tensor) -> tuple[Tensor, list[str]]:
        sequences = sample_sequences(
            self.generator,
            len(attribute_ids),
            attribute_ids=attribute_ids,
            prompt_ids=self.prompt_ids,
            choice=self.choice,
        )
        return sequences, decode_texts(self.tokenizer, sequences.tolist())

    def _faults(self, texts: list[str]) -> list[str | None]:
        faults: list[str | None] = [None if text else "empty" for text in texts]
        if self.settings.novel or self.settings.unique:
            hashes = fingerprints(texts)
            for row in self.schema.in_corpus(hashes).nonzero()[0].tolist() if self.settings.novel else ():
                faults[row] = "copies of the corpus"
            first_row: dict[int, int] = {}
            for row, key in enumerate(hashes.tolist() if self.settings.unique else ()):
                if key in self._seen or first_row.setdefault(key, row) < row:
                    faults[row] = faults[row] or "duplicates"
        return faults

    def _encode_prompt(self, prompt: str) -> list[int] | None:
        if not prompt:
            return None
        ids = encode_texts(self.tokenizer, [prompt], closed=False)[0]
        if len(ids) > self.generator.config.max_sequence_length:
            raise InputError("The prompt is as long as the longest training text, so nothing can follow it.")
        if self.tokenizer.unk_token_id in ids[1:]:
            known = decode_texts(self.tokenizer, [ids[: ids.index(self.tokenizer.unk_token_id, 1)]])[0]
            raise InputError(f"The prompt has a word that the corpus lacks, at {prompt[len(known) :].strip()!r}.")
        return ids
