"""SeqGAN: Algorithm 1 of Yu et al. 2017. Line numbers are the paper's; `engine/` has the loop that repeats the steps.

Shapes: B batch, T time, A attributes. `input_ids` is (B, 1 + T) and `attribute_ids` is (B, A).
"""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel, PreTrainedTokenizerFast
from transformers.trainer_utils import TrainOutput

from hf_seqgan.data.tokenization import id_tokenizer
from hf_seqgan.engine.loop import PhasedTrainer
from hf_seqgan.engine.phase import Batch, Phase
from hf_seqgan.errors import InputError
from hf_seqgan.models.attributes import UNSTATED
from hf_seqgan.models.fast.categorical import Categorical
from hf_seqgan.models.likelihood import row_chunks, scored_mask, token_log_probs, weighted_nll
from hf_seqgan.models.loading import as_discriminator, as_generator, reading_generator_ids
from hf_seqgan.models.modes import make_trainable, train_without_dropout
from hf_seqgan.models.negatives import with_unknown_words
from hf_seqgan.models.protocols import Sequences
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.models.tokens import filler_id
from hf_seqgan.records import RunInfo
from hf_seqgan.rewards.own import OwnReward, RewardFunction
from hf_seqgan.rewards.rollouts import monte_carlo_rewards
from hf_seqgan.sampling.schema import Schema
from hf_seqgan.storage.text_run import TextRun
from hf_seqgan.training import phases
from hf_seqgan.training.arguments import SeqGANTrainingArguments
from hf_seqgan.training.monitors import AdversarialMonitor, DiscriminatorMonitor, Kept, MLEMonitor
from hf_seqgan.training.objectives import Objective, Samples, reinforce
from hf_seqgan.training.regulator import Regulator
from hf_seqgan.training.rows import Collator, EncodedRows
from hf_seqgan.training.scoring import Score
from hf_seqgan.training.selection import Merit
from hf_seqgan.training.sizes import phase_sizes, require_room_for_batches

GROUP_SIZE = 8
"""Samples that share their attributes, and so a baseline."""
MIN_NEGATIVES = 2048
UNSTATED_SHARE = 0.03
"""Rows, and again single cells, whose attributes MLE hides, so that the model can be called without them."""


class SeqGANTrainer(PhasedTrainer):
    """Trains `model`, any causal language model, against `discriminator`.

    Args:
        discriminator: Our CNN, a stock classifier with its `discriminator_tokenizer`, or any module from `input_ids`
            to the log-odds of "real".
        train_dataset: Rows with `input_ids` from the start token on, and `attribute_ids` if the models have any.
        eval_dataset: Held-out rows of the same form.
        reward_function: Gives each of a list of texts a number to raise, or a list of such functions.
        objective: Turns `Samples` and their rewards into the generator's loss. By default REINFORCE.
        max_new_tokens: Lets samples be longer than the longest training row.
        schema: The table's columns and types, which `fit` passes on to rewards and to the saved run.
    """

    _negatives: Sequences | None

    def __init__(
        self,
        model: PreTrainedModel,
        discriminator: nn.Module,
        args: SeqGANTrainingArguments | None = None,
        *,
        train_dataset: Any,
        eval_dataset: Any,
        processing_class: PreTrainedTokenizerFast | None = None,
        discriminator_tokenizer: PreTrainedTokenizerFast | None = None,
        reward_function: RewardFunction | Sequence[RewardFunction] | None = None,
        objective: Objective | None = None,
        max_new_tokens: int = 0,
        schema: Schema | None = None,
        **kwargs: Any,
    ) -> None:
        args, config = args or SeqGANTrainingArguments(), model.config
        if not (reward_function or args.discriminator_weight):
            raise InputError("With a discriminator_weight of 0 there is no reward. Pass a reward_function.")
        self.text_tokenizer = processing_class or id_tokenizer(config)
        discriminator = reading_generator_ids(discriminator, discriminator_tokenizer, self.text_tokenizer, config)
        make_trainable(model, discriminator)
        (generator := as_generator(model)).adapt(self.text_tokenizer)
        self.judge = as_discriminator(discriminator, config)
        collate = kwargs.setdefault("data_collator", Collator(filler_id(config)))
        self.rows = EncodedRows(train_dataset, eval_dataset, collate, config, args)
        generator.limit_length(max(max_new_tokens, int(self.rows.lengths.max())))
        sizes = phase_sizes(len(train_dataset), self.rows.mean_length, bool(config.attribute_names))
        args = args.resolved(generator.kind, self.judge.kind, bool(reward_function), stop_early=not objective, **sizes)
        kwargs["processing_class"] = processing_class
        require_room_for_batches(args, self.rows.mean_length)
        super().__init__(model, discriminator, args, train_dataset=train_dataset, eval_dataset=eval_dataset, **kwargs)
        self.kept, self.regulator = Kept(model, discriminator, lags=bool(args.rollout_lag)), Regulator()
        self.objective = objective or functools.partial(reinforce, args=args)
        self.schema, own = schema, None
        if reward_function:
            values = schema.typed_values(config.attribute_names, config.attribute_values) if schema else None
            own = OwnReward(reward_function, args.reward_weights, self.text_tokenizer, config, values, args.max_minutes)
        self.score = Score(self.judge, own, self.regulator, self.rows, self.kept, args)
        self.checkpointed |= {"kept": self.kept, "regulator": self.regulator, "score": self.score}

    def train(self, resume_from_checkpoint: str | bool | None = None) -> TrainOutput:
        """Pre-train the generator (line 2) and the discriminator (lines 4-5), then let them play (lines 6-20)."""
        return self.run(self._phases(), resume_from_checkpoint)

    def pretrain_generator(self, resume_from_checkpoint: str | bool | None = None) -> TrainOutput:
        """Run the MLE phase alone."""
        return self.run(self._phases()[:1], resume_from_checkpoint)

    def pretrain_discriminator(self, resume_from_checkpoint: str | bool | None = None) -> TrainOutput:
        """Run the discriminator's phase alone."""
        return self.run(self._phases()[1:2], resume_from_checkpoint)

    def train_adversarial(self, resume_from_checkpoint: str | bool | None = None) -> TrainOutput:
        """Run the adversarial phase alone."""
        return self.run(self._phases()[2:], resume_from_checkpoint)

    def mle_step(self, real: Batch, step: int) -> None:
        """Line 2: make real rows likelier."""
        input_ids, attribute_ids = real["input_ids"], real["attribute_ids"]
        hidden = torch.rand(len(input_ids), 1 + attribute_ids.shape[1], device=input_ids.device) < UNSTATED_SHARE
        attribute_ids = attribute_ids.masked_fill(hidden[:, :1] | hidden[:, 1:], UNSTATED)
        # A constant divisor gives every token the same weight, however batches are split.
        weights = scored_mask(self.model, input_ids) / (len(input_ids) * self.rows.mean_length)
        self.model.train()
        self.track(nll=self._reinforce_tokens(input_ids, attribute_ids, weights) / weights.sum())

    def discriminator_step(self, real: Batch, step: int) -> None:
        """Lines 4-5: the generator stands still, so its samples are drawn once, in bulk."""
        pool = self._negatives = self._negatives or self._draw_negatives()
        chosen = torch.randint(len(pool.input_ids), real["input_ids"].shape[:1])
        self.update_discriminator(real, pool.input_ids[chosen], pool.attribute_ids[chosen])

    def adversarial_step(self, real: Batch, step: int) -> None:
        """Lines 6-20. The generator moves once for every `discriminator_updates` moves of the discriminator."""
        if step % self.args.cycle == 0:
            samples = self.sample()
            rewards = self.reward(samples)
            self.update_generator(samples, rewards)
            self.hold_length(samples)
            generated = samples.input_ids, samples.attribute_ids
        else:
            attribute_ids = real["attribute_ids"]
            generated = sample_sequences(self.model, len(attribute_ids), attribute_ids=attribute_ids), attribute_ids
        if self.args.discriminator_updates:
            self.update_discriminator(real, *generated)

    def sample(self) -> Samples:
        """Line 8: let the generator write, in groups that are asked for the same attributes."""
        count = self.args.adversarial_batch_size
        num_groups = max(1, count // GROUP_SIZE) if self.rows.training.attribute_ids.numel() else 1
        groups = torch.arange(count, device=self.args.device) % num_groups
        attribute_ids = self.rows.draw_attributes(num_groups)[groups]
        input_ids = sample_sequences(self.model, count, attribute_ids=attribute_ids)
        log_probs = token_log_probs(self.model, input_ids, attribute_ids).requires_grad_()
        mle_log_probs = token_log_probs(self.mle_model, input_ids, attribute_ids, 1 / self.regulator.sharpness)
        return Samples(input_ids, attribute_ids, groups, scored_mask(self.model, input_ids), log_probs, mle_log_probs)

    def reward(self, samples: Samples) -> Tensor:
        """Lines 9-11: (B, T). A token is worth its text's score, or the mean score of completions from there on."""
        if self.args.reward_mode == "sequence":
            rewards = self.score(samples.input_ids, samples.attribute_ids, None)[:, None] * samples.mask
        else:
            rewards = monte_carlo_rewards(
                self._rollout_policy(),
                self.score,
                samples.input_ids,
                attribute_ids=samples.attribute_ids,
                num_rollouts=self.args.num_rollouts,
                stride=self.args.rollout_stride,
                max_new_tokens=self.model.config.max_sequence_length,
            )
        return rewards

    def update_generator(self, samples: Samples, rewards: Tensor) -> None:
        """Line 12: the policy gradient. By the chain rule, it is each token's log-probability times a weight."""
        (slopes,) = torch.autograd.grad(self.objective(samples, rewards), samples.log_probs)
        train_without_dropout(self.model)  # Dropout would make it a policy other than the one that wrote the samples.
        self._reinforce_tokens(samples.input_ids, samples.attribute_ids, -slopes)
        self.track(
            reward=rewards.gather(1, samples.mask.sum(1, keepdim=True) - 1).mean(),
            kl=(samples.log_probs - samples.mle_log_probs).sum(1).mean(),
            entropy=-samples.log_probs.sum() / samples.mask.sum(),
        )

    def update_discriminator(self, real: Batch, input_ids: Tensor, attribute_ids: Tensor) -> None:
        """Lines 16-17: tell real rows from as many samples."""
        count, config = len(real["input_ids"]), self.model.config
        generated = with_unknown_words(input_ids[:count], self.rows.unknown_share, config)
        both = pad_sequence([*real["input_ids"], *generated], True, filler_id(config))
        is_real = (torch.arange(len(both), device=both.device) < count).long()
        self.discriminator.train()
        loss = self.judge.loss(Sequences(both, torch.cat([real["attribute_ids"], attribute_ids[:count]])), is_real)
        self.backward(loss)
        self.track(discriminator_loss=loss)

    def hold_length(self, samples: Samples) -> None:
        """Not in the paper. A reward of the user's own is free to change the length."""
        if self.rows.length_spread and not self.score.own:
            excess = samples.mask.sum(1) - self.rows.usual_lengths(samples.attribute_ids)
            self.regulator.hold_length(excess, self.rows.length_spread)

    @property
    def mle_model(self) -> PreTrainedModel:
        """The generator as it was before the adversarial phase."""
        return self.kept.mle

    def as_run(self) -> TextRun:
        schema = self.schema or self.rows.schema(self.text_tokenizer, self.model.config)
        info = RunInfo(
            settings=self.args.recorded(),
            rows=self.rows.counts,
            selection=self.kept.selection,
            phases=self.phase_records,
        )
        return TextRun(self.model, self.discriminator, self.mle_model, self.text_tokenizer, schema, info)

    def setup(self) -> dict[str, Any]:
        dropouts = [getattr(getattr(m, "config", None), "dropout", None) for m in (self.model, self.discriminator)]
        checksum = self.rows.checksum(self.text_tokenizer, self.model.config)
        return super().setup() | {"the corpus's checksum": checksum, "dropout": dropouts} | self.score.setup()

    def _rollout_policy(self) -> PreTrainedModel:
        """Line 19: the generator, or a copy that follows it with a lag."""
        if lagged := self.kept.lagged:
            share = 1 - self.args.rollout_lag ** (1 / self.args.gradient_accumulation_steps)
            for follower, weights in zip(lagged.parameters(), self.model.parameters(), strict=True):
                follower.lerp_(weights.detach(), share)
        return lagged or self.model

    def _draw_negatives(self) -> Sequences:
        """From a seed of their own, since a resumed run draws them at a later step."""
        args, known = self.args, self.rows.training.attribute_ids
        count = min(args.discriminator_steps * args.discriminator_batch_size, max(len(known) // 2, MIN_NEGATIVES))
        attribute_ids = known[torch.arange(count) % len(known)]
        choice = Categorical(rng=torch.Generator(args.device).manual_seed(args.seed + args.process_index))
        return Sequences(sample_sequences(self.model, count, attribute_ids=attribute_ids, choice=choice), attribute_ids)

    def _reinforce_tokens(self, input_ids: Tensor, attribute_ids: Tensor, weights: Tensor) -> Tensor:
        """Raise each token's log-probability in proportion to its weight, a few rows at a time. Returns the loss."""
        total = weights.new_zeros(())
        for rows in row_chunks(self.model, input_ids):
            self.backward(loss := weighted_nll(self.model, input_ids[rows], weights[rows], attribute_ids[rows]))
            total += loss.detach()
        return total

    def _phases(self) -> list[Phase]:
        args, rows = self.args, self.rows
        self._negatives = None
        contest = DiscriminatorMonitor(self.model, self.judge, rows, args.num_eval_samples)
        merit = Merit(rows, self.kept.mle, self.score.own, args.num_eval_samples)
        choice = AdversarialMonitor(self.model, self.discriminator, self.kept, merit, contest, self.regulator, args)
        return [
            phases.mle(self.mle_step, MLEMonitor(self.model, self.kept, rows, args), args, rows),
            phases.discriminator(self.discriminator_step, contest, args),
            phases.adversarial(self.adversarial_step, choice, args, as_generator(self.model).policy_rates()),
        ]
