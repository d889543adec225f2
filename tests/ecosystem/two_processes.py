"""Started by test_processes.py under `accelerate launch`."""

import atexit
import contextlib
import io
import json
import os
import signal
from pathlib import Path

from transformers import TrainerCallback

from hf_seqgan import InputError, SeqGAN
from hf_seqgan.cli.main import main

rank, samples = int(os.environ["RANK"]), []
job = json.loads(Path("job.json").read_text()) | {"gradient_accumulation_steps": 2, "use_cpu": True}


@atexit.register  # First, so that it runs last.
def note_threads():
    Path(f"threads-{rank}").write_text("".join(map(Path.read_text, Path("/proc/self/task").glob("*/comm"))))


class StopOneProcess(TrainerCallback):
    def on_step_begin(self, args, state, control, **kwargs):
        if rank == 1 and state.global_step == state.max_steps - 3:
            signal.raise_signal(signal.SIGTERM)


def note_samples(texts):
    samples.extend(texts)
    return [0.0] * len(texts)


def weights(**options):
    gan = SeqGAN.fit(**job, reward_function=note_samples, **options)
    return [part.double().sum().item() for model in (gan.generator, gan.discriminator) for part in model.parameters()]


result = {"unbroken": weights(output_dir="unbroken"), "samples": samples[-20:]}
try:
    weights(output_dir="resumed", callbacks=[StopOneProcess()])
except KeyboardInterrupt:
    result["resumed"] = weights(output_dir="resumed", resume_from_checkpoint=True)
try:  # As on separate disks: only the first process finds the run.
    weights(output_dir="elsewhere" if rank else "unbroken", resume_from_checkpoint=True)
except InputError as error:
    result["apart"] = str(error)
with contextlib.redirect_stdout(io.StringIO()) as printed:
    result["cli"] = main(["train", "--config", "job.json", "--output_dir", "cli", "--use_cpu"])
for name, arguments in {
    "sampled": ["sample", "cli", "-n", "41", "--unique", "--requests", "reviews.csv"],
    "lone": ["sample", "cli", "-n", "1"],
    "filled": ["fill", "cli", "holes.csv"],
    "scored": ["score", "cli", "reviews.csv"],
}.items():
    with contextlib.redirect_stdout(io.StringIO()) as output:
        result[name] = [main([*arguments, "--device", "cpu"]), *output.getvalue().splitlines()]
Path(f"rank-{rank}.json").write_text(json.dumps(result | {"printed": printed.getvalue()}))
