"""`TrainingArguments` for two models. A stock option either works or is refused here."""

import os
from dataclasses import dataclass
from typing import Any

from transformers import EarlyStoppingCallback, TrainingArguments
from transformers.integrations import get_reporting_integration_callbacks

from hf_seqgan.devices import default_device, disconnect_at_exit
from hf_seqgan.engine.settings import RunSettings
from hf_seqgan.errors import InputError

_OWN_CHOICE = "each phase keeps its own best model"
_ONE_LOOP = "the loop steps two models in full precision or bfloat16"
REFUSED = {
    **dict.fromkeys(("load_best_model_at_end", "metric_for_best_model", "eval_on_start"), _OWN_CHOICE),
    **dict.fromkeys(("fp16", "fp16_full_eval", "bf16_full_eval", "deepspeed", "fsdp", "parallelism_config"), _ONE_LOOP),
    **dict.fromkeys(("torch_compile", "torch_compile_backend", "torch_compile_mode"), "sampling bypasses forward"),
    **dict.fromkeys(("save_only_model", "enable_jit_checkpoint"), "checkpoints are always whole, on SIGTERM too"),
    **dict.fromkeys(("auto_find_batch_size", "label_smoothing_factor"), "each phase has its own batches and loss"),
    "optim_target_modules": _ONE_LOOP,
    "push_to_hub": "call push_to_hub() after training",
}
REFUSED_VALUES = {
    "save_strategy": ("best",),
    "lr_scheduler_type": ("reduce_lr_on_plateau", "greedy"),
    "optim": ("lomo", "adalomo", "schedule_free_radam", "schedule_free_adamw", "schedule_free_sgd"),
}
REFUSED_AT_LAUNCH = {"MIXED_PRECISION": ("fp16", "fp8"), "USE_DEEPSPEED": ("true",), "USE_FSDP": ("true",)}
REFUSED_KEYWORDS = {"optimizers", "compute_metrics", "compute_loss_func", "model_init", "preprocess_logits_for_metrics"}


@dataclass
class RunArguments(RunSettings, TrainingArguments):
    """Subclasses list their own `Settings` before this class."""

    resume_from_checkpoint: str | None = None  # Or True; `HfArgumentParser` cannot parse that union.
    save_total_limit: int | None = 1
    logging_nan_inf_filter: bool = False
    remove_unused_columns: bool = False

    def __post_init__(self) -> None:
        RunSettings.__post_init__(self)
        self._refuse_what_cannot_work()
        if self.use_cpu is None:  # Without this flag, processes on a CPU never connect.
            self.use_cpu = default_device() == "cpu"
        if (resume := str(self.resume_from_checkpoint).lower()) in ("true", "false"):
            self.resume_from_checkpoint = resume == "true"  # type: ignore[assignment]
        if (launched := int(os.environ.get("WORLD_SIZE", 1))) > 1:
            disconnect_at_exit()
        try:
            TrainingArguments.__post_init__(self)
            get_reporting_integration_callbacks(self.report_to)
        except ValueError as error:
            raise InputError(str(error)) from error
        if self.world_size != launched:
            raise InputError("The launched processes are not connected. Start them with `accelerate launch`.")

    def _refuse_what_cannot_work(self) -> None:
        for name, reason in REFUSED.items():
            if getattr(self, name, None):
                raise InputError(f"{name} is not supported: {reason}.")
        for name, values in REFUSED_VALUES.items():
            if getattr(self, name) in values:
                raise InputError(f"{name}={getattr(self, name)} is not supported.")
        for name, values in REFUSED_AT_LAUNCH.items():
            if (value := os.environ.get(f"ACCELERATE_{name}", "").lower()) in values:
                raise InputError(f"The launcher's {name.lower()}={value} is not supported: {_ONE_LOOP}.")
        if self.max_steps > 0 or self.train_sampling_strategy != "random":
            raise InputError("max_steps and train_sampling_strategy are not supported: each phase has its own.")


def refuse_keywords(keywords: dict[str, Any]) -> None:
    """Those of `Trainer.__init__`."""
    for name in keywords.keys() & REFUSED_KEYWORDS:
        raise InputError(f"{name} is not supported: the phases bring their own losses, measures and optimizer.")
    if any(isinstance(callback, EarlyStoppingCallback) for callback in keywords.get("callbacks") or ()):
        raise InputError(f"EarlyStoppingCallback is not supported: {_OWN_CHOICE}.")
