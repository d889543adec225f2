"""The stock `Trainer` loop, run once over a list of phases, with a second model in its optimizer."""

import logging
import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import broadcast
from torch import Tensor, nn
from torch.utils.data import DataLoader, Subset
from transformers import PrinterCallback, ProgressCallback, TrainerCallback, TrainerControl, get_constant_schedule
from transformers.trainer_utils import TrainOutput

from hf_seqgan.engine import signals
from hf_seqgan.engine.arguments import RunArguments, refuse_keywords
from hf_seqgan.engine.clock import Clock
from hf_seqgan.engine.phase import Batch, Phase
from hf_seqgan.engine.processes import average_in_place, mean_over_processes
from hf_seqgan.engine.progress import PhaseProgress
from hf_seqgan.engine.saving import SavingTrainer
from hf_seqgan.engine.schedule import Schedule
from hf_seqgan.errors import InputError, TrainingError
from hf_seqgan.records import Measures, PhaseRecord
from hf_seqgan.storage import folders

logger = logging.getLogger(__name__)


class PhasedTrainer(SavingTrainer):
    """`model` is the generator. Subclasses call `run` with their phases, whose steps call `backward` and `track`."""

    optimizer: Any
    lr_scheduler: Any
    control: TrainerControl
    seconds_reserved = 0.0
    """The part of `max_minutes` that work before and after training takes."""

    def __init__(self, model: nn.Module, discriminator: nn.Module, args: RunArguments, **kwargs: Any) -> None:
        refuse_keywords(kwargs)
        super().__init__(model, args, **kwargs)
        self.discriminator = self.checkpointed["discriminator"] = discriminator.to(args.device)
        self._tracked: defaultdict[str, list[Tensor]] = defaultdict(list)
        self._signal = threading.Event()
        for weights in [*model.state_dict().values(), *discriminator.state_dict().values()]:
            broadcast(weights)
        self.remove_callback(PrinterCallback)
        self.remove_callback(ProgressCallback)
        # A dynamic data set follows the progress as a callback.
        datasets = (self.train_dataset, self.eval_dataset)
        self.callback_handler.callbacks += [dataset for dataset in datasets if isinstance(dataset, TrainerCallback)]

    def run(self, phases: Sequence[Phase], resume_from_checkpoint: str | bool | None = None) -> TrainOutput:
        """Train through `phases` as one stretch of global steps."""
        args, self.schedule = self.args, Schedule(phases, len(self.train_dataset), self.args)
        if not self.schedule.steps:
            self.model.eval()
            return TrainOutput(0, 0.0, {})
        self.optimizer, self.lr_scheduler, self.model_wrapped = None, None, self.model
        self._signal.clear()
        self._interrupted, saves = False, args.save_strategy != "no"
        args.max_steps = self.schedule.steps  # The stock loop sees the whole run as one epoch.
        lock = folders.locked(Path(args.output_dir)) if saves and args.should_save else nullcontext()
        self.clock = Clock(self.schedule.phases, args.max_minutes and 60 * args.max_minutes - self.seconds_reserved)
        self._bars = PhaseProgress(self.schedule)
        if not args.disable_tqdm and self.is_world_process_zero():
            self.add_callback(self._bars)
        try:
            with lock, signals.deferred(self._signal):
                output = super().train(self.restore(resume_from_checkpoint or args.resume_from_checkpoint))
        finally:
            args.max_steps = -1
            self._bars.close()
            self.remove_callback(PhaseProgress)
        stopped = f"Stopped at step {self.state.global_step}." + " Continue with resume_from_checkpoint." * saves
        if self._interrupted:
            raise KeyboardInterrupt(stopped)
        if (last := self._last_step()[0]) is not self.schedule.phases[-1]:
            raise TrainingError(f"A callback ended training in the {last.name} phase, before the later ones. {stopped}")
        self.settle()
        return output

    def settle(self) -> None:
        """Leave the models as the latest phase would end with them, also after an interruption."""
        phase = self.clock.phase or self._last_step()[0]
        self.schedule.reseed(phase, phase.steps)
        phase.monitor.end()
        self.model.eval()
        self.discriminator.eval()

    def backward(self, loss: Tensor) -> None:
        """Add the gradient of `loss`. The step ends by moving each model that has one."""
        with torch.autocast(loss.device.type, enabled=False):
            self.accelerator.backward(loss := loss / self.args.gradient_accumulation_steps)
        self._loss += loss.detach()

    def track(self, **values: Tensor | float) -> None:
        """Note values for the next log entry, which holds their means over steps and processes."""
        phase, _ = self.schedule.locate(self.state.global_step)
        for name, value in values.items():
            self._tracked[f"{phase.name}/{name}"].append(torch.as_tensor(value).detach().float())

    def evaluate(self, eval_dataset: None = None, **_: Any) -> Measures:
        """The held-out measures of the current phase, or of the last one that ran."""
        if eval_dataset is not None or not self.state.global_step:
            raise InputError("evaluate() measures the trainer's own eval_dataset, and only once training has begun.")
        phase, step = self._last_step()
        logs = self._measure(phase, step + 1)
        self.control = self.callback_handler.on_evaluate(self.args, self.state, self.control, logs)
        return logs

    def log(self, logs: Measures, start_time: float | None = None) -> None:
        if "loss" in logs:
            logs |= mean_over_processes({key: torch.stack(values).mean() for key, values in self._tracked.items()})
            self._tracked.clear()
        super().log(logs, start_time)
        self.history.append(self.state.log_history[-1])

    def setup(self) -> dict[str, Any]:
        return super().setup() | {
            "the model sizes": [sum(map(Tensor.numel, m.parameters())) for m in (self.model, self.discriminator)],
            "the phases": [[phase.name, phase.steps] for phase in self.schedule.phases],
        }

    def create_optimizer(self, model: Any = None) -> torch.optim.Optimizer:
        optimizer = super().create_optimizer(model)
        apart = {weights for phase in self.schedule.phases for weights in phase.rate_shares}
        for group in list(optimizer.param_groups):
            group["decays"], members = bool(group.get("weight_decay")), group["params"]
            group["params"] = [weights for weights in members if weights not in apart]
            for weights in filter(apart.__contains__, members):
                optimizer.add_param_group(group | {"params": [weights]})
        optimizer.add_param_group({"params": list(self.discriminator.parameters()), "weight_decay": 0.0})
        return optimizer

    def create_scheduler(self, num_training_steps: int, optimizer: Any = None) -> Any:
        """A stand-in: each step takes its rates from its phase."""
        self.lr_scheduler = get_constant_schedule(self.optimizer)
        return self.lr_scheduler

    def get_train_dataloader(self) -> DataLoader[int]:
        """A stand-in for its length: each step takes its rows from the schedule."""
        return DataLoader(range(self.schedule.steps * self.args.gradient_accumulation_steps))  # type: ignore[arg-type]

    def get_batch_samples(self, *_: Any) -> tuple[list[Batch], None]:
        """The stock loop calls this once, at the start of each step."""
        phase, step = self.schedule.locate(self.state.global_step)
        if phase is not self.clock.phase:
            self._enter(phase, step)
            if self.state.global_step == self.schedule.steps:
                return [], None
        self.schedule.reseed(phase, step)
        self.discriminator.zero_grad()
        *groups, last = self.optimizer.param_groups
        rate, last["lr"] = phase.learning_rates(step)
        for group in groups:
            group["lr"] = rate * next((phase.rate_shares.get(weights, 1) for weights in group["params"]), 1)
            group["weight_decay"] = phase.weight_decay * group["decays"]
        rows = Subset(self.train_dataset, range(len(self.train_dataset)))
        return [self.data_collator(rows.__getitems__(part)) for part in self.schedule.rows(phase, step)], None

    def training_step(self, model: nn.Module, inputs: Batch, num_items_in_batch: Any = None) -> Tensor:
        phase, step = self.schedule.locate(self.state.global_step)
        self._loss = torch.zeros((), device=self.args.device)
        with self.accelerator.autocast():
            phase.step(self._prepare_inputs(inputs), step)
        if self.accelerator.sync_gradients:
            self._settle_gradients(phase)
            self._plan_what_follows(phase, step)
        return self._loss

    def _wrap_model(self, *_: Any, **__: Any) -> nn.Module:
        """Accelerate leaves a wrapped model alone. It would autocast sampling, and add DistributedDataParallel."""
        return nn.ModuleList([self.model])

    def _get_learning_rate(self) -> float:
        return self.optimizer.param_groups[0]["lr"]

    def _last_step(self) -> tuple[Phase, int]:
        return self.schedule.locate(max(self.state.global_step - 1, 0))

    def _enter(self, phase: Phase, step: int) -> None:
        """At a phase's first step, or the first after resuming."""
        if self.state.global_step and not step:
            self.settle()
        self.clock.start(phase, step)
        if not step:
            self.optimizer.state.clear()  # Moments from another loss would steer the first updates.
            self.phase_records[phase.name] = PhaseRecord(seconds=0.0, steps=0, stopped=None)
            if phase.monitor.measures_start:
                self._measure(phase, 0)

    def _measure(self, phase: Phase, position: int) -> Measures:
        self.model.eval()
        self.discriminator.eval()
        self.schedule.reseed(phase, phase.steps)  # The same draws each time make evaluations comparable.
        record, reason = self.phase_records[phase.name], None
        with torch.no_grad():
            measures = mean_over_processes(phase.monitor.measure())
            if self.is_in_train:
                reason = phase.monitor.review(measures, record["steps"], position / phase.steps)
                record["seconds"] += self.clock.lap() if phase is self.clock.phase else 0
        logs = {f"eval_{phase.name}/{name}": value for name, value in measures.items()}
        self.log(dict(logs))
        if reason and position < phase.steps:
            self._bars.close()
            logger.info(f"The {phase.name} phase stopped itself. {reason}")
            record["stopped"] = reason
            self.state.global_step += phase.steps - position
            self.control.should_training_stop |= self.state.global_step == self.schedule.steps
        return logs

    def _settle_gradients(self, phase: Phase) -> None:
        moving = [[p for p in model.parameters() if p.grad is not None] for model in (self.model, self.discriminator)]
        gradients: list[Any] = [parameter.grad for parameters in moving for parameter in parameters]
        average_in_place([self._loss, *gradients])
        if not torch.stack([self._loss, *map(torch.sum, gradients)]).sum().isfinite():
            raise TrainingError(
                f"The {phase.name} loss is not finite at step {self.state.global_step + 1}. "
                "No weights were changed by it, and the last checkpoint is intact. Try a lower learning rate."
            )
        if self.args.max_grad_norm and moving[1]:  # The stock loop clips the generator's.
            nn.utils.clip_grad_norm_(moving[1], self.args.max_grad_norm)

    def _plan_what_follows(self, phase: Phase, step: int) -> None:
        agreed = mean_over_processes({"signal": self._signal.is_set(), "due": self.clock.steps_due(phase)})
        record, position = self.phase_records[phase.name], max(step + 1, int(agreed["due"]))
        record["steps"] += 1
        if position > step + 1:
            record["stopped"] = "It was shortened to fit max_minutes."
            self.state.global_step += position - step - 1
        if position // phase.eval_steps > step // phase.eval_steps or position == phase.steps:
            self.control.should_log = self.control.should_evaluate = True
        if agreed["signal"]:
            self._interrupted = self.control.should_training_stop = True
        if self.control.should_evaluate or self._interrupted:
            self.control.should_save = self.args.save_strategy != "no"
