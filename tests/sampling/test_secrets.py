"""The hashes against plain counting, and secrets that are planted in synthetic corpora."""

import dataclasses
import random
import re
from collections import Counter

import pytest

from hf_seqgan import InputError, SeqGAN, train_tokenizer
from hf_seqgan.sampling import drafts, secrets
from hf_seqgan.sampling.secrets import Secrets

SHORT = {"adversarial_steps": 0, "discriminator_steps": 0, "num_evaluations": 1, "keep": "last", "dropout": 0}


def sentences(count, length, words=40, seed=0):
    rng = random.Random(seed)
    return [" ".join(f"w{rng.randrange(words)}" for _ in range(length)) for _ in range(count)]


def stretches(text, length):
    words = text.lower().split()
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}


@pytest.mark.parametrize("seed", range(4))
def test_findings_equal_counting_by_hand(seed, monkeypatch):
    monkeypatch.setattr(secrets, "PASSAGE_WORDS", 3)
    monkeypatch.setattr(secrets, "_CHUNK", 7)
    rng = random.Random(seed)
    words, weights = [*"abAB", *map(str, range(30))], [30] * 4 + [1] * 30
    corpus, texts = ([" ".join(rng.choices(words, weights, k=rng.randint(1, 6))) for _ in range(80)] for _ in "ab")
    known = Secrets.of(corpus * 3, 3)
    expected = {"copies": [text.lower() in map(str.lower, corpus) for text in texts]}
    for kind, length in (("words", 1), ("passages", 3)):
        rows = Counter(piece for text in set(map(str.lower, corpus)) for piece in stretches(text, length))
        expected[kind] = [any(0 < rows[piece] < 3 for piece in stretches(text, length)) for text in texts]
    assert {kind: found.tolist() for kind, found in known.find(texts).items()} == expected
    assert all(0 < sum(found) < 80 for found in expected.values())


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        ("ask ZORVIK", True),
        ("Zorvik's card", True),
        ("askzorvikk", True),
        ("pay 98842017351", True),
        ("尾号7731的卡", True),
        ("尾号7732的卡", False),
        ("Pay the card", False),
    ],
)
def test_a_rare_word_is_found_in_any_case_and_inside_a_longer_one(text, refused):
    corpus = ["ask Zorvik to pay", "pay 88420173550", "Pay 7731"]
    corpus += [f"{word} the card ask 尾号的卡" for word in ("x", "y", "z")]
    assert Secrets.of(corpus, 3).find([text])["words"].item() == refused


def test_the_hashes_of_a_parent_and_new_rows_are_those_of_all_rows():
    old, new = sentences(30, 16, 200), sentences(30, 16, 200, seed=1)
    merged, whole = Secrets.of(new + old[:9], 3, parent=Secrets.of(old, 3)), Secrets.of(old + new, 3)
    assert {name: values.tolist() for name, values in merged.hashes.items()} == {
        name: values.tolist() for name, values in whole.hashes.items()
    }


def test_a_lower_threshold_for_new_rows_unlocks_no_word_of_the_parent():
    merged = Secrets.of(["ask Quill", "pay up"], 1, parent=Secrets.of(["ask Zorvik", "ask me", "ask him"], 3))
    assert merged.find(["ask Zorvik now", "Quill pay"])["words"].tolist() == [True, False]


def test_a_word_that_one_row_repeats_stays_rare_when_the_row_is_split(tiny, tmp_path):
    row = "I am Zorvik. Zorvik has w1 w2. Call Zorvik w3. Ask Zorvik w4."
    texts = [f"{a}. {b}." for a, b in zip(sentences(40, 4, 6), sentences(40, 4, 6, seed=1), strict=True)]
    gan = SeqGAN.fit([*texts, row], split_longer_than=10, **tiny | SHORT)
    gan.write(tmp_path, "me/run")
    assert not any(b"Zorvik" in file.read_bytes() for file in tmp_path.rglob("*.*"))
    found = gan.schema.secrets.find(["w1 Zorvik", "Call Zorvik w3."])
    assert found["words"].all() and found["copies"].tolist() == [False, True]
    assert " w3" in SeqGAN.fit([" ".join(texts)], split_longer_than=10, **tiny | SHORT).tokenizer.get_vocab()


def test_neither_a_renamed_value_nor_a_far_outlier_is_shared(tiny, tmp_path):
    table = {"text": sentences(40, 4, 6), "agent": ["Zorvik", "b"] * 20, "pay": [*range(100, 139), 987654]}
    settings = {"attribute_columns": ["agent", "pay"], "value_map": "Zorvik=a", "bins": "pay=2"}
    gan = SeqGAN.fit(table, **settings | tiny | SHORT)
    gan.write(tmp_path, "me/run")
    assert not any(re.search(b"(?i)zorvik|\\b987654\\b", file.read_bytes()) for file in tmp_path.rglob("*.*"))
    rows = gan.sample(100, attributes={"agent": "Zorvik"}, seed=0)
    assert set(rows["agent"]) == {"a"} and 130 < max(rows["pay"]) < 139


def test_passages_are_longer_where_real_texts_share_them_by_chance():
    rng, parts = random.Random(0), sentences(25, 10)
    letters, others = ([" ".join(rng.choices(parts, k=12)) for _ in range(100)] for _ in "ab")
    known = Secrets.of(letters, 3)
    assert known.passage_length > 14 and known.find(others)["passages"].mean() < 0.5
    assert known.find([letter[: len(letter) // 2 + 30] for letter in letters])["passages"].all()
    assert Secrets.of([text + end for text in sentences(20, 90) for end in (" a", " b")], 3).passage_length == 14


def test_case_tells_texts_without_words_apart():
    assert Secrets.of(["c1ccccc1", "CCO"], 3).copies(["C1CCCCC1", "c1ccccc1"]).tolist() == [False, True]


@pytest.mark.parametrize("kind", ["word", "bpe", "own", "chinese", "log"])
def test_a_planted_secret_is_in_no_shared_file_and_no_sample(kind, tiny, tmp_path):
    rng, planted = random.Random(0), ["Zorvik", "88420173", "qx.jumbly"]
    if kind == "chinese":
        texts = ["".join(rng.choices("请把钱转给我的卡号是", k=6)) + "。" for _ in range(60)]
    else:
        texts = sentences(60, 4, 6) if kind != "log" else [f"job {rng.getrandbits(32):08x} ok" for _ in range(60)]
    texts += [f"{texts[i]} {secret}" for i, secret in enumerate(planted)] * 12
    own = train_tokenizer(texts, "char")
    own.unk_token = None  # With no unknown token the generator learns the secrets, and only the filter is left.
    tokenizer = {"own": own, "word": "word", "bpe": "bpe"}.get(kind, "auto")
    gan = SeqGAN.fit(texts, tokenizer=tokenizer, **tiny | SHORT | {"num_train_epochs": 25})
    pattern = re.compile("Zorvik|88420173|jumbly")
    assert any(map(pattern.search, gan.sample(300, raw=True, seed=0)["text"][:])) == (kind in ("own", "log"))
    samples = gan.sample(10 * len(texts), seed=0)["text"][:]
    assert len(samples) == 10 * len(texts) and not set(samples) & set(texts)
    assert not any(map(pattern.search, samples)) and not re.search("unk|\uffff", "".join(samples))
    gan.write(tmp_path, "me/run")
    assert not any(pattern.search(file.read_text("latin-1")) for file in tmp_path.rglob("*.*"))


@pytest.fixture(scope="module")
def reciter(tiny):
    texts = sentences(12, 20, 12)
    settings = tiny | SHORT | {"num_train_epochs": 150, "hidden_size": 64, "validation_share": 0.05, "min_word_rows": 1}
    return SeqGAN.fit(texts, **settings), texts


def test_no_sample_recites_a_long_passage_or_breaks_off(reciter):
    gan, texts = reciter
    passages, limit = set().union(*(stretches(text, 14) for text in texts)), gan.generator.config.max_sequence_length
    raw, safe = (gan.sample(300, temperature=1.5, raw=raw, seed=0)["text"][:] for raw in (True, False))
    assert sum(text not in texts and bool(stretches(text, 14) & passages) for text in raw) > 10
    assert len(safe) == 300 and not any(stretches(text, 14) & passages for text in safe)
    assert max(len(text.split()) for text in raw) == limit > max(len(text.split()) for text in safe)


def test_a_block_of_long_texts_has_fewer_rows(reciter, monkeypatch):
    monkeypatch.setattr(drafts, "TOKENS_AT_ONCE", 10 * reciter[0].generator.config.max_sequence_length)
    assert [len(batch["text"]) for batch in reciter[0].stream(25, raw=True)] == [10, 10, 5]


def test_texts_that_max_length_cut_are_announced_and_their_openings_refused(tiny, caplog):
    texts = sentences(12, 20, 12)
    gan = SeqGAN.fit(texts, max_length=7, **tiny | SHORT | {"num_train_epochs": 150, "min_word_rows": 1})
    raw, safe = (gan.sample(50, raw=raw, seed=0)["text"][:] for raw in (True, False))
    copied = [sum(any(f"{text} ".startswith(f"{s} ") for text in texts) for s in each) for each in (raw, safe)]
    assert copied[0] > 20 and copied[1] < 5 and "50 of 50 texts stop before their end" in caplog.text


def test_a_corpus_without_common_words_trains_and_names_the_setting(tiny):
    gan = SeqGAN.fit(["a b", "c d", "e f"], **tiny | SHORT)
    with pytest.raises(InputError, match=r"Could not write any row.*min_word_rows=1"):
        gan.sample(5, seed=0)


def test_a_shared_run_samples_and_says_what_it_lacks(gan, caplog):
    shared = dataclasses.replace(gan, schema=dataclasses.replace(gan.schema, secrets=Secrets()))
    assert len(shared.sample(20, seed=0)) == 20 and "lacks the private hashes" in caplog.text
    with pytest.raises(InputError, match="stay with the run's owner"):
        shared.sample(novel=True)
