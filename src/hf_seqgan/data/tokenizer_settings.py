"""How texts become tokens."""

import dataclasses
from typing import Any, Literal, get_args

from hf_seqgan.settings import Settings, setting

TokenizerKind = Literal["auto", "word", "char", "bpe", "jieba"]
KINDS = get_args(TokenizerKind)


@dataclasses.dataclass
class TokenizerSettings(Settings):
    tokenizer: Any = setting(
        "auto",
        "word, char, bpe, jieba for Chinese words, or a tokenizer's folder or Hub name. auto takes characters for "
        "Chinese and the like, words for other scripts, and BPE when there are too many words.",
    )
    vocab_size: int | None = setting(
        None, "The most tokens in the vocabulary. By default 10,000, but word and char keep all.", ge=5
    )
    max_length: int = setting(200, "The most tokens in a text, with its end token. Longer texts are cut.", ge=2)
