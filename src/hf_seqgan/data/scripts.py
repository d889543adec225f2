"""Character classes that `regex` and `tokenizers` both understand."""

LETTER = r"[\p{L}\p{M}\p{N}]"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
SPACED_LETTER = rf"(?:(?!{UNSPACED}){LETTER})"
