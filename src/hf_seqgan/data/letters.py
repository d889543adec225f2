"""Patterns of letters and words that `regex` and `tokenizers` both understand."""

LETTER = r"[\p{L}\p{M}\p{N}]"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー]"
SPACED_LETTER = rf"(?:(?!{UNSPACED}){LETTER})"
JOINER = r"(?:['’-]|(?<=\d)[.,:](?=\d))"
WORD = rf"{SPACED_LETTER}+(?:{JOINER}{SPACED_LETTER}+)*"
