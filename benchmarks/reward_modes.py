"""Rollouts against whole-sequence rewards at equal time, both starting from one MLE model and discriminator.

python benchmarks/reward_modes.py train.csv test.csv LABEL [LABEL ...]
"""

import copy
import dataclasses
import statistics
import sys
import tempfile

from measures import print_header, print_row

from hf_seqgan import SeqGAN, SeqGANTrainingArguments
from hf_seqgan.data.corpus import prepare_corpus
from hf_seqgan.data.reading import read_rows
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.tokenizer_settings import TokenizerSettings
from hf_seqgan.evaluation.scores import SampleScorer
from hf_seqgan.training.continuing import carry_on
from hf_seqgan.training.encoding import Encoding

SEEDS = (0, 1)
KEYS = ("updates", "seconds", "label_accuracy", "bleu_4", "self_bleu_4", "length_mean")

labels = sys.argv[3:]
train, test = (read_rows(file, attribute_columns=labels) for file in sys.argv[1:3])
scorer = SampleScorer(test, attribute_columns=labels, max_order=4)
start = SeqGAN.fit(train, attribute_columns=labels, adversarial_steps=0, disable_tqdm=True)
data = Encoding(prepare_corpus(train, CorpusSettings(attribute_columns=labels)), TokenizerSettings())


def measured(**settings: object) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        args = SeqGANTrainingArguments(output_dir=folder, keep="last", disable_tqdm=True, **settings)
        trainer = carry_on(start, copy.copy(data), args, rehearsal=0)
        trainer.train_adversarial()
    samples = dataclasses.replace(start, generator=trainer.model).sample(requests=train, seed=0)
    record = trainer.phase_records["adversarial"]
    return {"updates": record["steps"], "seconds": record["seconds"]} | scorer.score(samples, skip=["usefulness"])


sequence = [measured(seed=seed) for seed in SEEDS]
minutes = statistics.fmean(row["seconds"] for row in sequence) / 60
rollouts = [measured(seed=seed, num_rollouts=1, max_minutes=minutes, num_eval_samples=2000) for seed in SEEDS]
print_header("", *KEYS)
for name, rows in (("sequence", sequence), ("rollouts", rollouts)):
    print_row(name, *(" and ".join(f"{row[key]:.3g}" for row in rows) for key in KEYS))
