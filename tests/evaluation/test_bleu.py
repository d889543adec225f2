import random

import pytest
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.bleu import BleuPool, bleu, self_bleu


def nltk_bleu(sample, references, order):
    return sentence_bleu(references, sample, [1 / order] * order, SmoothingFunction().method1)


def random_sentences(rng, alphabet):
    longest = rng.choice([0, 2, 6, 14])
    return [rng.choices(alphabet, k=rng.randint(0, longest)) for _ in range(rng.randint(2, 8))]


@pytest.mark.parametrize("seed", range(60))
def test_each_sentence_equals_nltk(seed):
    rng = random.Random(seed)
    samples = random_sentences(rng, "abcd"[: rng.randint(1, 4)])
    references = random_sentences(rng, "ebac"[: rng.randint(1, 4)])
    scores, self_scores = BleuPool(references, 6).score(samples), BleuPool(samples, 6).score_members()
    assert list(scores) == list(self_scores) == [2, 3, 4, 5, 6]
    for order in scores:
        assert scores[order] == pytest.approx([nltk_bleu(sample, references, order) for sample in samples])
        assert self_scores[order] == pytest.approx(
            [nltk_bleu(sample, samples[:row] + samples[row + 1 :], order) for row, sample in enumerate(samples)]
        )


def test_empty_samples_count_as_zero():
    assert bleu([[1, 2, 3], []], [[1, 2, 3]], max_order=3) == {2: 0.5, 3: 0.5}


def test_a_lone_sample_resembles_no_other():
    assert self_bleu([["a", "b"]], max_order=2) == {2: 0.0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([], [["a"]]), "at least one"),
        (([["a"]], []), "at least one"),
        ((["a b"], [["a"]]), "not strings"),
        (([["a"]], [["a"]], 1), "max_order"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        bleu(*arguments)


@pytest.mark.parametrize(
    ("name", "quality", "sameness"),
    [
        ("published_mle_samples", [0.7300, 0.4960, 0.3048, 0.1891], [0.9160, 0.7696, 0.5831, 0.4092]),
        ("published_seqgan_samples", [0.7448, 0.4971, 0.2943, 0.1800], [0.9510, 0.8411, 0.6705, 0.4902]),
        ("published_leakgan_samples", [0.7446, 0.5267, 0.3544, 0.2296], [0.9663, 0.9134, 0.8487, 0.7805]),
        ("train", [0.7400, 0.5196, 0.3368, 0.2179], [0.8922, 0.7470, 0.5734, 0.4158]),
    ],
)
def test_coco_figures(real_data, name, quality, sameness):
    samples, references = (
        [line.split() for line in (real_data / "coco" / f"{stem}.txt").read_text("utf-8").splitlines()]
        for stem in (name, "test")
    )
    assert list(bleu(samples, references).values()) == pytest.approx(quality, abs=6e-5)
    assert list(self_bleu(samples).values()) == pytest.approx(sameness, abs=6e-5)
