"""The third phase: REINFORCE against a discriminator that goes on learning."""

import functools
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from hf_seqgan.engine.phase import Batch, Phase
from hf_seqgan.models.likelihood import row_chunks, scored_mask, token_log_probs, weighted_nll
from hf_seqgan.rewards.policy import advantages
from hf_seqgan.rewards.rollouts import monte_carlo_rewards, sequence_rewards
from hf_seqgan.training.players import Players
from hf_seqgan.training.selection import Selector, improves

GROUP_SIZE = 8
"""Samples that share their attributes, and so a baseline."""
ROLLOUT_TOKENS = 8_000
"""What one rollout of every prefix may cost at the default batch size; it grows with the square of the length."""


class AdversarialPhase(Phase):
    """Each step trains the discriminator, and every `discriminator_updates`-th one trains the generator too."""

    name = "adversarial"

    def __init__(self, players: Players) -> None:
        self.players, self.args = players, players.args
        self.cycle = max(1, self.args.discriminator_updates)
        self.steps = self.args.adversarial_steps * self.cycle
        self.eval_steps = players.eval_steps(self.args.adversarial_steps) * self.cycle
        self.batch_size = self.args.discriminator_batch_size
        affordable = int(2 * ROLLOUT_TOKENS / players.mean_length**2)
        self.num_samples = self.args.adversarial_batch_size or min(256, max(GROUP_SIZE, affordable))

    @functools.cached_property
    def selector(self) -> Selector:
        return Selector(self.players)

    def learning_rate(self, step: int) -> float:
        """Falls to zero, so that the last generator carries little of the gradient's noise. The paper's is constant."""
        return self.args.adversarial_learning_rate * (1 if self.args.recipe == "paper" else 1 - step / self.steps)

    def begin(self) -> None:
        players, earlier = self.players, self.players.trainer.record.get("selection")
        # If the phase has run before, the generator is no longer the MLE model.
        for copy in filter(None, (None if earlier else players.mle, players.lagged)):
            copy.load_state_dict(players.generator.state_dict())
        players.discriminator.eval()
        with torch.no_grad():
            start = players.trainer.mean_over_processes(self.evaluate())
        players.trainer.log({f"eval_{self.name}/{name}": value for name, value in start.items()})
        players.best.load_state_dict(players.current.state_dict())
        done = earlier["kept_step"] if earlier else 0
        measures = {"mle": earlier["mle"] if earlier else start, "kept": start, "last": start}
        players.trainer.record["selection"] = measures | {"first_step": done, "kept_step": done, "steps": done}

    def losses(self, batch: Batch, step: int) -> Iterator[Tensor]:
        if step % self.cycle == 0:
            yield from self._policy_losses(step)
        if self.args.discriminator_updates:
            yield self.players.discriminator_loss(batch)

    def evaluate(self) -> dict[str, float]:
        self.players.calibrate_discriminator()
        samples = self.players.eval_samples()
        return self.selector.measure(samples) | self.players.measure_discriminator(samples)

    def review(self, metrics: dict[str, float], steps_done: int) -> None:
        selection = self.players.trainer.record["selection"]
        selection |= {"last": metrics, "steps": selection["first_step"] + steps_done // self.cycle}
        if self.args.keep == "last" or improves(metrics, selection["kept"], selection["mle"], self.args.nll_tolerance):
            selection |= {"kept": metrics, "kept_step": selection["steps"]}
            self.players.best.load_state_dict(self.players.current.state_dict())

    def end(self) -> None:
        if self.args.keep == "best":
            self.players.current.load_state_dict(self.players.best.state_dict())

    def _policy_losses(self, step: int) -> Iterator[Tensor]:
        players, args, generator = self.players, self.args, self.players.generator
        has_attributes = players.training["attribute_ids"].numel()
        num_groups = max(1, self.num_samples // GROUP_SIZE) if has_attributes else 1
        groups = torch.arange(self.num_samples, device=args.device) % num_groups
        attribute_ids = players.draw_attributes(num_groups)[groups]
        input_ids = players.sample(attribute_ids)
        mask = scored_mask(generator, input_ids)
        rewards = self._rewards(input_ids, attribute_ids, step)
        log_probs = token_log_probs(generator, input_ids, attribute_ids)
        log_ratios = log_probs - token_log_probs(players.mle, input_ids, attribute_ids)
        weights = advantages(
            rewards,
            mask,
            groups=groups if args.baseline else None,
            from_rollouts=args.reward_mode == "rollouts",
            penalties=args.kl_weight * log_ratios + args.entropy_weight * log_probs,
        )
        players.trainer.track(
            reward=rewards.gather(1, mask.sum(1, keepdim=True) - 1).mean(),
            kl=log_ratios.sum(1).mean(),
            entropy=-log_probs.sum() / mask.sum(),
        )
        # Dropout would make this a policy other than the one that wrote the samples.
        generator.eval()
        for module in generator.modules():
            if isinstance(module, nn.LSTM):
                module.train()  # cuDNN has no backward pass in evaluation mode.
        for rows in row_chunks(generator, input_ids):
            yield weighted_nll(generator, input_ids[rows], weights[rows] / len(input_ids), attribute_ids[rows])

    def _rewards(self, input_ids: Tensor, attribute_ids: Tensor, step: int) -> Tensor:
        players = self.players
        if self.args.reward_mode == "sequence":
            return sequence_rewards(players.generator, players.reward, input_ids, attribute_ids=attribute_ids)
        # Once an update, not once for each accumulated batch.
        if players.lagged and players.trainer.record.get("lagged_step") != step:
            players.trainer.record["lagged_step"] = step
            for lagged, current in zip(players.lagged.parameters(), players.generator.parameters(), strict=True):
                lagged.lerp_(current.detach(), 1 - self.args.rollout_lag)
        return monte_carlo_rewards(
            players.lagged or players.generator,
            players.reward,
            input_ids,
            num_rollouts=self.args.num_rollouts,
            max_new_tokens=players.max_new_tokens,
            attribute_ids=attribute_ids,
        )
