"""The score of a whole text, of which rewards are made."""

from collections import Counter
from typing import Any

import numpy as np
import torch
from accelerate.utils import gather_object
from torch import Tensor
from transformers import TrainingArguments

from hf_seqgan.models.protocols import Discriminator, Sequences, SharedPrefixes
from hf_seqgan.models.tokens import token_mask
from hf_seqgan.rewards import scores
from hf_seqgan.rewards.own import OwnReward
from hf_seqgan.rewards.repeats import repeats
from hf_seqgan.training.monitors import Kept
from hf_seqgan.training.regulator import Regulator
from hf_seqgan.training.rows import EncodedRows


class Score:
    """A `Scorer`: the discriminator's opinion, plus the user's own reward.

    The paper's recipe takes P(real) and the user's numbers as they are. The default takes nats less a price for each
    token, and the standardised ranks of the user's numbers.
    """

    def __init__(
        self,
        judge: Discriminator,
        own: OwnReward | None,
        regulator: Regulator,
        rows: EncodedRows,
        kept: Kept,
        args: TrainingArguments,
    ) -> None:
        self.judge, self.own, self.regulator, self.kept, self.args = judge, own, regulator, kept, args
        self.written: Counter[Any] = Counter()
        if own:
            self.written.update(set(known := own.rows(rows.training.input_ids, rows.training.attribute_ids)))
            own.values(known[:2])  # Fail now, not after MLE.
        self.total = 0

    def __call__(self, input_ids: Tensor, attribute_ids: Tensor, shared: SharedPrefixes | None) -> Tensor:
        total = torch.zeros(len(input_ids), device=input_ids.device)
        if weight := self.args.discriminator_weight:
            terms = self.judge.reward_terms(Sequences(input_ids, attribute_ids, shared))
            if self.args.recipe == "paper":
                total += weight * scores.probability(*terms)
            else:
                lengths = token_mask(input_ids, self.kept.mle.config)[:, 1:].sum(1)
                total += (
                    weight * scores.nats(*terms, self.regulator.label_weight) - self.regulator.token_price * lengths
                )
        if self.own:
            total = total + self._own_scores(self.own, Sequences(input_ids, attribute_ids)).to(total.device)
        return total

    def setup(self) -> dict[str, Any]:
        return {"reward_function": self.own.names if self.own else []}

    def state_dict(self) -> dict[str, Any]:
        return {"written": dict(self.written), "total": self.total, "scored": self.own.scored if self.own else {}}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.written, self.total = Counter(state["written"]), state["total"]
        if self.own and not self.own.recall(state["scored"]) and (selection := self.kept.selection):
            selection["kept"] = selection["kept"] | {
                "merit": selection["mle"]["merit"]
            }  # Its lead was by other values.

    def _own_scores(self, own: OwnReward, batch: Sequences) -> Tensor:
        values = own.values(rows := own.rows(batch.input_ids, batch.attribute_ids))
        if self.args.recipe == "paper":
            return own.total(values)
        if self.args.reward_mode == "sequence":  # Completions of one prefix are bound to repeat each other.
            self.total += len(everyones := gather_object(rows))
            values[repeats(rows, batch, self.kept.mle, self.written, self.total)] = np.nan
            self.written.update(everyones)
        ranks = own.shares(values, values)
        return torch.from_numpy((ranks - ranks.mean()) / max(ranks.std(), 1e-6)).float()
