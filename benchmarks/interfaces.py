"""Time and peak memory of each interface and training phase, as Markdown tables. See docs/benchmarks.md."""

import argparse
import csv
import functools
import itertools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from measures import in_fork, peak_gigabytes, print_header, print_row, seconds

# Names load on first use. This process stays small, since its children's peak memory starts from its own.
import hf_seqgan

SMALL, SMALL_CORPUS, STEPS = 100, 200, 20


def time_python(run: str, folder: Path, large: int) -> None:
    """The run's own samples serve as the rows to score and as references, here and for the commands."""
    from transformers import pipeline

    gan, write = hf_seqgan.SeqGAN.from_pretrained(run, device="cpu"), pipeline("text-generation", run, device="cpu")
    tables = {rows: gan.sample(rows, seed=1) for rows in (SMALL, large)}
    for rows, table in tables.items():
        table.to_pandas().to_csv(folder / f"{rows}.csv", index=False)
    for name, work, most in (
        ("gan.sample", gan.sample, large),
        ("gan.score", lambda rows: gan.score(tables[rows]), large),
        ("gan.evaluate", lambda rows: gan.evaluate(tables[rows]), large),
        ("generate", lambda rows: gan.generator.generate(num_return_sequences=rows), large // 10),
        ("pipeline", lambda rows: write("", num_return_sequences=rows), large // 10),
    ):
        for rows in (SMALL, most):
            print_row(f"`{name}`", rows, f"{seconds(functools.partial(work, rows), budget=1):.2f} s")


def time_command(rows: int | str, *words: object) -> None:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "hf_seqgan", *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"hf-seqgan {words[0]} failed.")
    print_row(f"`{words[0]}`", rows, f"{time.perf_counter() - start:.2f} s", f"{usage.ru_maxrss / 2**20:.2f} GB")


def write_corpus(path: Path, rows: int) -> None:
    """Synthetic rows: 5 to 20 of 5,000 words by Zipf's law, and one of ten labels."""
    rng = random.Random(0)
    words = ["".join(letters) for letters in itertools.product("abcdefghij", repeat=4)][:5000]
    weights = list(itertools.accumulate(1 / rank for rank in range(1, 1 + len(words))))
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["text", "label"])
        for _ in range(rows):
            text = " ".join(rng.choices(words, cum_weights=weights, k=rng.randint(5, 20)))
            writer.writerow([text, rng.choice(words[:10])])


def time_training(folder: Path, rows: int) -> None:
    """The default models, with about `STEPS` steps and one evaluation in each phase of the generator."""
    from transformers import TrainerCallback

    begins: list[float] = []
    steps: list[float] = []

    class Stopwatch(TrainerCallback):
        def on_step_begin(self, *_: Any, **__: Any) -> None:
            begins.append(time.perf_counter())

        def on_step_end(self, *_: Any, **__: Any) -> None:
            steps.append(time.perf_counter() - begins[-1])

    write_corpus(path := folder / f"corpus-{rows}.csv", rows)
    fit, start = hf_seqgan.SeqGAN.fit, time.perf_counter()
    fit(
        path,
        output_dir=folder / f"run-{rows}",
        text_column="text",
        attribute_columns=["label"],
        per_device_train_batch_size=64,
        num_train_epochs=STEPS * 64 / rows,
        discriminator_steps=STEPS,
        adversarial_steps=STEPS,
        num_evaluations=1,
        use_cpu=True,
        disable_tqdm=True,
        callbacks=[Stopwatch()],
    )
    rest = time.perf_counter() - begins[0] - sum(steps)
    phases = steps[: -2 * STEPS], steps[-2 * STEPS : -STEPS], steps[-STEPS:]
    medians = [f"{1000 * statistics.median(phase):.0f} ms" for phase in phases]
    print_row(rows, f"{begins[0] - start:.1f} s", *medians, f"{rest:.1f} s", f"{peak_gigabytes():.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", help="A trained text run.")
    parser.add_argument("--parts", nargs="+", choices=(parts := ["use", "stream", "train"]), default=parts)
    parser.add_argument("--large", type=int, default=10_000, help="Streams have up to 100 times as many rows.")
    parser.add_argument("--corpus", type=int, default=500_000, help="Rows of the large corpus.")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if "use" in args.parts:
            print_header("Python", "Rows", "Time")
            in_fork(time_python, args.run, folder, args.large)
            print_header("`hf-seqgan`", "Rows", "Time", "Peak memory")
            time_command("", "--help")
            time_command(SMALL, "sample", args.run, "-n", SMALL)
            for rows in (SMALL, args.large):
                time_command(rows, "score", args.run, folder / f"{rows}.csv")
                time_command(rows, "evaluate", args.run, "--references", folder / f"{rows}.csv")
        if "stream" in args.parts:
            print_header("`hf-seqgan`", "Rows", "Time", "Peak memory")
            for rows in (args.large, 10 * args.large, 100 * args.large):
                time_command(rows, "sample", args.run, "-n", rows, "--output", folder / f"stream-{rows}.csv")
        if "train" in args.parts:
            steps = "MLE step", "Discriminator step", "Adversarial step"
            print_header("Rows", "Set-up", *steps, "Evaluations, saving and report", "Peak memory")
            for rows in (SMALL_CORPUS, args.corpus):
                in_fork(time_training, folder, rows)


if __name__ == "__main__":
    main()
