"""The choice of tokens, and the words that stay out of them."""

import random

import pytest

from hf_seqgan import SeqGAN, load_corpus, train_tokenizer
from hf_seqgan.data.survey import survey
from hf_seqgan.data.tokenization import decode_texts, encode_split, encode_texts, hide_words
from hf_seqgan.errors import InputError

rng = random.Random(0)


def run_of(letters, size):
    return "".join(rng.choices(letters, k=size))


@pytest.mark.parametrize(
    ("make", "kind"),
    [
        (lambda: run_of("aeiolnrst", 7), "char"),
        (lambda: f"{run_of('aeiolnrst', 6)} {run_of('aeiolnrst', 8)}", "char"),
        (lambda: run_of(["C", "c1ccccc1", "(=O)", "N", "[nH]"], 9), "char"),
        (lambda: f"10:{run_of('012345', 2)}:{run_of('012345', 2)} INFO job {run_of('0123abc', 8)} done", "char"),
        (lambda: " ".join(str(rng.randrange(900)) for _ in range(8)), "id"),
        (lambda: run_of("我你今天跑步游泳", 9), "char"),
        (lambda: run_of(["the ", "soup ", "was ", "cold "], 9) + run_of("abc123", 4), "word"),
    ],
)
def test_the_tokens_fit_the_texts(make, kind):
    texts = [make() for _ in range(300)]
    tokenizer = train_tokenizer(texts)
    assert survey(texts, 3).kind == kind and decode_texts(tokenizer, encode_texts(tokenizer, texts)) == texts


@pytest.mark.parametrize("kind", ["auto", "word", "char", "bpe", "jieba"])
@pytest.mark.parametrize("form", ["call {} about {} now", "请在今天联系{}关于{}的事情"])
def test_a_rare_word_is_in_no_token_and_no_training_row_however_often_its_text_repeats(kind, form):
    texts = [form.format(name, topic) for name in ("Ann", "Bob", "Cy") for topic in ("tax", "rent", "pay")]
    texts += [form.format("Zorblax", "48215532")] * 5 + [
        form.format("Zorblax", "tax").upper(),
        form.format("Zorblax", "pay"),
    ]
    tokenizer, rare = train_tokenizer(texts, kind, min_word_rows=3), survey(texts, 3).rare_words
    assert {"Zorblax", "48215532"} <= rare and not {"Ann", "tax"} & rare
    assert not any(part in token for token in tokenizer.get_vocab() for part in ("Zor", "482"))
    *_, learned = encode_texts(tokenizer, hide_words(tokenizer, texts, rare))
    assert learned.count(tokenizer.unk_token_id) == 1
    assert decode_texts(tokenizer, [learned])[0].split() == form.format("", "pay").split()


def test_case_counts_only_where_texts_have_no_words(tmp_path):
    for train, other, kept in (("C1CCCCC1", "c1ccccc1", 2), ("It is good.", "it is good .", 1)):
        (file := tmp_path / "validation.txt").write_text(f"{other}\nNNN")
        assert len(load_corpus([train, train + "O"], validation_file=file)["validation"]) == kept


@pytest.mark.parametrize(("separator", "symbols"), [("", "ACGT"), (" ", ["7", "12", "305"])])
def test_sequences_of_one_length_give_samples_of_that_length(separator, symbols, tiny):
    texts = [separator.join(rng.choices(symbols, k=30)) for _ in range(40)]
    gan = SeqGAN.fit(texts, **tiny | {"num_train_epochs": 1})
    samples = gan.sample(200, temperature=2, seed=0)["text"][:]
    assert {len(text.split() if separator else text) for text in samples} == {30}
    assert gan.generator.generate(num_return_sequences=5).shape == (5, 31)


def test_a_text_past_the_limit_is_refused_unless_cutting_is_asked_for():
    tokenizer, texts = train_tokenizer(["ab"], "char"), ["ab" * 6000]
    with pytest.raises(InputError, match=r"12,001 tokens.*split_longer_than"):
        encode_split(tokenizer, texts, None)
    assert len(encode_split(tokenizer, texts, 50)[0][0]) == 51
