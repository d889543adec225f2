"""Rows that pass the filters. A refused text is redrawn for the same attributes, so the filters shift no mix."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.data.column_types import restore_types
from hf_seqgan.data.files.headers import listed
from hf_seqgan.data.sameness import fingerprints
from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.models.protocols import Discriminator
from hf_seqgan.sampling.drafts import Draft, Drafter
from hf_seqgan.sampling.filters import CONSTRAINTS, FAULTS, Filters
from hf_seqgan.sampling.processes import Processes
from hf_seqgan.sampling.requests import attributes_of, plan_rows
from hf_seqgan.sampling.schema import Schema
from hf_seqgan.sampling.settings import SampleSettings

ROWS_AT_ONCE = 2**15
MAX_DRAWS = 1024
"""Tries for each row before it is given up."""
PATIENCE = 2048
"""Failures in a row, after which all rows that are still open are given up."""
MANY_LEAKS = 25

logger = logging.getLogger(__name__)


class Synthesizer:
    def __init__(
        self,
        generator: PreTrainedModel,
        tokenizer: PreTrainedTokenizerFast,
        schema: Schema,
        settings: SampleSettings,
        judge: Discriminator | None = None,
        processes: Processes = Processes(),  # noqa: B008
    ) -> None:
        self.schema, self.settings, self.processes = schema, settings, processes
        self.attributes, self.judge = attributes_of(generator.config), judge if settings.candidates > 1 else None
        # All processes plan the same rows. Each draws its tokens from a stream of its own.
        (seed,) = processes.share(1, lambda _: [torch.Generator().seed() if settings.seed is None else settings.seed])
        self.rng, self.numbers = torch.Generator().manual_seed(seed), np.random.default_rng(seed)
        token_seed = int(torch.randint(2**62, (), generator=self.rng)) + processes.rank
        self.drafter = Drafter(generator, tokenizer, Filters(schema, settings), token_seed)
        self.rows_at_once = min(ROWS_AT_ONCE, self.drafter.rows_at_once * processes.size)
        self._seen: set[int] = set()
        self._refused: Counter[str] = Counter()
        self._unended = 0

    def rows(
        self, count: int, fixed: Mapping[str, Any], requested: Mapping[str, Sequence[Any]], all_or_none: bool = False
    ) -> Iterator[Rows]:
        """`count` rows, a block at a time. A faulty request fails at once, before the first."""
        rules, balance = self.schema.value_rules, self.settings.balance
        plan = plan_rows(rules, self.attributes, count, fixed, requested, balance, self.rng, self.rows_at_once)
        return self._blocks(plan, count, all_or_none)

    def typed(self, rows: Rows) -> pa.Table:
        """In the columns and types of the training table."""
        columns = {name: rows.labels.get(name, rows.texts) for name in self.schema.columns}
        return restore_types(columns, self.schema.column_types, self.schema.value_rules, self.numbers)

    def write(self, wanted_ids: Tensor, max_draws: int = MAX_DRAWS) -> Rows:
        """A row for each of `wanted_ids`, with its open attributes filled in. Its text is empty if none passed."""
        attribute_ids, texts = self.schema.mix.fill(wanted_ids, self.rng), [""] * len(wanted_ids)
        pending, draws, failures = torch.arange(len(texts)), 0, 0
        unmet = np.zeros(len(texts), bool)
        while len(pending) and draws < max_draws and failures < PATIENCE:
            # Stubborn rows get ever more draws in a round, since a small batch costs nearly as much as a large one.
            repeats = max(1, min(draws // 2, max_draws - draws, min(PATIENCE, self.rows_at_once) // len(pending)))
            ids = attribute_ids[rows := pending.repeat(repeats)]
            if (again := torch.from_numpy(unmet)[rows]).any():  # Other open values may suit the constraints.
                ids[again] = self.schema.mix.fill(wanted_ids[rows[again]], self.rng)
            places = self._accept(rows.tolist(), self._best_drafts(ids), texts, unmet)
            attribute_ids[rows[places]] = ids[places]
            failures = 0 if places else failures + len(rows) * self.settings.candidates
            pending, draws = pending[[not texts[row] for row in pending.tolist()]], draws + repeats
        columns = zip(self.attributes.items(), attribute_ids.T.tolist(), strict=True)
        return Rows(texts, {name: [values[i] for i in ids] for (name, values), ids in columns})

    def _blocks(self, plan: Iterator[Tensor], count: int, all_or_none: bool) -> Iterator[Rows]:
        made, missing = 0, Counter[str]()
        for wanted_ids in plan:
            rows = self.write(wanted_ids)
            kept = [row for row, text in enumerate(rows.texts) if text]
            for name, values in rows.labels.items():
                missing.update(f"{name}={value}" for value, text in zip(values, rows.texts, strict=True) if not text)
            if not (made := made + len(kept)):
                raise InputError(f"Could not write any row. {self._cause(Counter())}")
            if all_or_none and len(kept) < len(rows):
                raise InputError(f"Could not write every row. {self._cause(missing)}")
            yield rows.take(kept)
        for line in self._warnings(made, count, missing) if self.processes.rank == 0 else ():
            logger.warning(line)

    def _best_drafts(self, attribute_ids: Tensor) -> list[Draft]:
        """Candidates come a round at a time, so that their number costs no memory."""

        def draw(rows: range) -> list[Draft]:
            best = self.drafter.draw(ids := attribute_ids[rows.start : rows.stop], self.judge)
            for _ in range(self.settings.candidates - 1):
                pairs = zip(best, self.drafter.draw(ids, self.judge), strict=True)
                # The discriminator likes copies, which must not crowd out a text that would pass.
                best = [max(pair, key=rank) for pair in pairs]
            return best

        def rank(draft: Draft) -> tuple[bool, float]:
            return not (draft.fault or (self._seen and self._keys([draft])[0] in self._seen)), draft.score

        return self.processes.share(len(attribute_ids), draw)

    def _accept(self, rows: list[int], drafts: list[Draft], texts: list[str], unmet: np.ndarray) -> list[int]:
        """Give each row its first draft that passes, and return their places. `unmet` marks missed constraints."""
        places, keys = [], self._keys(drafts) if self.settings.unique else []
        for place, (row, draft) in enumerate(zip(rows, drafts, strict=True)):
            if texts[row]:
                continue
            if fault := draft.fault or ("unique" if keys and keys[place] in self._seen else ""):
                self._refused[fault] += 1
                unmet[row] |= fault in CONSTRAINTS
            else:
                texts[row] = draft.text
                places.append(place)
                self._seen.update(keys[place : place + 1])
                self._unended += not draft.ended
        return places

    def _keys(self, drafts: list[Draft]) -> list[int]:
        return fingerprints((draft.text for draft in drafts), self.schema.secrets.cased).tolist()

    def _cause(self, missing: Counter[str]) -> str:
        faults = self._refused.most_common(3)
        counts = "; ".join(f"{count:,} {FAULTS[fault][0]}" for fault, count in faults)
        values = f" Rows are missing for {listed([value for value, _ in missing.most_common()], 8)}." * bool(missing)
        return f"Of the refused texts, {counts}. {FAULTS[faults[0][0]][1]}{values}"

    def _warnings(self, made: int, count: int, missing: Counter[str]) -> Iterator[str]:
        if made < count:
            yield f"Made only {made:,} of {count:,} rows. {self._cause(missing)}"
        elif (leaks := sum(self._refused[kind] for kind in self.drafter.filters.guarded)) > max(MANY_LEAKS, 3 * made):
            yield f"{leaks:,} texts gave the corpus away for {made:,} that did not, so these may be poor. Add rows."
        if self._unended and not self.settings.raw:
            yield f"{self._unended:,} of {made:,} texts stop before their end, as max_length cut the training texts."
        if self.drafter.filters.guarded and (gaps := self.schema.secrets.gaps):
            corpus = "the first run's corpus" if self.schema.secrets.inherited_gaps else "its corpus"
            yield f"This run lacks the private hashes that keep these parts of {corpus} out: {', '.join(gaps)}."
