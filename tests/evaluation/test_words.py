import random

import pytest

from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.words import remove_padding, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It's a well-kept pub, isn't it?", "It's a well-kept pub , isn't it ?"),
        ("She said 'no' (twice).", "She said ' no ' ( twice ) ."),
        ("Rated 4.5, costs £1,200.", "Rated 4.5 , costs £ 1,200 ."),
        ("good--but slow", "good - - but slow"),
        ("a man 's dog , '' rex '' .", "a man 's dog , '' rex '' ."),
        ("人均50元，有WiFi。", "人 均 50 元 ， 有 WiFi 。"),
        ("你好 世界", "你 好 世 界"),
        ("नमस्ते दुनिया।", "नमस्ते दुनिया ।"),
        ("nice👍🏽!", "nice 👍🏽 !"),
        (" \t", ""),
    ],
)
def test_auto(text, words):
    assert split_words([text]) == [words.split()]


def test_other_rules():
    assert split_words(["Hi, 你好"], "whitespace") == [["Hi,", "你好"]]
    assert split_words(["Hi, 你好"], "char") == [list("Hi,你好")]
    with pytest.raises(InputError, match="auto, whitespace, char"):
        split_words([], "words")


@pytest.mark.parametrize("tokenize", ["auto", "whitespace", "char"])
def test_only_spaces_are_lost(tokenize):
    rng = random.Random(0)
    texts = ["".join(rng.choices("ab1 \n'-.,你é\u0301👍", k=rng.randrange(12))) for _ in range(500)]
    assert ["".join(words) for words in split_words(texts, tokenize)] == ["".join(text.split()) for text in texts]


def test_auto_leaves_tokenised_captions_alone(real_data):
    lines = [line for path in (real_data / "coco").glob("*.txt") for line in path.read_text("utf-8").splitlines()]
    assert lines
    assert split_words(lines) == [line.split() for line in lines]


@pytest.mark.parametrize(
    ("text", "pad_token", "words"),
    [
        ("a dog<pad><pad> <pad>", "<pad>", "a dog"),
        ("[PAD] 你好[PAD]", "[PAD]", "你 好"),
        ("10 0 205 0", "0", "10 205"),
        ("a <pad>", "", "a <pad>"),
    ],
)
def test_padding_is_removed_and_words_are_kept(text, pad_token, words):
    assert split_words(remove_padding([text], pad_token)) == split_words([words])
