import random
import re
from collections import Counter

import pytest

from hf_seqgan import SeqGAN
from hf_seqgan.models.fast import head
from hf_seqgan.sampling.drafts import Drafter

WORDS = [a + b + c for a in "bdkmp" for b in "aio" for c in ("t", "ts", "n", "x")]


@pytest.fixture(scope="module", params=["word", "char", "pretrained"])
def writer(request, tiny, stock_models, reviews):
    """With a wanted phrase that few of its texts hold."""
    settings = tiny | {"adversarial_steps": 0, "discriminator_steps": 0, "num_evaluations": 1, "num_train_epochs": 5}
    if request.param == "pretrained":
        settings |= {"generator_model": stock_models / "causal", "learning_rate": 0.01}
        return SeqGAN.fit(reviews["review"], **settings), "soup was stale"
    rng = random.Random(0)
    texts = [" ".join(rng.choices(WORDS, k=rng.randint(2, 6))) + "." for _ in range(400)]
    return SeqGAN.fit(texts, tokenizer=request.param, **settings), "kix"


def test_a_rare_phrase_is_included_in_few_draws_and_texts_still_end(writer, monkeypatch):
    (gan, phrase), drawn, draw = writer, [], Drafter.draw
    monkeypatch.setattr(head, "CPU_LOGITS", 1)  # The bias must follow the states through many chunks.
    monkeypatch.setattr(Drafter, "draw", lambda self, ids, *more: drawn.append(len(ids)) or draw(self, ids, *more))
    holds = re.compile(rf"\b{phrase}\b").search
    texts = gan.sample(600, include=[phrase], novel=False, seed=0)["text"][:]
    assert len(texts) == 600 and all(map(holds, texts)) and sum(drawn) < 2.5 * 600
    assert sum(text[-1] in ".!" for text in texts) > 540
    assert sum(text.count(phrase) > 1 for text in texts) < 60 and len({text.find(phrase) for text in texts}) > 3
    assert sum(bool(holds(text)) for text in gan.sample(600, raw=True, seed=0)["text"][:]) < 120


def test_all_constraints_hold_together_after_a_prompt(gan):
    options = {"include": ["soup", "!"], "exclude": ["AWFUL", "was cold"], "min_length": 6, "max_length": 7}
    texts = gan.sample(100, prompt="Today the soup", novel=False, seed=0, **options)["review"][:]
    assert len(texts) == 100 and not any(re.search("awful|was cold", text) for text in texts)
    assert all("!" in text and len(re.findall(r"\w+|\S", text)) in (6, 7) for text in texts)
    assert sum(text.count("soup") == 1 for text in texts) > 90


def test_a_length_keeps_the_odds_of_the_texts_that_have_it(gan):
    plain = [text for text in gan.sample(4000, raw=True, seed=0)["review"][:] if len(re.findall(r"\w+|\S", text)) <= 6]
    short = gan.sample(1000, max_length=6, raw=True, seed=1)["review"][:]
    for word in ("Today", "Well", "!"):
        shares = [sum(word in text for text in texts) / len(texts) for texts in (plain, short)]
        assert shares[0] == pytest.approx(shares[1], abs=0.06)


def test_stated_attributes_stay_and_open_ones_follow_the_constraints(gan):
    rows = gan.sample(200, balance="Stars", exclude=["was awful", "the pizza"], novel=False, seed=0)
    assert Counter(rows["Stars"][:]) == {"1": 100, "5": 100} and rows["dish"][:].count("pizza") < 20


def test_without_words_lengths_and_phrases_count_characters(tiny):
    rng = random.Random(0)
    texts = ["".join(rng.choices("CcNO()", k=rng.randint(5, 14))) for _ in range(200)]
    gan = SeqGAN.fit(texts, **tiny | {"adversarial_steps": 0, "num_train_epochs": 2})
    samples = gan.sample(200, include="cN(", exclude="C", min_length=8, max_length=10, seed=0)["text"][:]
    assert len(samples) == 200 and all("cN(" in text and "C" not in text and 8 <= len(text) <= 10 for text in samples)
