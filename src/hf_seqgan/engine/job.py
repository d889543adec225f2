"""From the settings of `fit` to a saved run, by one set of rules for text and images."""

import contextlib
import logging
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

from accelerate import PartialState

from hf_seqgan.devices import choose_device
from hf_seqgan.engine import checkpoints
from hf_seqgan.engine.loop import PhasedTrainer
from hf_seqgan.engine.processes import require_shared_folder
from hf_seqgan.errors import InputError, TrainingError
from hf_seqgan.records import RunInfo
from hf_seqgan.storage import folders
from hf_seqgan.storage.run import Run

AnyRun = TypeVar("AnyRun", bound=Run)

logger = logging.getLogger(__name__)


@contextlib.contextmanager
def placed(output_dir: str | Path | None, device: str | None, settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield `settings` with a folder and a device. Without `output_dir`, the folder is temporary and stays empty."""
    if device is not None:
        if (chosen := choose_device(device)).index:
            raise InputError(f"Training takes the first GPU. To use {device}, set CUDA_VISIBLE_DEVICES={chosen.index}.")
        settings = settings | {"use_cpu": chosen.type == "cpu"}
    if output_dir is not None:
        yield settings | {"output_dir": str(Path(output_dir).expanduser())}
    elif settings.get("resume_from_checkpoint"):
        raise InputError("resume_from_checkpoint needs the output_dir of the run.")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            yield {"save_strategy": "no", **settings, "output_dir": scratch}


def finished_run(run_class: type[AnyRun], args: Any, info: RunInfo, checksums: dict[str, Any]) -> AnyRun | None:
    """The run to resume, if it has finished already and is the same job. Otherwise the folder is claimed."""
    folder, resume = Path(args.output_dir), bool(args.resume_from_checkpoint)
    require_shared_folder(finished := resume and (folder / folders.RUN_CONFIG).exists())
    if not finished:
        folders.claim(folder, resume)
        return None
    run = run_class.from_pretrained(folder, device=str(args.device))
    given = {*run.info.get("given_settings", ()), *info["given_settings"]}
    job = {name: value for name, value in info["settings"].items() if name in given}
    checkpoints.require_same(folder, run.info.get("settings", {}) | run.data_checksums(), job | checksums)
    logger.info(f"The run in {folder} has already finished.")
    return run


@contextlib.contextmanager
def keeping_the_best(trainer: PhasedTrainer, as_run: Callable[[], Run]) -> Iterator[None]:
    """If training stops, leave a run beside the checkpoints that opens like a finished one."""
    try:
        yield
    except (KeyboardInterrupt, TrainingError):
        args = trainer.args
        if args.should_save and args.save_strategy != "no" and trainer.state.global_step:
            with contextlib.suppress(TrainingError):  # The first error is the one to tell.
                trainer.settle()
                as_run().write(Path(args.output_dir, folders.BEST_SO_FAR), replace=True)
        raise


def save_finished(run: Run, args: Any) -> None:
    if args.should_save:
        run.write(Path(args.output_dir), resume=True)
        checkpoints.remove_all(Path(args.output_dir))
    run.name = Path(args.output_dir).resolve().name
    PartialState().wait_for_everyone()
