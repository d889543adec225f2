"""How text is drawn."""

from dataclasses import dataclass
from typing import Literal

from hf_seqgan.data.settings import as_items
from hf_seqgan.errors import InputError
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
    novel: bool | None = setting(None, "Redraw copies and long passages of the corpus. On if the run has its hashes.")
    raw: bool = setting(False, "Turn off every filter that is on by default. Samples may then give the corpus away.")
    min_length: int | None = setting(None, "The fewest words and marks, or characters where there are no words.", ge=0)
    max_length: int | None = setting(None, "The most words and marks, or characters. No text is cut.", ge=1)
    include: tuple[str, ...] = setting((), "Words or phrases that every text holds, as they are typed.")
    exclude: tuple[str, ...] = setting((), "Words or phrases that no text holds, in any letter case.")
    model: Literal["seqgan", "mle"] = setting("seqgan", "mle is the generator before the adversarial phase.")
    seed: int | None = setting(None, "Makes the samples repeatable.", ge=0, lt=2**63)

    def __post_init__(self) -> None:
        self.include, self.exclude = as_items(self.include), as_items(self.exclude)
        super().__post_init__()
        self.include, self.exclude = (tuple(dict.fromkeys(map(str.strip, p))) for p in (self.include, self.exclude))
        if "" in self.include + self.exclude:
            raise InputError("include and exclude take words or phrases, but one is empty.")
        if self.max_length and (self.min_length or 0) > self.max_length:
            raise InputError(f"min_length is {self.min_length}, which is above the max_length of {self.max_length}.")
