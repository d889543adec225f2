"""Stock fast tokenizers trained on a corpus, and quick conversion between texts and ids.

A token carries the space before it, so decoding only joins tokens and a continuation fits onto its prompt.
"""

import copy
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import regex
from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers
from transformers import PreTrainedConfig, PreTrainedTokenizerFast

from hf_seqgan.data.letters import JOINER, LETTER, SPACED_LETTER, UNSPACED, WORD
from hf_seqgan.data.tokenizer_settings import KINDS, TokenizerKind, TokenizerSettings
from hf_seqgan.errors import InputError

SPECIAL_TOKENS = PAD, BOS, EOS, UNK = "<pad>", "<s>", "</s>", "<unk>"
DEFAULT_VOCAB_SIZE = 10_000

_UNLIMITED = 2**31
_BATCH_SIZE = 5_000
_SAMPLE_SIZE = 20_000

# Word tokenizers put this mark and a space before a text, so that its first word is spelled as it is anywhere else.
_START = "\x02"
_MAX_OPENINGS = 500
_LONGEST_PIECE = 64
_CHARACTER_PATTERN = r"[\s\S]"
_WORD_PATTERN = rf" ?(?:{WORD}|(?! )\X)|[\s\S]"
_RUN_PATTERN = rf" ?(?:{LETTER}{{1,{_LONGEST_PIECE}}}|\S)|\s"


def train_tokenizer(
    texts: Iterable[str], tokenizer: TokenizerKind = "auto", vocab_size: int | None = None
) -> PreTrainedTokenizerFast:
    """Train a tokenizer that adds the start token and pads on the left, as `generate()` expects.

    Only `word` and `char` with a `vocab_size` can leave a part of `texts` unknown.
    """
    settings = TokenizerSettings(tokenizer=tokenizer, vocab_size=vocab_size)
    if tokenizer not in KINDS:
        raise InputError(f"tokenizer should be one of {', '.join(KINDS)}, but it is {tokenizer!r}.")
    texts = [] if isinstance(texts, str) else list(texts)
    if not any(texts) or not all(isinstance(text, str) for text in texts):
        raise InputError("A tokenizer needs a list of strings to learn from, not all of them empty.")
    backend = _train_backend(texts, settings.tokenizer, settings.vocab_size)
    if settings.vocab_size and backend.get_vocab_size() > settings.vocab_size:
        raise InputError(f"vocab_size must be at least {backend.get_vocab_size()} to hold every character of the text.")
    return _wrapped(backend, pad_token=PAD, bos_token=BOS, eos_token=EOS, unk_token=UNK)


def adopt_tokenizer(given: PreTrainedTokenizerFast) -> PreTrainedTokenizerFast:
    """A user's tokenizer, copied and made to behave like one from `train_tokenizer`."""
    if not hasattr(given, "backend_tokenizer"):
        raise InputError(f"tokenizer should be a kind, a Hub name or a fast tokenizer, not {given!r:.60}.")
    start, end = given.bos_token or given.cls_token or BOS, given.eos_token or given.sep_token or EOS
    backend = copy.deepcopy(given.backend_tokenizer)
    backend.no_padding()
    backend.no_truncation()
    return _wrapped(
        backend, bos_token=start, eos_token=end, pad_token=given.pad_token or PAD, unk_token=given.unk_token
    )


def id_tokenizer(config: PreTrainedConfig) -> PreTrainedTokenizerFast:
    """For models that come without one: a text is its token ids with spaces between them."""
    roles = {"bos_token": BOS, "pad_token": PAD, "eos_token": EOS} if config.eos_token_id is not None else {}
    ids = {role: id for role in roles if (id := getattr(config, f"{role}_id")) is not None}
    names = {id: str(id) for id in range(config.vocab_size)} | {id: roles[role] for role, id in ids.items()}
    backend = Tokenizer(models.WordLevel({name: id for id, name in names.items()}))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return _wrapped(backend, names[config.bos_token_id], **{role: names[id] for role, id in ids.items()})


def with_end_token(tokenizer: PreTrainedTokenizerFast) -> PreTrainedTokenizerFast:
    """A copy that gives the start token, the text and the end token: what the discriminator reads."""
    closed = copy.deepcopy(tokenizer)
    closed.padding_side = "right"
    closed.split_special_tokens = True
    closed.init_kwargs |= {"padding_side": "right", "split_special_tokens": True}
    _set_frame(closed.backend_tokenizer, *_frame_ids(tokenizer))
    return closed


def encode_texts(tokenizer: PreTrainedTokenizerFast, texts: Iterable[str], closed: bool = True) -> list[list[int]]:
    """The start token and the tokens of each text and, if it is `closed`, the end token."""
    backend = copy.deepcopy(tokenizer.backend_tokenizer)  # Calls to `tokenizer` leave their padding set on its own.
    backend.no_padding()
    backend.no_truncation()
    backend.encode_special_tokens = True
    start, *end = _frame_ids(tokenizer)[: 1 + closed]
    shared = list(range(len(tokenizer)))  # One int object an id, not one a token, saves most of the memory.
    remaining, rows = iter(texts), []
    while batch := list(itertools.islice(remaining, _BATCH_SIZE)):
        for encoding in backend.encode_batch_fast(batch, add_special_tokens=False):
            rows.append([start, *map(shared.__getitem__, encoding.ids), *end])
    return rows


def encode_split(
    tokenizer: PreTrainedTokenizerFast, texts: Iterable[str], max_length: int, name: str = "training"
) -> tuple[list[list[int]], list[str]]:
    """One row of ids a text, with at most `max_length` after the start token, and lines that count what was lost.

    A text that is cut has no end token, since it does not end there.
    """
    rows, summary = encode_texts(tokenizer, texts), []
    long_rows = [row for row in rows if len(row) > 1 + max_length]
    for row in long_rows:
        del row[1 + max_length :]
    if long_rows:
        summary.append(f"Cut {len(long_rows):,} of {len(rows):,} {name} texts to max_length, {max_length:,} tokens.")
    unknown_id = tokenizer.unk_token_id
    if unknown_id not in _frame_ids(tokenizer) and (unknown := sum(row.count(unknown_id) for row in rows)):
        total = sum(map(len, rows)) - len(rows)
        summary.append(f"{unknown:,} of {total:,} {name} tokens are not in the vocabulary.")
    return rows, summary


def decode_texts(tokenizer: PreTrainedTokenizerFast, ids: list[list[int]]) -> list[str]:
    """The text after each row's start token, without special tokens or surrounding space."""
    return [text.strip() for text in tokenizer.backend_tokenizer.decode_batch([row[1:] for row in ids])]


def _frame_ids(tokenizer: PreTrainedTokenizerFast) -> list[int]:
    """The start token, and the end token unless sequences have a fixed length."""
    start, end = tokenizer.bos_token_id, tokenizer.eos_token_id
    return tokenizer("").input_ids[:1] if end is None else [end if start is None else start, end]


def _set_frame(backend: Tokenizer, start: int, *end: int) -> None:
    frame = [(backend.id_to_token(id), id) for id in (start, *end)]
    pieces = [frame[0][0], "$A", *(token for token, _ in frame[1:])]
    backend.post_processor = processors.TemplateProcessing(pieces, special_tokens=frame)


def _wrapped(backend: Tokenizer, start: Any = None, **special_tokens: Any) -> PreTrainedTokenizerFast:
    """Adds the start token and pads on the left, as `generate()` expects."""
    backend.add_special_tokens(list(filter(None, special_tokens.values())))
    _set_frame(backend, backend.get_vocab()[start or special_tokens["bos_token"]])
    return PreTrainedTokenizerFast(
        tokenizer_object=backend,
        padding_side="left",
        split_special_tokens=True,
        clean_up_tokenization_spaces=False,
        model_input_names=["input_ids", "attention_mask"],
        **special_tokens,
    )


def _train_backend(texts: list[str], kind: TokenizerKind, vocab_size: int | None) -> Tokenizer:
    ceiling = vocab_size or DEFAULT_VOCAB_SIZE
    if kind == "auto":
        sample = "".join(_sample(texts))
        if len(regex.findall(UNSPACED, sample)) * 3 > len(regex.findall(LETTER, sample)):
            return _whole_pieces(texts, _CHARACTER_PATTERN, _UNLIMITED)
        words = _words(texts, ceiling + 1)
        return words if words.get_vocab_size() <= ceiling else _byte_pairs(texts, ceiling)
    if kind == "word":
        return _words(texts, vocab_size or _UNLIMITED)
    if kind == "char":
        return _whole_pieces(texts, _CHARACTER_PATTERN, vocab_size or _UNLIMITED)
    return _byte_pairs(texts, ceiling) if kind == "bpe" else _chinese_words(texts, ceiling)


def _sample(texts: list[str]) -> Sequence[str]:
    return [text[:200] for text in texts[:: 1 + len(texts) // _SAMPLE_SIZE]]


def _backend(model: models.Model, pattern: str) -> Tokenizer:
    """Every pattern splits at angle brackets, so no model can find a special token in a text."""
    backend = Tokenizer(model)
    backend.pre_tokenizer = pre_tokenizers.Split(Regex(pattern), "isolated")
    backend.decoder = decoders.Fuse()
    return backend


def _whole_pieces(texts: Iterable[str], pattern: str, size: int) -> Tokenizer:
    backend = _backend(models.WordLevel(unk_token=UNK), pattern)
    trainer = trainers.WordLevelTrainer(vocab_size=size, special_tokens=list(SPECIAL_TOKENS), show_progress=False)
    backend.train_from_iterator(texts, trainer)
    return backend


def _words(texts: list[str], size: int) -> Tokenizer:
    counted = _whole_pieces((" " + text for text in texts if text), _WORD_PATTERN, size).get_vocab()
    tokens = list(dict.fromkeys([*SPECIAL_TOKENS, _START, *sorted(counted, key=counted.__getitem__)]))[:size]
    # The mark and a common first word make one token. Before any other, the mark is a token of its own.
    first = Counter(" " + word[0] for word in map(regex.compile(WORD).match, _sample(texts)) if word)
    room = min(_MAX_OPENINGS, size - len(tokens))
    openings = [_START + word for word, count in first.most_common(room) if count > 1 and word in counted]
    choices = "|".join(opening.replace(".", r"\.") for opening in openings) or _START
    model = models.WordLevel({token: id for id, token in enumerate(tokens + openings)}, unk_token=UNK)
    backend = _backend(model, rf"(?={_START})(?:{choices})(?!{JOINER}?{SPACED_LETTER})|{_WORD_PATTERN}")
    backend.normalizer = normalizers.Prepend(_START + " ")
    backend.decoder = decoders.Sequence([decoders.Fuse(), decoders.Replace(Regex(rf"\A{_START} |{_START}"), "")])
    return backend


def _byte_pairs(texts: list[str], size: int) -> Tokenizer:
    backend = _backend(models.BPE(unk_token=UNK), _RUN_PATTERN)
    trainer = trainers.BpeTrainer(
        vocab_size=size, min_frequency=2, special_tokens=list(SPECIAL_TOKENS), show_progress=False
    )
    backend.train_from_iterator(texts, trainer)
    return backend


def _chinese_words(texts: list[str], size: int) -> Tokenizer:
    """A unigram model of jieba's words cuts much as jieba does, and needs no jieba once it is saved."""
    try:
        import rjieba
    except ImportError:
        raise InputError("The jieba tokenizer needs the chinese extra: pip install rjieba") from None
    counts = Counter(word for text in texts for word in rjieba.cut(text))
    characters = sorted(set().union(*counts))
    words = [word for word, _ in counts.most_common() if 1 < len(word) <= _LONGEST_PIECE and word.isalnum()]
    words = words[: max(0, size - len(SPECIAL_TOKENS) - len(characters))]
    total = counts.total()
    scores = [
        (token, math.log((counts[token] + 0.5) / (total + 1))) for token in (*SPECIAL_TOKENS, *characters, *words)
    ]
    return _backend(models.Unigram(scores, unk_id=SPECIAL_TOKENS.index(UNK)), _RUN_PATTERN)
