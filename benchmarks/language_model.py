"""A pretrained generator on a CPU, beside stock transformers. See docs/pretrained.md.

python benchmarks/language_model.py training train.csv [--attribute_columns intent] [--ways stock ours ...]
python benchmarks/language_model.py rollouts RUN

`training` gives each way one epoch of the same rows, with the same batch size, optimizer and rates. Batches are padded
to their longest row. The CPU time of each step but the first counts, and the model's own loss gives the NLL.
`rollouts` compares rollout rewards with calling `generate()` on each prefix.
"""

import argparse
import functools
import json
import random
import tempfile
import time
from pathlib import Path

import torch
import transformers as hf
from measures import in_fork, print_header, print_row

from hf_seqgan import SeqGAN, monte_carlo_rewards
from hf_seqgan.data.reading import read_rows
from hf_seqgan.models.attributes import attribute_line
from hf_seqgan.models.fast import products
from hf_seqgan.models.loading import as_discriminator
from hf_seqgan.models.protocols import Sequences
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.models.tokens import token_mask

BATCH_SIZE, HELD_OUT = 32, 128
SETTINGS = {"num_train_epochs": 1, "per_device_train_batch_size": BATCH_SIZE, "learning_rate": 2e-4}
SETTINGS |= {"weight_decay": 0.1, "lr_scheduler_type": "cosine", "warmup_steps": 0.1, "adam_beta2": 0.98}
SETTINGS |= {"use_cpu": True, "save_strategy": "no", "disable_tqdm": True}


class StepTimes(hf.TrainerCallback):
    def __init__(self) -> None:
        self.seconds: list[float] = []

    def on_step_begin(self, *_: object, **__: object) -> None:
        self.start = time.process_time()

    def on_step_end(self, *_: object, **__: object) -> None:
        self.seconds.append(time.process_time() - self.start)


class Task:
    def __init__(self, args: argparse.Namespace) -> None:
        table = read_rows(args.train, attribute_columns=args.attribute_columns)
        rows = [dict(zip(table, row, strict=True)) for row in zip(*table.values(), strict=True)]
        rows = random.Random(0).sample(rows, HELD_OUT + args.steps * BATCH_SIZE)
        self.held_out, self.rows = rows[:HELD_OUT], rows[HELD_OUT:]
        self.model, self.columns = args.model, args.attribute_columns
        self.tokenizer = hf.AutoTokenizer.from_pretrained(args.model)
        self.tokenizer.pad_token = self.tokenizer.eos_token
        self.collate = hf.DataCollatorForSeq2Seq(self.tokenizer)

    def encode(self, row: dict[str, str]) -> dict[str, list[int]]:
        """As our generator reads it: the attribute lines are given, and the text is learned."""
        pieces = [*(attribute_line(name, row[name]) for name in self.columns), row["text"]]
        *lines, text = self.tokenizer(pieces, add_special_tokens=False)["input_ids"]
        given = [self.tokenizer.bos_token_id, *(token for line in lines for token in line)]
        text = [*text, self.tokenizer.eos_token_id]
        return {"input_ids": given + text, "labels": [-100] * len(given) + text}

    def stock(self, times: StepTimes, **options: object) -> hf.PreTrainedModel:
        model = hf.AutoModelForCausalLM.from_pretrained(self.model, dtype=torch.float32)
        with tempfile.TemporaryDirectory() as folder:
            arguments, rows = hf.TrainingArguments(folder, **SETTINGS, **options), list(map(self.encode, self.rows))
            trainer = hf.Trainer(model, arguments, self.collate, rows, callbacks=[times])
            trainer.remove_callback(hf.PrinterCallback)
            trainer.train()
        return model

    def ours(self, times: StepTimes, onednn: bool = True, **options: object) -> hf.PreTrainedModel:
        products.ONEDNN &= onednn
        options |= {"generator_model": self.model, "attribute_columns": self.columns, "callbacks": [times]}
        options |= {"discriminator_steps": 0, "adversarial_steps": 0, "num_evaluations": 1, "num_eval_samples": 2}
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "validation.json")).write_text(json.dumps(self.held_out[:8]))
            return SeqGAN.fit(self.rows, validation_file=file, **SETTINGS, **options).generator

    @torch.no_grad()
    def nll(self, model: hf.PreTrainedModel) -> float:
        rows = sorted(map(self.encode, self.held_out), key=lambda row: len(row["labels"]))
        batches = [self.collate(rows[start : start + 16]) for start in range(0, len(rows), 16)]
        tokens = sum(int((batch["labels"] >= 0).sum()) for batch in batches)
        return sum(model.eval()(**batch, num_items_in_batch=tokens).loss.item() for batch in batches)


WAYS = {
    "stock": Task.stock,
    "stock-grouped": functools.partial(Task.stock, train_sampling_strategy="group_by_length"),
    "stock-bf16": functools.partial(Task.stock, bf16=True),
    "ours": Task.ours,
    "ours-without-onednn": functools.partial(Task.ours, onednn=False),
    "ours-bf16": functools.partial(Task.ours, bf16=True),
}


def train(args: argparse.Namespace, way: str) -> tuple[float, float]:
    model = WAYS[way](task := Task(args), times := StepTimes())
    return BATCH_SIZE * len(times.seconds[1:]) / sum(times.seconds[1:]), task.nll(model)


def training(args: argparse.Namespace) -> None:
    print_header("", "Rows a CPU second", f"Against {args.ways[0]}", "Held-out NLL")
    speeds = []
    for way in args.ways:
        speed, nll = in_fork(train, args, way)
        speeds.append(speed)
        print_row(way, f"{speed:.1f}", f"{speed / speeds[0]:.1f}x", f"{nll:.2f}")


@torch.no_grad()
def by_generate(gan: SeqGAN, input_ids: torch.Tensor, rollouts: int, together: bool) -> torch.Tensor:
    """One call for each prefix or, `together`, for all the prefixes of one length."""
    generator, config = gan.generator, gan.generator.config
    judge = as_discriminator(gan.discriminator, config)
    lengths = token_mask(input_ids, config).sum(1)
    rewards = torch.zeros(input_ids[:, 1:].shape)
    for length in range(2, int(lengths.max())):
        rows = (lengths > length).nonzero()[:, 0]
        for part in [rows] if together else rows.split(1):
            prefixes = input_ids[part, :length]
            completions = generator.generate(
                prefixes,
                attention_mask=torch.ones_like(prefixes),
                num_return_sequences=rollouts,
                max_length=1 + config.max_sequence_length,
            )
            rewards[part, length - 2] = (
                judge.log_odds(Sequences(completions, completions[:, :0])).sigmoid().view(-1, rollouts).mean(1)
            )
    return rewards


def rollouts(args: argparse.Namespace) -> None:
    gan = SeqGAN.from_pretrained(args.run, device="cpu")
    limit = gan.generator.config.max_sequence_length
    torch.manual_seed(0)
    ids = sample_sequences(gan.generator, args.batch_size, max_new_tokens=limit)
    times = {}
    for name, work in {
        "ours": lambda: monte_carlo_rewards(
            gan.generator, gan.discriminator, ids, num_rollouts=args.rollouts, max_new_tokens=limit
        ),
        "generate, each prefix": lambda: by_generate(gan, ids, args.rollouts, together=False),
        "generate, each length": lambda: by_generate(gan, ids, args.rollouts, together=True),
    }.items():
        start = time.perf_counter()
        work()
        times[name] = time.perf_counter() - start
        print(f"{name:<24} {times[name]:7.1f} s   {times[name] / times['ours']:5.1f}x", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    (command := commands.add_parser("training")).set_defaults(work=training)
    command.add_argument("train")
    command.add_argument("--attribute_columns", nargs="+", default=[])
    command.add_argument("--model", default="distilbert/distilgpt2")
    command.add_argument("--steps", type=int, default=8)
    command.add_argument("--ways", nargs="+", choices=WAYS, default=["stock", "ours"])
    (command := commands.add_parser("rollouts")).set_defaults(work=rollouts)
    command.add_argument("run", help="A run without attributes whose generator is a Hub model.")
    command.add_argument("--batch_size", type=int, default=8)
    command.add_argument("--rollouts", type=int, default=4)
    (args := parser.parse_args()).work(args)
