"""The sizes of new models, and the settings of the three phases."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from hf_seqgan.errors import InputError
from hf_seqgan.settings import Settings, setting

OWN_DEFAULTS: dict[str, Any] = {
    "learning_rate": 1.5e-2,
    "discriminator_learning_rate": 1e-2,
    "adversarial_steps": 160,
    "adversarial_learning_rate": 1e-3,
    "num_evaluations": 4,
    "num_eval_samples": 2000,
}
STEERING_DEFAULTS: dict[str, Any] = {"adversarial_steps": 300, "adversarial_learning_rate": 2e-3, "kl_weight": 0.1}
"""With a reward function."""
_PRETRAINED_GENERATOR = {
    "num_train_epochs": 1,
    "per_device_train_batch_size": 32,
    "adversarial_steps": 40,
    "adversarial_batch_size": 16,
    "discriminator_steps": 200,
    "discriminator_batch_size": 16,
    "num_evaluations": 2,
    "num_eval_samples": 400,
}
GENERATOR_DEFAULTS: dict[str, dict[str, Any]] = {
    "lstm": {},
    "pretrained": _PRETRAINED_GENERATOR | {"learning_rate": 2e-4, "adversarial_learning_rate": 1e-5},
    "lora": _PRETRAINED_GENERATOR | {"learning_rate": 2e-3, "adversarial_learning_rate": 1e-4},
}
DISCRIMINATOR_DEFAULTS: dict[str, dict[str, Any]] = {
    "cnn": {},
    "own": {"discriminator_learning_rate": 4e-3},
    "pretrained": {
        "discriminator_learning_rate": 7e-5,
        "discriminator_steps": 600,
        "discriminator_batch_size": 16,
        "adversarial_steps": 40,
        "adversarial_batch_size": 32,
        "num_evaluations": 2,
    },
}
RECIPES: dict[str, dict[str, Any]] = {
    "default": {
        "reward_mode": "sequence",
        "num_rollouts": 2,
        "rollout_lag": 0.0,
        "baseline": True,
        "kl_weight": 0.25,
        "entropy_weight": 0.0,
        "discriminator_updates": 1,
    },
    "paper": {
        "reward_mode": "rollouts",
        "rollout_stride": 1,
        "num_rollouts": 16,
        "rollout_lag": 0.8,
        "baseline": False,
        "kl_weight": 0.0,
        "entropy_weight": 0.0,
        "discriminator_updates": 5,
    },
}


def _by_model(name: str, help: str, **bounds: float) -> Any:
    return setting(None, f"{help} Default: {OWN_DEFAULTS[name]}, and less for pretrained models.", **bounds)


def _by_data(help: str, **bounds: float) -> Any:
    return setting(None, f"{help} By default it follows the size of the corpus.", **bounds)


@dataclass
class ModelSettings(Settings):
    """Models."""

    generator_model: str | None = setting(None, "A causal language model to fine-tune instead of a new LSTM.")
    lora_rank: int = setting(0, "Fine-tune generator_model through a LoRA adapter of this rank.", ge=0)
    discriminator_model: str | None = setting(None, "A pretrained encoder to fine-tune instead of a new CNN.")
    embedding_size: int | None = _by_data("The generator's embedding size.", ge=1, le=8192)
    hidden_size: int | None = _by_data("The LSTM's size.", ge=1, le=8192)
    num_hidden_layers: int = setting(1, "The LSTM's layers.", ge=1, le=16)
    dropout: float | None = _by_data("The generator's dropout during MLE.", ge=0, lt=1)
    discriminator_embedding_size: int = setting(64, "The discriminator's embedding size.", ge=1, le=8192)
    kernel_sizes: tuple[int, ...] = setting((1, 2, 3, 4), "The widths of the discriminator's filters.")
    num_filters: tuple[int, ...] = setting((64,), "Filters of each width: one number, or one for each width.")
    discriminator_dropout: float = setting(0.3, "The discriminator's dropout.", ge=0, lt=1)

    def __post_init__(self) -> None:
        self.generator_model, self.discriminator_model = (
            str(name) if isinstance(name, Path) else name for name in (self.generator_model, self.discriminator_model)
        )
        super().__post_init__()
        if self.lora_rank and not self.generator_model:
            raise InputError("lora_rank needs a generator_model.")
        for name in ("kernel_sizes", "num_filters"):
            if not (sizes := getattr(self, name)) or not all(1 <= size <= 8192 for size in sizes):
                raise InputError(f"{name} should be numbers from 1 to 8192, but it is {sizes}.")
        if len(self.num_filters) not in (1, len(self.kernel_sizes)):
            raise InputError("num_filters needs one number, or one for each of kernel_sizes.")


@dataclass
class FinetuneSettings(Settings):
    """Going on from another run."""

    rehearsal: float = setting(
        2.0, "The first run's samples for each new row, of values that those lack.", ge=0, le=100
    )


@dataclass
class PhaseSettings(Settings):
    """The three phases. Batch sizes count for each process."""

    num_train_epochs: float | None = setting(None, "MLE epochs. By default 6, kept within 300 to 6,000 steps.", ge=0)
    per_device_train_batch_size: int | None = _by_data("MLE batch size.", ge=1, le=2**16)
    learning_rate: float | None = _by_model("learning_rate", "The peak learning rate of MLE.", gt=0, le=1)
    weight_decay: float = setting(0.1, "Weight decay during MLE.", ge=0)

    discriminator_steps: int | None = _by_data("Steps of discriminator pre-training.", ge=0)
    discriminator_batch_size: int | None = _by_data("Real rows a step, beside as many samples.", ge=1, le=2**16)
    discriminator_learning_rate: float | None = _by_model(
        "discriminator_learning_rate", "The discriminator's learning rate.", gt=0, le=1
    )

    recipe: Literal["default", "paper"] = setting("default", "paper is the plain algorithm of Yu et al. 2017.")
    adversarial_steps: int | None = _by_model("adversarial_steps", "Policy-gradient updates.", ge=0)
    adversarial_batch_size: int | None = _by_data("Samples for each policy update.", ge=1, le=2**16)
    adversarial_learning_rate: float | None = _by_model(
        "adversarial_learning_rate", "The policy gradient's learning rate.", gt=0, le=1
    )
    reward_mode: Literal["rollouts", "sequence"] | None = setting(
        None, "sequence gives each token its text's score. The paper's recipe, or any rollout setting, takes rollouts."
    )
    num_rollouts: int | None = setting(None, "Completions of each prefix. The recipe gives 2 or 16.", ge=1, le=2**12)
    rollout_stride: int | None = setting(None, "Tokens between completed prefixes: a quarter of a text, or 1.", ge=1)
    rollout_lag: float | None = setting(None, "Weight that the rollout copy keeps each update: 0 or 0.8.", ge=0, le=1)
    baseline: bool | None = setting(None, "Subtract a baseline from rewards. The paper recipe does not.")
    kl_weight: float | None = setting(None, "Penalty for each nat of distance from the MLE model: 0.25 or 0.", ge=0)
    entropy_weight: float | None = setting(None, "Bonus for each nat of entropy. By default 0.", ge=0)
    discriminator_updates: int | None = setting(None, "Discriminator steps for each policy update: 1 or 5.", ge=0)
    discriminator_weight: float = setting(1.0, "The discriminator's weight beside your own reward.", ge=0)
    reward_weights: tuple[float, ...] = setting((), "One weight for each reward function. Below 0, less is better.")

    keep: Literal["best", "last"] = setting("best", "Which generator each phase ends with.")
    stop_early: bool | None = setting(
        None, "End an adversarial phase that has nothing to gain. It is on unless you set the steps or the method."
    )
    nll_tolerance: float = setting(0.3, "How far the best generator's validation NLL may lie above MLE's.", ge=0)
    num_evaluations: int | None = _by_model("num_evaluations", "Evaluations in each of the generator's phases.", ge=1)
    num_eval_samples: int | None = _by_model("num_eval_samples", "Samples drawn at each evaluation.", ge=2)

    @property
    def cycle(self) -> int:
        """Steps of the adversarial phase for each policy update."""
        return max(1, self.discriminator_updates or 0)

    def resolved(
        self, generator: str = "lstm", discriminator: str = "cnn", steered: bool = False, **from_data: Any
    ) -> Self:
        """A copy with the open settings filled in. Pretrained models need far lower rates and cost far more."""
        defaults = from_data | OWN_DEFAULTS | RECIPES["default"] | (STEERING_DEFAULTS if steered else {})
        defaults |= DISCRIMINATOR_DEFAULTS[discriminator] | GENERATOR_DEFAULTS[generator]
        if self.adversarial_steps is not None or self.recipe == "paper" or discriminator == "own":
            defaults["stop_early"] = False
        if minutes := getattr(self, "max_minutes", None):  # Measuring must not eat a small budget.
            defaults["num_eval_samples"] = max(100, int(defaults["num_eval_samples"] * min(1, minutes)))
        if self.num_rollouts or self.rollout_lag or self.rollout_stride:
            defaults["reward_mode"] = "rollouts"
        filled = copy.copy(self)
        for name, value in (defaults | (RECIPES["paper"] if self.recipe == "paper" else {})).items():
            if getattr(self, name) is None:
                setattr(filled, name, value)
        return filled
