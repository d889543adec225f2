"""Rollouts against whole-sequence rewards at equal wall time, both starting from a run's MLE model.

python benchmarks/reward_modes.py RUN train.csv test.csv
"""

import statistics
import sys
import tempfile
import time

from hf_seqgan import SeqGAN, SeqGANTrainingArguments
from hf_seqgan.data.corpus import prepare_corpus
from hf_seqgan.data.reading import read_rows
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.tokenizer_settings import TokenizerSettings
from hf_seqgan.evaluation.scores import SampleScorer
from hf_seqgan.training.assembly import assemble
from hf_seqgan.training.settings import ModelSettings

SEEDS = (0, 1)
TRIAL_STEPS = 10

run, *files = sys.argv[1:]
gan = SeqGAN.from_pretrained(run)
columns = {"text_column": gan.schema.text_column, "attribute_columns": list(gan.attributes)}
train, test = (read_rows(file, **columns) for file in files)
scorer = SampleScorer(test, training=train, **columns)
corpus = prepare_corpus(train, CorpusSettings(**columns))
discriminator = gan.discriminator.state_dict()


def adversarial_phase(**settings: object) -> dict[str, float]:
    """Leaves the last generator in `gan`."""
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"save_strategy": "no", "num_evaluations": 1, "num_eval_samples": 2, "disable_tqdm": True}
        args = SeqGANTrainingArguments(output_dir=folder, keep="last", **quiet, **settings)
        trainer, _ = assemble(corpus, TokenizerSettings(), ModelSettings(), args)
        trainer.model.load_state_dict(gan.mle.state_dict())
        trainer.discriminator.load_state_dict(discriminator)
        began = time.perf_counter()
        trainer.train_adversarial()
        gan.generator = trainer.model
        return {"updates": trainer.args.adversarial_steps, "seconds": time.perf_counter() - began}


def measured(**settings: object) -> dict[str, float]:
    return adversarial_phase(**settings) | scorer.score(gan.sample(requests=train, seed=0), skip=["usefulness"])


few, more = (adversarial_phase(reward_mode="sequence", adversarial_steps=n * TRIAL_STEPS)["seconds"] for n in (1, 4))
step_seconds = (more - few) / (3 * TRIAL_STEPS)
arms: dict[str, list[dict[str, float]]] = {"rollouts": [], "sequence": []}
for seed in SEEDS:
    arms["rollouts"].append(measured(reward_mode="rollouts", seed=seed))
    steps = TRIAL_STEPS + round((arms["rollouts"][-1]["seconds"] - few) / step_seconds)
    arms["sequence"].append(measured(reward_mode="sequence", adversarial_steps=steps, seed=seed))

keys = ("updates", "seconds", "label_accuracy", "bleu_4", "self_bleu_4", "copy_rate", "length_mean")
print("| |", " | ".join(keys), "|\n" + "|---" * (1 + len(keys)) + "|")
for name, rows in arms.items():
    values = ([row[key] for row in rows] for key in keys)
    print(f"| {name} |", " | ".join(f"{statistics.fmean(v):.3f} ± {statistics.stdev(v):.3f}" for v in values), "|")
