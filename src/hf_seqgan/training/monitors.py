"""What each phase measures on held-out rows, and which weights it ends with."""

import copy
import dataclasses
import math
from typing import Any

import torch
from torch import nn
from transformers import PreTrainedModel, TrainingArguments

from hf_seqgan.engine.diagnostics import discrimination
from hf_seqgan.engine.phase import Monitor
from hf_seqgan.models.likelihood import mean_nll
from hf_seqgan.models.loading import as_generator
from hf_seqgan.models.modes import recurrent_layers
from hf_seqgan.models.negatives import with_unknown_words
from hf_seqgan.models.protocols import Discriminator, Sequences
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.records import Measures, Selection
from hf_seqgan.training.regulator import Regulator
from hf_seqgan.training.rows import EncodedRows
from hf_seqgan.training.selection import Merit, fault, improves, why_futile


class Kept(nn.Module):
    """The copies and results that outlast a step, as one thing for a checkpoint to hold."""

    def __init__(self, generator: PreTrainedModel, discriminator: nn.Module, lags: bool) -> None:
        super().__init__()
        self.mle, self.generator, self.discriminator = map(_frozen_copy, (generator, generator, discriminator))
        self.lagged = _frozen_copy(generator) if lags else None
        self.mle_nll = math.inf
        self.selection: Selection | None = None
        self.earlier_steps = 0

    def get_extra_state(self) -> tuple[Any, ...]:
        return self.mle_nll, self.selection, self.earlier_steps

    def set_extra_state(self, state: tuple[Any, ...]) -> None:
        self.mle_nll, self.selection, self.earlier_steps = state


@dataclasses.dataclass
class MLEMonitor(Monitor):
    """Ends with the generator that had the best validation NLL."""

    generator: PreTrainedModel
    kept: Kept
    rows: EncodedRows
    args: TrainingArguments

    def measure(self) -> Measures:
        return {"nll": mean_nll(self.generator, *self.rows.validation[:2])}

    def review(self, measures: Measures, steps_done: int, share_done: float) -> None:
        if self.args.keep == "last" or measures["nll"] < self.kept.mle_nll:
            self.kept.mle_nll = measures["nll"]
            _copy_weights(self.generator, self.kept.mle)

    def end(self) -> None:
        if self.kept.mle_nll == math.inf:  # A callback stopped the phase before its first evaluation.
            _copy_weights(self.generator, self.kept.mle)
        _copy_weights(self.kept.mle, self.generator)
        self.kept.mle_nll, self.kept.selection = math.inf, None


@dataclasses.dataclass
class DiscriminatorMonitor(Monitor):
    generator: PreTrainedModel
    judge: Discriminator
    rows: EncodedRows
    count: int

    def measure(self) -> Measures:
        return self.against(self.draw(self.count // 2))

    def end(self) -> None:
        self.judge.calibrate(self.rows.validation, self.rows.training, self.generator)

    def draw(self, count: int) -> Sequences:
        """For the attributes of real rows, so that the two differ in their texts alone."""
        attribute_ids = self.rows.training.attribute_ids[torch.arange(count) % len(self.rows.training.input_ids)]
        return Sequences(sample_sequences(self.generator, count, attribute_ids=attribute_ids), attribute_ids)

    def against(self, samples: Sequences) -> Measures:
        """A gap between the figures for held-out rows and for training rows is memorisation."""
        disguised = with_unknown_words(samples.input_ids, self.rows.unknown_share, self.generator.config)
        sets = samples._replace(input_ids=disguised), self.rows.validation, self.rows.training
        terms = [self.judge.reward_terms(rows.first(self.count // 2)) for rows in sets]
        generated, held_out, seen = (realism + label_log_probs.sum(1) for realism, label_log_probs in terms)
        measures = {f"heldout_{name}": value for name, value in discrimination(held_out, generated).items()}
        measures["heldout_realism_auc"] = discrimination(terms[1][0], terms[0][0])["auc"]
        return measures | {f"train_{k}": value for k, value in discrimination(seen, generated).items() if k != "jsd"}


@dataclasses.dataclass
class AdversarialMonitor(Monitor):
    """Ends with the best generator, and with the discriminator of the same step, so that the figures describe both."""

    generator: PreTrainedModel
    discriminator: nn.Module
    kept: Kept
    merit: Merit
    contest: DiscriminatorMonitor
    regulator: Regulator
    args: TrainingArguments
    measures_start = True

    def measure(self) -> Measures:
        if not self.kept.selection:  # Otherwise the generator is no longer the MLE model.
            _copy_weights(self.generator, self.kept.mle)
        samples = self.contest.draw(self.contest.count)
        return self.merit.measure(self.generator, samples) | self.contest.against(samples)

    def review(self, measures: Measures, steps_done: int, share_done: float) -> str | None:
        kept, args = self.kept, self.args
        first = Selection(mle=measures, kept=measures, last=measures, kept_step=0, steps=0)
        selection = kept.selection = kept.selection or first
        if not steps_done:
            kept.earlier_steps = selection["kept_step"]
            if kept.lagged:
                _copy_weights(self.generator, kept.lagged)
        selection["last"], selection["steps"] = measures, kept.earlier_steps + steps_done // args.cycle
        if not steps_done or args.keep == "last" or improves(selection, args.nll_tolerance):
            selection["kept"], selection["kept_step"] = measures, selection["steps"]
            _copy_weights(self.generator, kept.generator)
            _copy_weights(self.discriminator, kept.discriminator)
        if args.recipe == "default" and share_done < 1:
            if "label_agreement" in measures:
                self.regulator.hold_labels(measures, self.merit.real["label_agreement"])
            if not self.merit.own:
                factor = self.regulator.hold_variety(measures, self.merit.real["self_bleu_4"])
                as_generator(self.generator).sharpen(factor)
        if args.keep == "last":
            return None
        if cause := fault(selection, args.nll_tolerance, slack=3):
            return f"The generator diverged: {cause}."
        return why_futile(selection, self.merit.real, share_done) if args.stop_early else None

    def end(self) -> None:
        if self.args.keep == "best" and self.kept.selection:
            _copy_weights(self.kept.generator, self.generator)
            _copy_weights(self.kept.discriminator, self.discriminator)


def _frozen_copy(model: Any) -> Any:
    shared = {id(weights): weights for weights in model.parameters() if not weights.requires_grad}  # Under an adapter.
    copied = copy.deepcopy(model, shared).requires_grad_(False).eval()
    for layer in recurrent_layers(copied):
        layer.flatten_parameters()
    return copied


def _copy_weights(source: nn.Module, target: nn.Module) -> None:
    target.load_state_dict(source.state_dict())
