import random

import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast, pipeline

from hf_seqgan.data.tokenization import decode_texts, encode_split, encode_texts, with_end_token
from hf_seqgan.data.tokenizer_training import train_tokenizer
from hf_seqgan.errors import InputError

TEXTS = [
    "a man rides a horse .",
    "a dog isn't well-fed, at 3.5 kg.",
    "asparagus  and\ta\nplate",
    "该生上课认真，成绩100分。",
    "यह अच्छा है। 👩‍🎨",
    "<pad> and </s> and <unk> <s> ▁stay",
]


@pytest.fixture(params=["auto", "word", "char", "bpe", "jieba"])
def kind(request):
    if request.param == "jieba":
        pytest.importorskip("rjieba")
    return request.param


def reloaded(tokenizer, folder):
    tokenizer.save_pretrained(folder)
    return AutoTokenizer.from_pretrained(folder)


def test_any_training_text_comes_back_exactly(kind, tmp_path):
    rng = random.Random(0)
    pieces = [*"ab1 .,:'-\n字é́<>▁(\\|", "<pad>", "</s>", "👍🏽", "a "]
    texts = TEXTS + ["".join(rng.choices(pieces, k=rng.randrange(9))) for _ in range(500)]
    trained = train_tokenizer(texts, kind)
    for tokenizer in (trained, reloaded(trained, tmp_path)):
        rows = tokenizer(texts).input_ids
        assert tokenizer.batch_decode(rows, skip_special_tokens=True) == texts
        assert all(row[0] == tokenizer.bos_token_id and not {*row[1:]} & {*tokenizer.all_special_ids} for row in rows)
        assert encode_texts(tokenizer, texts) == [[*row, tokenizer.eos_token_id] for row in rows]
        assert decode_texts(tokenizer, rows) == [text.strip() for text in texts]


def test_prompts_are_padded_on_the_left_and_the_copy_adds_the_end(tmp_path):
    tokenizer = train_tokenizer(TEXTS)
    closed = reloaded(with_end_token(tokenizer), tmp_path)
    assert tokenizer(["a", "a man"], padding=True).attention_mask == [[0, 1, 1], [1, 1, 1]]
    assert closed(TEXTS).input_ids == encode_texts(tokenizer, TEXTS)
    assert tokenizer("a").input_ids == closed("a").input_ids[:-1]


def test_any_known_word_can_start_a_prompt():
    tokenizer = train_tokenizer(TEXTS)
    assert decode_texts(tokenizer, encode_texts(tokenizer, ["horse and man"])) == ["horse and man"]


def test_a_first_word_sampled_in_the_middle_is_not_glued_on():
    tokenizer = train_tokenizer(TEXTS)
    assert decode_texts(tokenizer, [tokenizer("a man").input_ids + tokenizer("a dog").input_ids]) == ["a man a dog"]


def test_the_pipeline_keeps_the_space_after_a_prompt():
    tokenizer = train_tokenizer(TEXTS)
    torch.manual_seed(0)
    model = GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), n_embd=4, n_layer=1, n_head=1, n_positions=16))
    favour_horse = [[tokenizer("a horse").input_ids[-1:], 100.0]]
    generate = pipeline("text-generation", model, tokenizer=tokenizer)
    assert generate("a man", max_new_tokens=1, sequence_bias=favour_horse)[0]["generated_text"] == "a man horse"


def test_auto_suits_the_corpus():
    assert train_tokenizer(["a man rides .", "a dog"]).tokenize("a man rides .")[1:] == [" man", " rides", " ."]
    assert train_tokenizer(["上课认真，成绩100分"]).tokenize("认真100") == list("认真100")
    rng = random.Random(0)
    texts = [" ".join("".join(rng.choices("abcdef", k=5)) for _ in range(5)) for _ in range(200)]
    tokenizer = train_tokenizer(texts, vocab_size=100)
    assert len(tokenizer) == 100
    assert decode_texts(tokenizer, encode_texts(tokenizer, texts)) == texts


@pytest.mark.parametrize("size", range(14, 22))
def test_auto_loses_nothing_at_the_edge_of_the_vocabulary(size):
    texts = ["a b c d ab", "a ba cd dc", "b ac", "b ca"]
    tokenizer = train_tokenizer(texts, vocab_size=size)
    assert len(tokenizer) <= size
    assert decode_texts(tokenizer, encode_texts(tokenizer, texts)) == texts


def test_jieba_gives_chinese_words():
    pytest.importorskip("rjieba")
    tokenizer = train_tokenizer(["我们喜欢体育。", "老师喜欢学生。"], "jieba")
    assert tokenizer.tokenize("学生喜欢体育。") == ["学生", "喜欢", "体育", "。"]


def test_cuts_and_unknown_tokens_are_counted():
    tokenizer = train_tokenizer(["abc"], "char")
    rows, summary = encode_split(tokenizer, ["ab", "abc", "z"], 3, "test")
    assert list(map(tokenizer.decode, rows)) == ["<s>ab</s>", "<s>abc", "<s><unk></s>"]
    assert summary == [
        "Cut 1 of 3 test texts to max_length, 3 tokens.",
        "1 of 8 test tokens are not in the vocabulary.",
    ]


def test_a_tokenizer_whose_start_is_its_end(tmp_path):
    backend = ByteLevelBPETokenizer()
    backend.train_from_iterator(TEXTS, show_progress=False, special_tokens=["<|e|>"])
    special = dict.fromkeys(["bos_token", "eos_token", "unk_token"], "<|e|>")
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend._tokenizer, **special)
    texts = [*TEXTS, "a <|e|> b"]
    rows, summary = encode_split(tokenizer, texts, 200)
    assert all(row[0] == row[-1] == 0 and 0 not in row[1:-1] for row in rows)
    assert (decode_texts(tokenizer, rows), summary) == (texts, [])
    assert reloaded(with_end_token(tokenizer), tmp_path)(texts).input_ids == rows


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(([],), "list of strings"), ((TEXTS, "words"), "tokenizer should be"), ((TEXTS, "auto", 10), "at least")],
)
def test_unusable_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        train_tokenizer(*arguments)


def test_coco_words_are_its_whitespace_tokens(real_data):
    texts = (real_data / "coco/train.txt").read_text(encoding="utf-8").splitlines()
    rows = encode_texts(train_tokenizer(texts), texts)
    assert sum(len(row) - 2 == len(text.split()) for row, text in zip(rows, texts, strict=True)) > 0.97 * len(texts)
