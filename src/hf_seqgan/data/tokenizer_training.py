"""Stock fast tokenizers trained on a corpus.

A token carries the space before it, so decoding only joins tokens and a continuation fits onto its prompt.
"""

import math
from collections import Counter
from collections.abc import Iterable

import regex
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from hf_seqgan.data.letters import JOINER, LETTER, SPACED_LETTER, WORD
from hf_seqgan.data.sameness import distinct_texts
from hf_seqgan.data.survey import Survey, survey
from hf_seqgan.data.tokenization import BOS, EOS, PAD, UNK, framed
from hf_seqgan.data.tokenizer_settings import KINDS, TokenizerKind, TokenizerSettings
from hf_seqgan.data.words import replace_words, sample_of
from hf_seqgan.errors import InputError, needing_extra

SPECIAL_TOKENS = {"pad_token": PAD, "bos_token": BOS, "eos_token": EOS, "unk_token": UNK}
DEFAULT_VOCAB_SIZE = 10_000
MIN_FIXED_ROWS = 10
"""Fewer texts may share a length by chance."""

_UNLIMITED = 2**31
# Word tokenizers put this mark and a space before a text, so that its first word is spelled as it is anywhere else.
_START = "\x02"
_MAX_OPENINGS = 500
_LONGEST_PIECE = 64
_CHARACTER_PATTERN = r"[\s\S]"
_WORD_PATTERN = rf" ?(?:{WORD}|(?! )\X)|[\s\S]"
_RUN_PATTERN = rf" ?(?:{LETTER}{{1,{_LONGEST_PIECE}}}|\S)|\s"


def train_tokenizer(
    texts: Iterable[str], tokenizer: TokenizerKind = "auto", vocab_size: int | None = None, min_word_rows: int = 1
) -> PreTrainedTokenizerFast:
    """Train a tokenizer that adds the start token and pads on the left, as `generate()` expects.

    Args:
        texts: What it learns from.
        tokenizer: The kind of token. "auto" measures which one fits.
        vocab_size: The most tokens. With it, "word" and "char" can leave a part of `texts` unknown.
        min_word_rows: Leave out the words that stand in fewer different texts.
    """
    settings = TokenizerSettings(tokenizer=tokenizer, vocab_size=vocab_size, min_word_rows=min_word_rows)
    if tokenizer not in KINDS:
        raise InputError(f"tokenizer should be one of {', '.join(KINDS)}, but it is {tokenizer!r}.")
    texts = [] if isinstance(texts, str) else list(texts)
    if not any(texts) or not all(isinstance(text, str) for text in texts):
        raise InputError("A tokenizer needs a list of strings to learn from, not all of them empty.")
    return fit_tokenizer(texts, settings, survey(texts, settings.min_word_rows))[0]


def fit_tokenizer(
    texts: list[str], settings: TokenizerSettings, found: Survey, fix_length: bool = False
) -> tuple[PreTrainedTokenizerFast, str]:
    """The tokenizer and its kind. With `fix_length`, texts that all have one length get no end token."""
    kind, size = found.kind if settings.tokenizer == "auto" else settings.tokenizer, settings.vocab_size
    special = dict(SPECIAL_TOKENS)
    if fix_length and kind in ("char", "id") and len(texts) >= MIN_FIXED_ROWS:
        lengths = {len(text.split() if kind == "id" else text) for text in texts}
        special = {role: token for role, token in special.items() if token != EOS or len(lengths) > 1}
    if found.can_hide or kind == "word":
        texts = replace_words(texts, found.rare_words, "")
    if kind == "word":
        backend = _words(texts, _UNLIMITED if settings.tokenizer == "auto" else size or _UNLIMITED)
        if settings.tokenizer == "auto" and backend.get_vocab_size() > (size or DEFAULT_VOCAB_SIZE):
            kind = "bpe"
    if kind == "char":
        limit = size if settings.tokenizer == "char" else None
        backend = _whole_pieces(_backend(_CHARACTER_PATTERN), texts, limit or _UNLIMITED, special)
    elif kind == "id":
        (backend := Tokenizer(models.WordLevel(unk_token=UNK))).pre_tokenizer = pre_tokenizers.WhitespaceSplit()
        backend = _whole_pieces(backend, texts, size or _UNLIMITED, special)
    elif kind == "bpe":
        backend = _byte_pairs(texts, size or DEFAULT_VOCAB_SIZE, settings.min_word_rows)
    elif kind == "jieba":
        backend = _chinese_words(texts, size or DEFAULT_VOCAB_SIZE, settings.min_word_rows)
    if size and backend.get_vocab_size() > size:
        raise InputError(f"vocab_size must be at least {backend.get_vocab_size()} to hold every character of the text.")
    return framed(backend, **special), kind


def _backend(pattern: str, model: models.Model | None = None) -> Tokenizer:
    """Every pattern splits at angle brackets, so no model can find a special token in a text."""
    backend = Tokenizer(model or models.WordLevel(unk_token=UNK))
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(pattern), "isolated")
    backend.decoder = decoders.Fuse()
    return backend


def _whole_pieces(backend: Tokenizer, texts: Iterable[str], size: int, special: dict[str, str]) -> Tokenizer:
    trainer = trainers.WordLevelTrainer(vocab_size=size, special_tokens=list(special.values()), show_progress=False)
    backend.train_from_iterator(texts, trainer)
    return backend


def _words(texts: list[str], size: int) -> Tokenizer:
    counted = _whole_pieces(
        _backend(_WORD_PATTERN), (" " + text for text in texts if text), size, SPECIAL_TOKENS
    ).get_vocab()
    tokens = list(dict.fromkeys([*SPECIAL_TOKENS.values(), _START, *sorted(counted, key=counted.__getitem__)]))[:size]
    # The mark and a common first word make one token. Before any other, the mark is a token of its own.
    first = Counter(" " + word[0] for word in map(regex.compile(WORD).match, sample_of(texts, 20_000)) if word)
    room = min(_MAX_OPENINGS, size - len(tokens))
    openings = [_START + word for word, count in first.most_common(room) if count > 1 and word in counted]
    choices = "|".join(opening.replace(".", r"\.") for opening in openings) or _START
    model = models.WordLevel({token: id for id, token in enumerate(tokens + openings)}, unk_token=UNK)
    backend = _backend(rf"(?={_START})(?:{choices})(?!{JOINER}?{SPACED_LETTER})|{_WORD_PATTERN}", model)
    backend.normalizer = normalizers.Prepend(_START + " ")
    backend.decoder = decoders.Sequence([decoders.Fuse(), decoders.Replace(Regex(rf"\A{_START} |{_START}"), "")])
    return backend


def _byte_pairs(texts: list[str], size: int, min_rows: int) -> Tokenizer:
    backend = _backend(_RUN_PATTERN, models.BPE(unk_token=UNK))
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        min_frequency=max(2, min_rows),
        special_tokens=list(SPECIAL_TOKENS.values()),
        show_progress=False,
    )
    backend.train_from_iterator(distinct_texts(texts) if min_rows > 1 else texts, trainer)
    return backend


def _chinese_words(texts: list[str], size: int, min_rows: int) -> Tokenizer:
    """A unigram model of jieba's words cuts much as jieba does, and needs no jieba once it is saved."""
    with needing_extra("chinese", "rjieba", "The jieba tokenizer"):
        import rjieba
    counts = Counter(word for text in texts for word in rjieba.cut(text))
    characters = sorted(set().union(*counts))
    rows = Counter(word for text in distinct_texts(texts) for word in set(rjieba.cut(text)))
    words = [word for word, _ in counts.most_common() if 1 < len(word) <= _LONGEST_PIECE and word.isalnum()]
    words = [word for word in words if min_rows == 1 or rows[word] >= min_rows]
    words = words[: max(0, size - len(SPECIAL_TOKENS) - len(characters))]
    total = counts.total()
    scores = [
        (token, math.log((counts[token] + 0.5) / (total + 1)))
        for token in (*SPECIAL_TOKENS.values(), *characters, *words)
    ]
    return _backend(_RUN_PATTERN, models.Unigram(scores, unk_id=list(SPECIAL_TOKENS.values()).index(UNK)))
