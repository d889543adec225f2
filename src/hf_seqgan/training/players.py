"""What the phases share: the models, fixed rows to measure on, and ways to draw and score samples."""

import copy
import math
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import Subset

from hf_seqgan.data.tokenization import decode_texts
from hf_seqgan.engine.diagnostics import discrimination
from hf_seqgan.engine.phase import Batch
from hf_seqgan.engine.trainer import GameTrainer
from hf_seqgan.errors import InputError, TrainingError
from hf_seqgan.models.fast.cnn_scoring import SharedPrefixes, log_odds
from hf_seqgan.models.likelihood import mean_nll, row_chunks
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.models.tokens import filler_id, token_mask
from hf_seqgan.rewards.rollouts import as_scorer

RewardFunction = Callable[[list[str]], Sequence[float]]
MAX_VALIDATION_ROWS = 2000
MAX_REFERENCE_ROWS = 20_000


class Players:
    def __init__(self, trainer: GameTrainer, reward_function: RewardFunction | None, max_new_tokens: int) -> None:
        self.trainer, self.args, self.reward_function = trainer, trainer.args, reward_function
        self.generator = trainer.model
        self.discriminator: Any = trainer.discriminator
        self.mle = self._keep_copy("mle", self.generator)
        # The discriminator is kept with the best generator, so that the logged figures describe the saved pair.
        self.current = nn.ModuleList([self.generator, self.discriminator])
        self.best = self._keep_copy("best", self.current)
        self.lagged = self._keep_copy("lagged", self.generator) if self.args.rollout_lag else None
        self.training = self._draw_rows(trainer.train_dataset, MAX_REFERENCE_ROWS)
        self.validation = self._draw_rows(trainer.eval_dataset, MAX_VALIDATION_ROWS)
        rows = (*self.training.values(), *self.validation.values())
        # All that the first release's runs and checkpoints know of their corpus.
        self.sample_checksum = zlib.crc32(b"".join(part.cpu().numpy().tobytes() for part in rows))
        lengths = token_mask(self.training["input_ids"], self.generator.config)[:, 1:].sum(1)
        self.mean_length = float(lengths.float().mean())
        self.max_new_tokens = max_new_tokens
        if not (reward_function is None or callable(reward_function)):
            raise InputError("reward_function should be a function from a list of texts to a list of numbers.")
        self.own_reward(self.training["input_ids"][:2])  # Fail now, not after two phases.

    def steps_per_epoch(self, batch_size: int) -> float:
        rows_per_step = batch_size * self.args.world_size * self.args.gradient_accumulation_steps
        return len(self.trainer.train_dataset) / rows_per_step

    def eval_steps(self, steps: int) -> int:
        return max(1, math.ceil(steps / self.args.num_evaluations))

    def draw_attributes(self, count: int) -> Tensor:
        """Attribute ids in the training rows' mix."""
        return self.training["attribute_ids"][torch.randint(len(self.training["attribute_ids"]), (count,))]

    def sample(self, attribute_ids: Tensor) -> Tensor:
        return sample_sequences(
            self.generator, len(attribute_ids), max_new_tokens=self.max_new_tokens, attribute_ids=attribute_ids
        )

    def reward(self, input_ids: Tensor, attribute_ids: Tensor | None, shared: SharedPrefixes | None) -> Tensor:
        """A `Scorer`: weighted P(real) plus the user's own reward."""
        rewards = self.own_reward(input_ids)
        if weight := self.args.discriminator_weight:
            rewards += weight * as_scorer(self.discriminator)(input_ids, attribute_ids, shared)
        return rewards

    def own_reward(self, input_ids: Tensor) -> Tensor:
        if self.reward_function is None:
            return torch.zeros(len(input_ids), device=input_ids.device)
        tokenizer = self.trainer.processing_class
        texts = decode_texts(tokenizer, input_ids.tolist()) if tokenizer else list(map(" ".join, self.words(input_ids)))
        rewards = torch.as_tensor(self.reward_function(texts), dtype=torch.float32, device=input_ids.device).clone()
        if rewards.shape != (len(texts),) or not rewards.isfinite().all():
            raise TrainingError("reward_function must return one finite number for each text.")
        return rewards

    def words(self, input_ids: Tensor) -> list[list[str]]:
        """Each sequence's ids as strings, without the start and end tokens."""
        config = self.generator.config
        end = config.eos_token_id
        rows = zip(input_ids.tolist(), token_mask(input_ids, config).sum(1).tolist(), strict=True)
        return [[str(token) for token in row[1:length] if token != end] for row, length in rows]

    def validation_nll(self) -> float:
        return mean_nll(self.generator, self.validation["input_ids"], self.validation["attribute_ids"])

    def discriminator_loss(self, real: Batch, rate_share: float = 1.0) -> Tensor:
        """Real rows against as many samples, half of them written for attributes drawn column by column."""
        (group,) = self.trainer.discriminator_optimizer.param_groups
        group["lr"] = rate_share * self.args.discriminator_learning_rate
        attribute_ids = real["attribute_ids"].clone()
        for column in attribute_ids[len(attribute_ids) // 2 :].T.unbind():
            column[:] = column[torch.randperm(len(column))]
        sequences = [*real["input_ids"], *self.sample(attribute_ids)]
        input_ids = torch.nn.utils.rnn.pad_sequence(sequences, True, filler_id(self.generator.config))
        attribute_ids = torch.cat([real["attribute_ids"], attribute_ids])
        labels = (torch.arange(len(input_ids), device=input_ids.device) < len(input_ids) // 2).long()
        self.discriminator.train()
        loss = self.discriminator(input_ids, attribute_ids=attribute_ids, labels=labels).loss
        self.trainer.track(discriminator_loss=loss)
        return loss

    def measure_discriminator(self, samples: Batch) -> dict[str, float]:
        """Samples against held-out rows and against training rows. A gap between the two is memorisation."""
        generated = log_odds(self.discriminator, samples["input_ids"], samples["attribute_ids"])
        training = {name: values[: self.args.num_eval_samples] for name, values in self.training.items()}
        return {
            f"{prefix}{name}": value
            for prefix, rows in (("heldout_", self.validation), ("train_", training))
            for name, value in discrimination(
                log_odds(self.discriminator, rows["input_ids"], rows["attribute_ids"]), generated
            ).items()
            if prefix + name != "train_jsd"
        }

    def calibrate_discriminator(self) -> None:
        """Centre the label term on held-out real text, so that columns that no text reveals cost nothing."""
        if self.validation["attribute_ids"].numel() and hasattr(self.discriminator, "typical_log_probs"):
            parts = [
                self.discriminator(**{name: values[rows] for name, values in self.validation.items()})
                for rows in row_chunks(self.generator, self.validation["input_ids"])
            ]
            log_probs = torch.cat([part.attribute_log_probs for part in parts])
            self.discriminator.typical_log_probs.copy_(log_probs.median(0).values)

    def eval_samples(self) -> Batch:
        attribute_ids = self.draw_attributes(self.args.num_eval_samples)
        return {"input_ids": self.sample(attribute_ids), "attribute_ids": attribute_ids}

    def _keep_copy(self, name: str, model: nn.Module) -> Any:
        # Under an adapter, the frozen weights are shared.
        frozen = {id(weights): weights for weights in model.parameters() if not weights.requires_grad}
        self.trainer.kept_models[name] = copy.deepcopy(model, frozen).requires_grad_(False).eval()
        return self.trainer.kept_models[name]

    def _draw_rows(self, dataset: Any, limit: int) -> Batch:
        rows = np.random.default_rng(self.args.seed).permutation(len(dataset))[:limit].tolist()
        fetched = Subset(dataset, range(len(dataset))).__getitems__(rows)
        return {name: values.to(self.args.device) for name, values in self.trainer.data_collator(fetched).items()}
