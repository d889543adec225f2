"""How text is drawn."""

from dataclasses import dataclass
from typing import Literal

from hf_seqgan.settings import Settings, setting


@dataclass
class SampleSettings(Settings):
    """Sampling."""

    balance: str | None = setting(None, "An attribute whose values get equal shares of the rows.")
    prompt: str = setting("", "Text that every sample begins with.")
    temperature: float = setting(1.0, "Below 1, text is safer and less varied.", ge=1e-4, le=1e3)
    top_k: int = setting(0, "Draw from the k likeliest tokens only. 0 takes all.", ge=0)
    top_p: float = setting(1.0, "Draw from the likeliest tokens that hold this much probability.", gt=0, le=1)
    candidates: int = setting(1, "Texts drawn for each row, of which the discriminator picks one.", ge=1, le=1024)
    unique: bool = setting(False, "Redraw texts that repeat an earlier sample.")
    novel: bool = setting(False, "Redraw texts that copy a row of the corpus.")
    model: Literal["seqgan", "mle"] = setting("seqgan", "mle is the generator before the adversarial phase.")
    seed: int | None = setting(None, "Makes the samples repeatable.", ge=0, lt=2**63)
