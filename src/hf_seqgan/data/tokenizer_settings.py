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
        "word, char, bpe, jieba for Chinese words, or a tokenizer's folder or Hub name. auto measures which fits.",
    )
    vocab_size: int | None = setting(
        None, "The most tokens in the vocabulary. By default 10,000, but word and char keep all.", ge=5, le=10**6
    )
    min_word_rows: int = setting(3, "Words in fewer different texts stay out of the model. 1 keeps them all.", ge=1)
    max_length: int | None = setting(None, "Cut texts after this many tokens. By default they stay whole.", ge=2)
