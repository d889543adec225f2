import copy
import json
import random

import pytest
import torch
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

from hf_seqgan import SeqGAN, load_corpus
from hf_seqgan.evaluation.rows import Rows
from hf_seqgan.report.assessment import Assessment


def sentences(count, seed=0, words=12, length=7):
    rng = random.Random(seed)
    return [" ".join(f"w{rng.randrange(words)}" for _ in range(length)) for _ in range(count)]


@pytest.fixture(scope="module")
def trained(tiny):
    """A generator that has learned 24 random sentences by heart, and one that has learned only their words."""
    rows = {"text": sentences(48)}
    settings = tiny | {"validation_share": 0.5, "adversarial_steps": 0, "discriminator_steps": 0, "keep": "last"}
    settings |= {"dropout": 0, "hidden_size": 64, "num_evaluations": 1, "per_device_train_batch_size": 24}
    reciter, healthy = (SeqGAN.fit(rows, **settings | {"num_train_epochs": epochs}) for epochs in (120, 8))
    collapsed = copy.deepcopy(healthy.generator)
    with torch.no_grad():
        collapsed.head.bias[healthy.tokenizer.convert_tokens_to_ids(" w1")] += 100
    cooled = copy.deepcopy(healthy.generator)
    for parameter in (*cooled.projection.parameters(), cooled.head.bias):
        parameter.data /= 0.75
    models = {"cooled": cooled, "healthy": healthy.generator, "copying": reciter.generator, "collapsed": collapsed}
    splits = load_corpus(rows, validation_share=0.5)

    def assess(mle, seqgan, max_samples=200, seed=0):
        train, validation = (Rows(rows["text"][:], {}) for rows in splits.values())
        parts = models[seqgan], models[mle], healthy.tokenizer, healthy.schema
        return Assessment(*parts, train, validation, None, max_samples, seed, 3)

    return assess


@pytest.mark.parametrize(("fault", "words"), [("collapsed", "has collapsed"), ("copying", "copies its training text")])
def test_a_broken_generator_is_called_out_whichever_it_is(trained, fault, words):
    for mle, seqgan, subject in (
        ("healthy", fault, "SeqGAN"),
        (fault, "healthy", "The MLE model"),
        (fault, fault, "The generator"),
    ):
        verdict = trained(mle, seqgan).figures["verdict"]
        assert [warning.partition(":")[0] for warning in verdict["warnings"]] == [f"{subject} {words}"]
        assert (verdict["outcome"] == fault) == (subject == "SeqGAN")


@pytest.mark.parametrize("seed", range(3))
def test_a_merely_cooled_generator_earns_no_credit(trained, seed):
    assert trained("healthy", "cooled", seed=seed).figures["verdict"]["outcome"] == "tied"


def test_a_healthy_mle_model_gets_one_curve_and_no_warning(trained):
    figures = trained("healthy", "healthy").figures
    assert figures["verdict"]["outcome"] == "skipped" and not figures["verdict"]["warnings"]
    assert list(figures["curves"]) == ["mle"] and list(figures["scores"]) == ["real", "mle"]
    assert "w1" not in json.dumps(figures)


def test_copies_are_counted_before_and_after_the_filters(trained):
    assessment = trained("copying", "copying")
    safe, texts = assessment.figures["checks"]["safe"], [draft.text for draft in assessment.drafts["mle"]]
    assert safe["raw"]["copies"] == sum(text in assessment.train.texts for text in texts) / len(texts) > 0.5
    assert safe["filtered"]["copies"] == safe["real"]["copies"] == 0


def test_the_table_equals_nltk_on_pools_of_one_size(trained):
    assessment = trained("healthy", "healthy", max_samples=24)
    references = [text.split() for text in assessment.heldout.texts]

    def bleu(sample, others):
        return sentence_bleu(others, sample, smoothing_function=SmoothingFunction().method1)

    for source, texts in (
        ("mle", [draft.text for draft in assessment.drafts["mle"]]),
        ("real", assessment.train.texts),
    ):
        words, scores = [text.split() for text in texts], assessment.figures["scores"][source]
        others = [[words[j] for j in range(len(words)) if j != i and j // 24 == i // 24] for i in range(len(words))]
        assert scores["bleu_4"] == pytest.approx(sum(bleu(sample, references) for sample in words) / len(words))
        assert scores["self_bleu_4"] == pytest.approx(sum(map(bleu, words, others)) / len(words))


def test_the_judge_knows_nothing_of_labels_that_the_generator_learned_by_heart(tiny):
    rng = random.Random(0)
    rows = {"text": sentences(400, words=60), "label": rng.choices("abc", k=400)}
    settings = {"validation_share": 0.8, "num_train_epochs": 100, "hidden_size": 64, "keep": "last", "dropout": 0}
    settings |= {"adversarial_steps": 0, "discriminator_steps": 0, "num_eval_samples": 200}
    figures = SeqGAN.fit(rows, attribute_columns=["label"], **tiny | settings).info["evaluation"]
    assert [answer["grade"] for answer in figures["answers"][:2]] == ["unknown", "unknown"]
    scores = figures["scores"]["mle"]
    assert scores["copy_rate"] > 0.5 and scores["label_accuracy"] == pytest.approx(1 / 3, abs=0.15)
