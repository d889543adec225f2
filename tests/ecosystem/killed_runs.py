"""Started by test_processes.py. Runs are forked from this process, so that the imports are paid for once."""

import json
import multiprocessing
import random
import sys
import time
from pathlib import Path

import hf_seqgan.fitting  # noqa: F401
from hf_seqgan import SeqGAN

job = json.loads(Path("job.json").read_text())


def start(folder):
    options = job | {"output_dir": folder, "resume_from_checkpoint": True}
    process = multiprocessing.get_context("fork").Process(target=SeqGAN.fit, kwargs=options)
    process.start()
    return process


def weights(folder):
    return [(folder / name / "model.safetensors").read_bytes() for name in ("", "mle", "discriminator")]


def moments(folder, process):
    """Each new state of the folder: a save has begun, or ended."""
    seen = []
    while process.is_alive():
        if (names := sorted(path.name for path in folder.glob("*"))) != seen:
            yield (seen := names)
        time.sleep(0.001)


num_moments = len(list(moments(Path("unbroken"), start("unbroken"))))
rng, outcomes = random.Random(0), []
for number in range(int(sys.argv[1])):
    folder, target = Path(f"killed-{number}"), rng.randrange(num_moments - 3)
    process = start(folder)
    for moment, names in enumerate(moments(folder, process)):
        # Every other kill falls into a save.
        if moment >= target and (number % 2 or any(name.startswith((".staging", ".saving")) for name in names)):
            time.sleep(rng.uniform(0, 0.1 if number % 2 else 0.005))
            break
    process.kill()
    process.join()
    left = sorted(path.name for path in folder.glob("*"))
    start(folder).join()
    tidy = {path.name for path in folder.glob("*")} == {path.name for path in Path("unbroken").glob("*")}
    outcomes.append({"left": left, "tidy": tidy, "same": weights(folder) == weights(Path("unbroken"))})
print(json.dumps(outcomes))
