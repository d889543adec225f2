"""`SeqGANTrainer`: the three phases on the stock `Trainer` loop."""

from pathlib import Path
from typing import Any, cast

import torch
from torch import nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase
from transformers.trainer_utils import TrainOutput

from hf_seqgan.engine.trainer import GameTrainer
from hf_seqgan.errors import InputError
from hf_seqgan.models.discriminator import SeqGANDiscriminator
from hf_seqgan.models.generator import SeqGANGenerator
from hf_seqgan.models.text_discriminator import TextDiscriminator
from hf_seqgan.models.tokens import filler_id
from hf_seqgan.storage.weights import save_players
from hf_seqgan.training.adversarial import AdversarialPhase
from hf_seqgan.training.arguments import SeqGANTrainingArguments
from hf_seqgan.training.batches import Collator
from hf_seqgan.training.consistency import corpus_checksum, fit_to_data
from hf_seqgan.training.players import Players, RewardFunction
from hf_seqgan.training.pretraining import DiscriminatorPhase, MLEPhase


class SeqGANTrainer(GameTrainer):
    """Trains `model`, any causal language model, against `discriminator`, any sequence classifier with two labels.

    Both data sets have `input_ids` that begin with the start token, and `attribute_ids` if the models have attributes.
    `reward_function` maps a list of texts to one number each, which is added to the discriminator's P(real).
    """

    def __init__(
        self,
        model: PreTrainedModel,
        discriminator: nn.Module,
        args: SeqGANTrainingArguments | None = None,
        *,
        train_dataset: Any,
        eval_dataset: Any,
        reward_function: RewardFunction | None = None,
        discriminator_tokenizer: PreTrainedTokenizerBase | None = None,
        **kwargs: Any,
    ) -> None:
        args = args or SeqGANTrainingArguments()
        for name, dataset in (("train_dataset", train_dataset), ("eval_dataset", eval_dataset)):
            if dataset is None or not len(dataset) or "input_ids" not in dataset[0]:
                raise InputError(f"{name} needs at least one row, with the column input_ids.")
        if not (reward_function or args.discriminator_weight):
            raise InputError("With a discriminator_weight of 0 there is no reward. Pass a reward_function.")
        if isinstance(discriminator, PreTrainedModel) and not isinstance(discriminator, SeqGANDiscriminator):
            if discriminator_tokenizer is None or kwargs.get("processing_class") is None:
                raise InputError("A pretrained discriminator needs discriminator_tokenizer and processing_class.")
            discriminator = TextDiscriminator(
                discriminator, discriminator_tokenizer, kwargs["processing_class"], model.config
            )
        args = args.resolved(
            generator="lstm"
            if isinstance(model, SeqGANGenerator)
            else "lora"
            if hasattr(model, "peft_config")
            else "pretrained",
            discriminator="cnn" if isinstance(discriminator, SeqGANDiscriminator) else "pretrained",
        )
        parameters = discriminator.to(args.device).parameters()
        optimizer = torch.optim.AdamW(parameters, cast(float, args.discriminator_learning_rate), fused=True)
        longest = fit_to_data(model, discriminator, kwargs.get("processing_class"), train_dataset)
        kwargs.setdefault("data_collator", Collator(filler_id(model.config)))
        super().__init__(
            model, discriminator, optimizer, args, train_dataset=train_dataset, eval_dataset=eval_dataset, **kwargs
        )
        self.players = Players(self, reward_function, longest)
        self.corpus_checksum = corpus_checksum(model, self.processing_class, train_dataset, eval_dataset)
        self._saved_in: set[Path] = set()

    @property
    def mle_model(self) -> PreTrainedModel:
        """The generator as it was before the adversarial phase."""
        return self.players.mle

    def setup(self) -> dict[str, Any]:
        return super().setup() | {
            "the corpus's checksum": self.players.sample_checksum,
            "the whole corpus's checksum": self.corpus_checksum,
            "dropout": [getattr(model.config, "dropout", None) for model in (self.model, self.discriminator)],
        }

    def train(self, resume_from_checkpoint: str | bool | None = None) -> TrainOutput:
        """Run all three phases."""
        phases = [phase(self.players) for phase in (MLEPhase, DiscriminatorPhase, AdversarialPhase)]
        return self.run(phases, resume_from_checkpoint)

    def pretrain_generator(self, resume_from_checkpoint: str | bool | None = None) -> TrainOutput:
        return self.run([MLEPhase(self.players)], resume_from_checkpoint)

    def pretrain_discriminator(self, resume_from_checkpoint: str | bool | None = None) -> TrainOutput:
        return self.run([DiscriminatorPhase(self.players)], resume_from_checkpoint)

    def train_adversarial(self, resume_from_checkpoint: str | bool | None = None) -> TrainOutput:
        return self.run([AdversarialPhase(self.players)], resume_from_checkpoint)

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Write the generator and tokenizer, with the discriminator and the MLE model in subfolders."""
        if _internal_call:
            super().save_model(output_dir, _internal_call)
        elif self.args.should_save:
            folder = Path(output_dir or self.args.output_dir).resolve()
            if folder not in self._saved_in and any(folder.glob("*.safetensors")):
                raise InputError(f"{folder} already holds a model. Choose another folder.")
            self._saved_in.add(folder)
            save_players(self.players, self.processing_class, folder)
