"""The four answers, on rows whose faults are known."""

import random

import pytest
import torch

from hf_seqgan import SeqGAN, load_corpus
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.report import checks
from hf_seqgan.report.answers import grade_value, headline
from hf_seqgan.report.assessment import Assessment
from hf_seqgan.report.card import text_card

VALUES = {"a": 45, "b": 45, "`rare` <b>": 8}


def rows(count, seed):
    """The first word gives the label away, and the others count upward."""
    rng = random.Random(seed)
    labels = rng.choices(list(VALUES), list(VALUES.values()), k=count)
    numbers = [sorted(rng.sample(range(20), 5)) for _ in labels]
    texts = [
        f"kind{len(label)}{label[0] * label.isalpha()} w" + " w".join(map(str, each))
        for label, each in zip(labels, numbers, strict=True)
    ]
    return Rows(texts, {"kind": labels})


@pytest.fixture(scope="module")
def assess(tiny):
    table = {"text": (corpus := rows(600, 0)).texts, **corpus.labels}
    reading = {"attribute_columns": ["kind"], "validation_share": 0.2}
    gan = SeqGAN.fit(table, **tiny | reading | {"adversarial_steps": 0, "discriminator_steps": 0})
    splits = [Rows(split["text"][:], {"kind": split["kind"][:]}) for split in load_corpus(table, **reading).values()]
    return (
        gan,
        lambda: Assessment(gan.generator, gan.generator, gan.tokenizer, gan.schema, *splits, None, 200, 0, 3).figures,
    )


def test_a_rare_value_that_fails_is_named_though_the_mean_is_high(assess):
    gan, figures = assess
    assert [answer["grade"] for answer in figures()["answers"][:2]] == ["yes", "yes"]
    with torch.no_grad():  # The rare value sorts first. It now asks for the texts of the next.
        vectors = gan.generator.attribute_encoder.embedding.weight
        vectors[0] = vectors[1]
    broken = figures()
    faithful, (rare, *others) = broken["answers"][1], broken["checks"]["values"]
    assert broken["checks"]["faithful"]["samples"] > 0.85 and faithful["grade"] == "partly"
    assert faithful["failing"] == [["kind", "`rare` <b>"]] and "faithful" in headline(broken["answers"])
    assert rare["samples"] < 0.1 and rare["num_samples"] >= 40 and all(each["samples"] > 0.9 for each in others)
    assert "``'kind=`rare` <b>'``" in text_card({"evaluation": broken}, {}, "text").text


def test_real_rows_pass_for_real_and_shuffled_words_do_not():
    heldout, real, rng = rows(150, 1), rows(450, 2), random.Random(0)
    shuffled = Rows([" ".join(rng.sample(text.split(), 6)) for text in real.texts], {})
    assert checks.realism(real, heldout, False, 0)["auc"] == pytest.approx(0.5, abs=0.08)
    assert checks.realism(shuffled, heldout, False, 0)["auc"] > 0.95
    assert not checks.realism(real, rows(30, 1), False, 0)


def test_samples_with_wrong_labels_teach_nothing():
    real, heldout = rows(300, 1), rows(200, 2)
    swapped = Rows(real.texts, {"kind": [{"a": "b", "b": "a"}.get(value, value) for value in real.labels["kind"]]})
    found, labels = checks.usefulness(swapped, real, heldout, ["kind"], False), heldout.labels["kind"]
    assert found["real"] == 1 and found["samples"] == pytest.approx(labels.count("`rare` <b>") / 200)
    assert found["chance"] == max(map(labels.count, VALUES)) / 200


@pytest.mark.parametrize(
    ("samples", "real", "count", "grade"),
    [(0.49, 0.97, 40, "no"), (0.7, 0.9, 10, "yes"), (0.9, 0.97, 5000, "yes"), (0.1, 0.1, 40, "unknown")],
)
def test_a_value_fails_only_by_a_clear_and_large_gap(samples, real, count, grade):
    counts = dict.fromkeys(("requested", "num_samples", "num_real"), count)
    assert grade_value(counts | {"samples": samples, "real": real}) == grade
    assert grade_value(counts | {"num_samples": 0}) == "no"
