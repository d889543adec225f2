"""The COCO captions of Texygen, and its way of scoring samples."""

from pathlib import Path
from typing import Any

from hf_seqgan.data.reading import read_rows
from hf_seqgan.evaluation.scores import SampleScorer
from hf_seqgan.experiments.results import Row
from hf_seqgan.experiments.settings import CaptionSettings
from hf_seqgan.seqgan import SeqGAN

BLEU_COLUMNS = [f"bleu_{order}" for order in range(2, 6)]
QUICK_ROWS = 100
QUICK_TRAINING: dict[str, Any] = {"embedding_size": 16, "hidden_size": 16, "num_filters": (8,), "num_eval_samples": 20}
QUICK_TRAINING |= {"num_train_epochs": 2, "discriminator_steps": 2}


class Captions:
    def __init__(self, settings: CaptionSettings) -> None:
        self.folder, self.limit = Path(settings.data), QUICK_ROWS if settings.quick else None
        self.train, self.test = self.read(self.folder / "train.txt"), self.read(self.folder / "test.txt")
        self.scorer = SampleScorer(self.test, training=self.train, tokenize="whitespace")

    def read(self, file: Path) -> list[str]:
        return read_rows(file)["text"][: self.limit]

    def score(self, texts: list[str]) -> Row:
        scores = self.scorer.score(texts)
        return {key: scores[key] for key in scores if "bleu_" in key or key in ("copy_rate", "num_samples")}

    def score_run(self, gan: SeqGAN, seed: int, model: str = "seqgan", temperature: float = 1.0) -> Row:
        """As many samples as test captions, unfiltered as the published ones are."""
        options: dict[str, Any] = {"model": model, "temperature": temperature}
        samples = gan.sample(len(self.test), seed=seed, raw=True, **options)["text"][:]
        return self.score(samples) | {"heldout_nll": gan.nll(self.test, **options), "temperature": temperature}
