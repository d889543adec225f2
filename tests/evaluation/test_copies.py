import random

import pytest
from nltk import edit_distance

from hf_seqgan.evaluation import copies
from hf_seqgan.evaluation.copies import MIN_WORDS, CopyFinder


@pytest.mark.parametrize("seed", range(10))
def test_equals_edit_distance_to_every_training_text(seed, monkeypatch):
    monkeypatch.setattr(copies, "_CHUNK", 7)
    rng = random.Random(seed)
    training, samples = ([rng.choices("ab", k=rng.randint(1, 9)) for _ in range(size)] for size in (12, 60))
    exact, near = CopyFinder([" ".join(text) for text in training]).find([" ".join(text) for text in samples])
    assert exact.tolist() == [sample in training for sample in samples]
    assert near.tolist() == [
        any(edit_distance(sample, text) <= (min(len(sample), len(text)) >= MIN_WORDS) for text in training)
        for sample in samples
    ]


@pytest.mark.parametrize(
    ("text", "exact", "near"),
    [
        ("A dog sleeps on the  sofa .", True, True),
        ("a DOG sleeps on the sofa.", True, True),
        ("a dog sleeps, on the SOFA", False, True),
        ("A cat sleeps on the sofa.", False, True),
        ("A cat sleeps on the bed.", False, False),
        ("这家酒馆非常好吃", False, True),
        ("👍", True, True),
        ("👎", False, False),
        ("", False, False),
    ],
)
def test_examples(text, exact, near):
    finder = CopyFinder(["A dog sleeps on the sofa.", "这家餐馆非常好吃。", "👍", ""])
    assert [found.item() for found in finder.find([text])] == [exact, near]
