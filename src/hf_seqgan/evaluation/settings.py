"""Options of `evaluate_samples`."""

from dataclasses import dataclass
from typing import Literal

from hf_seqgan.devices import DeviceSettings
from hf_seqgan.settings import setting


@dataclass
class EvaluationSettings(DeviceSettings):
    """Scores."""

    tokenize: Literal["auto", "whitespace", "char"] = setting(
        "auto", "Units for BLEU and lengths: auto gives words and marks, or characters where texts have no words."
    )
    max_order: int = setting(5, "The longest n-gram for BLEU and Self-BLEU.", ge=2, le=10)
    pool_size: int | None = setting(None, "Measure variety within pools of this many samples. By default all.", ge=1)
    pad_token: str = setting("<pad>", "Padding to remove from all texts before scoring.")
    judge_rows: int = setting(20_000, "The most rows that a label classifier is trained on.", ge=1)
    fluency_model: str | None = setting(None, "Hub name or folder of a causal language model that scores fluency.")
    fluency_rows: int = setting(1_200, "The most texts of each set that the fluency model reads.", ge=1)
    seed: int = setting(0, "Seed for subsamples and cross-validation.", ge=0)
