"""The settings that every run has. Most are `transformers.TrainingArguments` with other defaults."""

from dataclasses import dataclass

from hf_seqgan.settings import Settings, setting


@dataclass
class RunSettings(Settings):
    """The run."""

    output_dir: str | None = setting(None, "Folder for the run. Nothing in it is overwritten.")
    max_minutes: float | None = setting(None, "Shorten the phases so that the run ends in about this time.", gt=0)
    seed: int = setting(0, "Seed of all randomness.", ge=0, lt=2**32)
    gradient_accumulation_steps: int = setting(1, "Batches summed into one update.", ge=1)
    bf16: bool = setting(False, "Compute the losses in bfloat16.")
    use_cpu: bool | None = setting(None, "Stay on the CPU even if there is a GPU.")
    report_to: list[str] | str | None = setting("none", "Trackers, such as tensorboard or wandb.")
    logging_steps: float = setting(10, "Steps between log entries.", gt=0)
    save_steps: float = setting(500, "Steps between checkpoints; each evaluation writes one too.", gt=0)
    disable_tqdm: bool = setting(False, "Hide the progress bar.")
    resume_from_checkpoint: bool | str | None = setting(None, "Continue from the last checkpoint, or from this one.")
