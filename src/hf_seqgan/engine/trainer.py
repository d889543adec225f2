"""The stock `Trainer` loop, run once over a list of phases, with a second model and optimizer."""

import shutil
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import broadcast
from safetensors import SafetensorError
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import PrinterCallback, ProgressCallback, Trainer, TrainerCallback, TrainerControl
from transformers.trainer import TRAINING_ARGS_NAME
from transformers.trainer_utils import TrainOutput

from hf_seqgan.engine import checkpoints, signals
from hf_seqgan.engine.arguments import GameArguments
from hf_seqgan.engine.phase import Batch, Phase
from hf_seqgan.engine.progress import PhaseProgress
from hf_seqgan.engine.schedule import Schedule
from hf_seqgan.engine.settings import GameSettings
from hf_seqgan.errors import InputError, TrainingError
from hf_seqgan.settings import declared_settings
from hf_seqgan.storage import folders

PLAYERS_FILE = "players.pt"
UNSUPPORTED = {"optimizers", "compute_metrics", "compute_loss_func", "model_init"}
OPTIMIZATION = (
    "optim",
    "adam_beta1",
    "adam_beta2",
    "adam_epsilon",
    "max_grad_norm",
    "lr_scheduler_type",
    "warmup_steps",
)


class GameTrainer(Trainer):
    """`model` is the generator. Subclasses call `run` with their phases."""

    optimizer: Any
    lr_scheduler: Any
    control: TrainerControl

    def __init__(
        self,
        model: nn.Module,
        discriminator: nn.Module,
        discriminator_optimizer: torch.optim.Optimizer,
        args: GameArguments,
        **kwargs: Any,
    ) -> None:
        for name in kwargs.keys() & UNSUPPORTED:
            raise InputError(f"{name} is not supported: the phases bring their own losses, measures and optimizers.")
        super().__init__(model, args, **kwargs)
        self.discriminator = discriminator.to(args.device)
        self.discriminator_optimizer = discriminator_optimizer
        self.kept_models: dict[str, nn.Module] = {"discriminator": discriminator}
        """Models beside the generator that checkpoints hold."""
        self.record: dict[str, Any] = {}
        """Plain values that checkpoints hold."""
        self.history: list[dict[str, float]] = []
        """The log entries of every call of `run`."""
        self._tracked: defaultdict[str, list[Tensor]] = defaultdict(list)
        self._stop = threading.Event()
        for weights in [*model.state_dict().values(), *discriminator.state_dict().values()]:
            broadcast(weights)
        self.remove_callback(PrinterCallback)
        if self.pop_callback(ProgressCallback):
            self.add_callback(PhaseProgress)
        # First in line, so that other callbacks see both players updated.
        self.callback_handler.callbacks.insert(0, _PhaseEvents(self))
        # A dynamic data set follows the progress as a callback.
        datasets = (self.train_dataset, self.eval_dataset)
        self.callback_handler.callbacks += [dataset for dataset in datasets if isinstance(dataset, TrainerCallback)]

    def run(self, phases: Sequence[Phase], resume_from_checkpoint: str | bool | None = None) -> TrainOutput:
        """Train through `phases` as one stretch of global steps."""
        args = self.args
        self.schedule = Schedule(
            phases,
            len(self.train_dataset),
            seed=args.seed,
            accumulation=args.gradient_accumulation_steps,
            rank=args.process_index,
            world_size=args.world_size,
        )
        if not self.schedule.steps:
            return TrainOutput(0, 0.0, {})
        resume, folder = resume_from_checkpoint or args.resume_from_checkpoint, Path(args.output_dir)
        saves = args.save_strategy != "no"
        if saves and not (resume or self.history) and any(folder.glob("checkpoint-*")):
            raise InputError(f"{folder} holds another run's checkpoints. Choose another folder, or resume that run.")
        self.optimizer, self.lr_scheduler, self.model_wrapped = None, None, self.model
        self._stop.clear()
        self._interrupted = False
        args.max_steps = self.schedule.steps  # The stock loop sees the whole run as one epoch.
        try:
            with folders.locked(folder) if saves and args.should_save else nullcontext(), signals.deferred(self._stop):
                output = super().train(self._restore(resume))
        finally:
            args.max_steps = -1
        if self._interrupted:
            advice = " Continue with resume_from_checkpoint." if saves else ""
            raise KeyboardInterrupt(f"Stopped at step {self.state.global_step}.{advice}")
        self._last_step()[0].end()
        self.model.eval()
        self.discriminator.eval()
        return output

    def track(self, **values: Tensor | float) -> None:
        """Note values for the next log entry, which holds their means over steps and processes."""
        phase, _ = self.schedule.locate(self.state.global_step)
        for name, value in values.items():
            self._tracked[f"{phase.name}/{name}"].append(torch.as_tensor(value).detach().float())

    def mean_over_processes(self, metrics: Mapping[str, Tensor | float]) -> dict[str, float]:
        values = torch.tensor([float(value) for value in metrics.values()], device=self.args.device)
        return dict(zip(metrics, self.accelerator.reduce(values, "mean").tolist(), strict=True))

    def setup(self) -> dict[str, Any]:
        """What must not change between a checkpoint and its resumption."""
        free = set(GameSettings.names()) - {"seed", "gradient_accumulation_steps", "bf16"}
        names = [field.name for field, _ in declared_settings(type(self.args)) if field.name not in free]
        return {
            **{name: getattr(self.args, name) for name in (*names, *OPTIMIZATION)},
            "the number of processes": self.args.world_size,
            "the number of rows": len(self.train_dataset),
            "the model sizes": [sum(map(Tensor.numel, m.parameters())) for m in (self.model, self.discriminator)],
            "the phases": [[phase.name, phase.steps] for phase in self.schedule.phases],
        }

    def push_to_hub(self, repo_id: str | None = None, token: str | None = None) -> str | None:
        """Upload the models alone. The stock method would take every file in `output_dir`, and a pickle."""
        if not (repo_id := repo_id or self.args.hub_model_id):
            raise InputError("push_to_hub needs a repo_id, or hub_model_id among the arguments.")

        def save(folder: Path) -> None:
            self.save_model(str(folder))
            (folder / TRAINING_ARGS_NAME).unlink(missing_ok=True)

        options = {"private": self.args.hub_private_repo, "token": token or self.args.hub_token}
        return folders.push(save, repo_id, **options) if self.args.should_save else None

    def get_train_dataloader(self) -> DataLoader[Batch]:
        return DataLoader(self.train_dataset, batch_sampler=self.schedule, collate_fn=self.data_collator)

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> torch.optim.lr_scheduler.LRScheduler:
        def factor(global_step: int) -> float:
            phase, step = self.schedule.locate(min(global_step, self.schedule.steps - 1))
            return phase.learning_rate(step) / self.args.learning_rate

        self.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(self.optimizer, factor)
        return self.lr_scheduler

    def training_step(self, model: nn.Module, inputs: Batch, num_items_in_batch: Any = None) -> Tensor:
        phase, step = self.schedule.locate(self.state.global_step)
        losses = phase.losses(self._prepare_inputs(inputs), step)
        total = torch.zeros((), device=self.args.device)
        while (loss := self._next_loss(losses)) is not None:
            self.accelerator.backward(loss)
            total += loss.detach()
        if self.accelerator.sync_gradients:
            self._average_gradients(total, phase)
        return total

    def evaluate(self, eval_dataset: None = None, **_: Any) -> dict[str, float]:
        """The held-out measures of the current phase, or of the last one that ran."""
        if eval_dataset is not None or not self.state.global_step:
            raise InputError("evaluate() measures the trainer's own eval_dataset, and only once training has begun.")
        phase, step = self._last_step()
        self.model.eval()
        self.discriminator.eval()
        self.schedule.reseed(phase, phase.steps)  # The same draws each time make evaluations comparable.
        with torch.no_grad():
            metrics = self.mean_over_processes(phase.evaluate())
            if self.is_in_train:
                phase.review(metrics, step + 1)
        logs = {f"eval_{phase.name}/{name}": value for name, value in metrics.items()}
        self.log(dict(logs))
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, logs)
        return logs

    def log(self, logs: dict[str, float], start_time: float | None = None) -> None:
        if "loss" in logs:
            logs |= self.mean_over_processes({key: torch.stack(v).mean() for key, v in self._tracked.items()})
            self._tracked.clear()
        super().log(logs, start_time)
        self.history.append(self.state.log_history[-1])

    def _last_step(self) -> tuple[Phase, int]:
        return self.schedule.locate(max(self.state.global_step - 1, 0))

    def _next_loss(self, losses: Any) -> Tensor | None:
        with self.accelerator.autocast():
            loss = next(losses, None)
        return None if loss is None else loss / self.current_gradient_accumulation_steps

    def _average_gradients(self, loss: Tensor, phase: Phase) -> None:
        """Stands in for DistributedDataParallel, which expects one forward pass of one model a step."""
        parameters = [*self.model.parameters(), *self.discriminator.parameters()]
        gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
        if self.args.world_size > 1:
            flat = self.accelerator.reduce(torch.cat([g.flatten() for g in (loss, *gradients)]), "mean")
            for tensor, mean in zip((loss, *gradients), flat.split([1, *map(Tensor.numel, gradients)]), strict=True):
                tensor.copy_(mean.view_as(tensor))
        if not (loss + nn.utils.get_total_norm(gradients)).isfinite():
            raise TrainingError(
                f"The {phase.name} loss is not finite at step {self.state.global_step + 1}. "
                "No weights were changed by it, and the last checkpoint is intact. Try a lower learning rate."
            )

    def _begin_step(self) -> None:
        phase, step = self.schedule.locate(self.state.global_step)
        if step == 0:
            if self.state.global_step:
                self._last_step()[0].end()
            # Moments from another loss would steer the first updates.
            self.optimizer.state.clear()
            self.optimizer.param_groups[0]["weight_decay"] = phase.weight_decay
            self.schedule.reseed(phase, phase.steps)
            phase.begin()
        self.schedule.reseed(phase, step)

    def _end_step(self, control: TrainerControl) -> None:
        if self.args.max_grad_norm and any(parameter.grad is not None for parameter in self.discriminator.parameters()):
            nn.utils.clip_grad_norm_(self.discriminator.parameters(), self.args.max_grad_norm)
        self.discriminator_optimizer.step()
        self.discriminator.zero_grad()
        phase, step = self._last_step()
        if (step + 1) % phase.eval_steps == 0 or step + 1 == phase.steps:
            control.should_log = control.should_evaluate = True
            control.should_save = self.args.save_strategy != "no"
        if self.mean_over_processes({"stop": self._stop.is_set()})["stop"]:
            self._interrupted = control.should_training_stop = True
            control.should_save = self.args.save_strategy != "no"

    def _save_checkpoint(self, model: nn.Module, trial: Any) -> None:
        """Write the stock checkpoint and the second player into a staging folder, then publish both at once."""
        run = self.args.output_dir
        staging = Path(run, checkpoints.STAGING)
        staged = staging / f"checkpoint-{self.state.global_step}"
        try:
            if self.args.should_save:
                shutil.rmtree(staging, ignore_errors=True)
            self.accelerator.wait_for_everyone()
            self.args.output_dir = str(staging)
            with folders.without_bars():
                super()._save_checkpoint(model, trial)
            self.accelerator.wait_for_everyone()
            if self.args.should_save:
                players = {
                    "models": {name: kept.state_dict() for name, kept in self.kept_models.items()},
                    "optimizer": self.discriminator_optimizer.state_dict(),
                    "record": self.record,
                    "history": self.history,
                }
                with (staged / PLAYERS_FILE).open("wb") as file:
                    torch.save(players, file)
                checkpoints.publish(staged, self.setup(), self.args.save_total_limit)
        except (OSError, SafetensorError, RuntimeError) as error:
            shutil.rmtree(staging, ignore_errors=True)
            raise TrainingError(
                f"Could not write a checkpoint to {run}: is the disk full? The last one is intact. ({error})"
            ) from error
        finally:
            self.args.output_dir = run

    def _issue_warnings_after_load(self, load_result: Any) -> None:
        """The checkpoint is verified, and the stock check mistakes tied weights for missing ones."""

    def _restore(self, requested: str | bool | None) -> str | None:
        """Load what the stock loop will not, and return the folder for it to load the rest."""
        folder = checkpoints.find(Path(self.args.output_dir), requested, self.setup()) if requested else None
        if folder is None:
            return None
        players = torch.load(folder / PLAYERS_FILE, map_location="cpu", weights_only=True)
        for name, kept in self.kept_models.items():
            kept.load_state_dict(players["models"][name])
        self.discriminator_optimizer.load_state_dict(players["optimizer"])
        self.record, self.history = players["record"], players["history"]
        return str(folder)


class _PhaseEvents(TrainerCallback):
    def __init__(self, trainer: GameTrainer) -> None:
        self.trainer = trainer

    def on_train_begin(self, *args: Any, **kwargs: Any) -> None:
        # Accelerate makes `forward` itself autocast, which would reach sampling too.
        self.trainer.accelerator.unwrap_model(self.trainer.model, keep_fp32_wrapper=False)

    def on_step_begin(self, *args: Any, **kwargs: Any) -> None:
        self.trainer._begin_step()

    def on_step_end(self, args: Any, state: Any, control: TrainerControl, **kwargs: Any) -> None:
        self.trainer._end_step(control)
