"""Quick conversion between texts and ids, and the frame of special tokens that every tokenizer here has."""

import copy
import itertools
import json
from collections.abc import Iterable
from typing import Any

from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import PreTrainedConfig, PreTrainedTokenizerFast

from hf_seqgan.data.words import replace_words
from hf_seqgan.errors import InputError

PAD, BOS, EOS, UNK = "<pad>", "<s>", "</s>", "<unk>"
MAX_TOKENS = 10_000
"""In one training text."""

_BATCH_SIZE = 5_000
_HIDDEN = "\uffff"  # No text holds this non-character, so no trained tokenizer knows it.


def adopt_tokenizer(given: PreTrainedTokenizerFast) -> PreTrainedTokenizerFast:
    """A user's tokenizer, copied and made to behave like one from `train_tokenizer`."""
    if not hasattr(given, "backend_tokenizer"):
        raise InputError(f"tokenizer should be a kind, a Hub name or a fast tokenizer, not {given!r:.60}.")
    start, end = given.bos_token or given.cls_token or BOS, given.eos_token or given.sep_token or EOS
    backend = copy.deepcopy(given.backend_tokenizer)
    backend.no_padding()
    backend.no_truncation()
    return framed(backend, bos_token=start, eos_token=end, pad_token=given.pad_token or PAD, unk_token=given.unk_token)


def extend_tokenizer(tokenizer: PreTrainedTokenizerFast, texts: list[str]) -> PreTrainedTokenizerFast:
    """A copy that also knows the words, or else the characters, of `texts`. Old tokens keep their ids."""
    extended, backend, unknown = copy.deepcopy(tokenizer), tokenizer.backend_tokenizer, tokenizer.unk_token_id
    texts = [text for text, ids in zip(texts, encode_texts(tokenizer, texts), strict=True) if unknown in ids[1:-1]]
    if not texts or backend.get_vocab_size(with_added_tokens=False) < len(tokenizer):
        return extended
    normalized = map(backend.normalizer.normalize_str, texts) if backend.normalizer else texts
    pieces = [piece for text in normalized for piece, _ in backend.pre_tokenizer.pre_tokenize_str(text)]
    state = json.loads(backend.to_str())
    model = state["model"]
    new = sorted(set(pieces if model["type"] == "WordLevel" else "".join(pieces)) - backend.get_vocab().keys())
    if model["type"] == "Unigram":
        model["vocab"] += [[token, min(score for _, score in model["vocab"])] for token in new]
    else:
        model["vocab"] |= {token: len(tokenizer) + number for number, token in enumerate(new)}
    extended.backend_tokenizer.model = Tokenizer.from_str(json.dumps(state)).model
    return extended


def id_tokenizer(config: PreTrainedConfig) -> PreTrainedTokenizerFast:
    """For models that come without one: a text is its token ids with spaces between them."""
    roles = {"bos_token": BOS, "pad_token": PAD, "eos_token": EOS} if config.eos_token_id is not None else {}
    ids = {role: id for role in roles if (id := getattr(config, f"{role}_id")) is not None}
    names = {id: str(id) for id in range(config.vocab_size)} | {id: roles[role] for role, id in ids.items()}
    backend = Tokenizer(models.WordLevel({name: id for id, name in names.items()}))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    return framed(backend, names[config.bos_token_id], **{role: names[id] for role, id in ids.items()})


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
    tokenizer: PreTrainedTokenizerFast, texts: Iterable[str], max_length: int | None, name: str = "training"
) -> tuple[list[list[int]], list[str]]:
    """One row of ids a text, with at most `max_length` after the start token, and lines that count what was lost.

    A text that is cut has no end token, since it does not end there.
    """
    rows, summary = encode_texts(tokenizer, texts), []
    limit = max_length or MAX_TOKENS
    long_rows = [row for row in rows if len(row) > 1 + limit]
    if long_rows and not max_length:
        raise InputError(
            f"A {name} text has {max(map(len, long_rows)) - 1:,} tokens, and the limit is {limit:,}. "
            "Set split_longer_than to cut long texts into sentences, or max_length to keep only their openings."
        )
    for row in long_rows:
        del row[1 + limit :]
    if long_rows:
        summary.append(f"Cut {len(long_rows):,} of {len(rows):,} {name} texts to max_length, {max_length:,} tokens.")
    unknown_id = tokenizer.unk_token_id
    if unknown_id not in _frame_ids(tokenizer) and (unknown := sum(row.count(unknown_id) for row in rows)):
        total = sum(map(len, rows)) - len(rows)
        summary.append(f"{unknown:,} of {total:,} {name} tokens are not in the vocabulary.")
    return rows, summary


def hide_words(tokenizer: PreTrainedTokenizerFast, texts: list[str], words: set[str]) -> list[str]:
    """Make each of `words` the unknown token, which a generator reads but never learns to write, if there is one."""
    has_unknown = tokenizer.unk_token_id in encode_texts(tokenizer, [_HIDDEN], closed=False)[0][1:]
    return replace_words(texts, words, _HIDDEN) if has_unknown else texts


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


def framed(backend: Tokenizer, start: Any = None, **special_tokens: Any) -> PreTrainedTokenizerFast:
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
