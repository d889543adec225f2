"""The stock `Trainer`'s ways to write, made whole and safe: checkpoints, `save_model` and `push_to_hub`."""

import shutil
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import Trainer

from hf_seqgan.engine import checkpoints
from hf_seqgan.engine.processes import require_shared_folder
from hf_seqgan.engine.settings import RunSettings
from hf_seqgan.errors import InputError, TrainingError
from hf_seqgan.records import Measures, PhaseRecord
from hf_seqgan.settings import declared_settings
from hf_seqgan.storage import folders
from hf_seqgan.storage.run import Run

STATE_FILE = "phases.pt"
FIXED_SETTINGS = ["seed", "data_seed", "gradient_accumulation_steps", "bf16", "max_grad_norm", "lr_scheduler_type"]
FIXED_SETTINGS += ["warmup_steps", "optim", "adam_beta1", "adam_beta2", "adam_epsilon"]


class SavingTrainer(Trainer):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.checkpointed: dict[str, Any] = {}
        """What checkpoints hold beside the generator. Each has `state_dict` and `load_state_dict`."""
        self.history: list[Measures] = []
        """The log entries of every phase that has run."""
        self.phase_records: dict[str, PhaseRecord] = {}
        self._saved_in: set[Path] = set()

    def as_run(self) -> Run:
        """The models as they are now."""
        raise NotImplementedError

    def setup(self) -> dict[str, Any]:
        """What must not change between a checkpoint and its resumption."""
        own = [field.name for field, _ in declared_settings(type(self.args)) if field.name not in RunSettings.names()]
        return {name: getattr(self.args, name) for name in (*own, *FIXED_SETTINGS)} | {
            "the number of processes": self.args.world_size,
            "the number of rows": len(self.train_dataset),
        }

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Write a run that `from_pretrained` opens. Only one that this trainer wrote is replaced."""
        if _internal_call:
            super().save_model(output_dir, _internal_call)
        elif self.args.should_save:
            folder = Path(output_dir or self.args.output_dir).resolve()
            self.as_run().write(folder, resume=True, replace=folder in self._saved_in)
            self._saved_in.add(folder)

    def push_to_hub(
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
    ) -> str | None:
        """Upload the run to `hub_model_id`. The stock method would take every file in `output_dir`, and a pickle."""
        if not (args := self.args).should_save:
            return None
        return self.as_run().push_to_hub(
            args.hub_model_id or Path(args.output_dir).resolve().name,
            private=args.hub_private_repo if private is None else private,
            token=token or args.hub_token,
            revision=revision or args.hub_revision,
            commit_message=commit_message,
        )

    def restore(self, requested: str | bool | None) -> str | None:
        """Load what the stock loop will not, and return the checkpoint for it to load the rest."""
        run = Path(self.args.output_dir)
        if self.args.save_strategy != "no" and not (requested or self.history) and any(run.glob("checkpoint-*")):
            raise InputError(f"{run} holds another run's checkpoints. Choose another folder, or resume that run.")
        folder = checkpoints.find(run, requested)
        require_shared_folder(folder and folder.name)
        if folder is None:
            return None
        checkpoints.verify(folder, self.setup())
        state = torch.load(folder / STATE_FILE, map_location="cpu", weights_only=True)
        for name, part in self.checkpointed.items():
            part.load_state_dict(state[name])
        self.history, self.phase_records = state["history"], state["phases"]
        return str(folder)

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        """Write the stock checkpoint and our own state into a staging folder, then publish both at once."""
        if self.args.should_save:
            self._write_checkpoint(model, trial)
        self.accelerator.wait_for_everyone()

    def _write_checkpoint(self, model: Any, trial: Any) -> None:
        run = self.args.output_dir
        shutil.rmtree(staging := Path(run, checkpoints.STAGING), ignore_errors=True)
        staged = staging / f"checkpoint-{self.state.global_step}"
        try:
            self.args.output_dir = str(staging)
            with folders.without_bars():
                super()._save_checkpoint(model, trial)
            state = {name: part.state_dict() for name, part in self.checkpointed.items()}
            with (staged / STATE_FILE).open("wb") as file:
                torch.save(state | {"history": self.history, "phases": self.phase_records}, file)
            checkpoints.publish(staged, self.setup(), self.args.save_total_limit)
        except (OSError, SafetensorError, RuntimeError) as error:
            shutil.rmtree(staging, ignore_errors=True)
            raise TrainingError(f"Could not write a checkpoint to {run}. The last one is intact. {error}") from error
        finally:
            self.args.output_dir = run

    def floating_point_ops(self, inputs: Any) -> int:
        return 0

    def store_flos(self) -> None:
        """The stock count is for transformers, and would make a process that saves wait for those that do not."""

    def _save_rng_state(self, output_dir: str) -> None:
        """Each step's random numbers follow from its number."""

    def _issue_warnings_after_load(self, load_result: Any) -> None:
        """The checkpoint is verified, and the stock check mistakes tied weights for missing ones."""
