import random

import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.features import Features
from hf_seqgan.evaluation.labels import Judge

TEXTS = ["a great pizza", "an awful pizza", "a great film", "an awful film"]
LABELS = {"mood": ["good", "bad", "good", "bad"], "topic": ["food", "food", "film", "film"]}

each_classifier = pytest.mark.parametrize("classifier", ["svm", "naive_bayes"])


@each_classifier
def test_each_column_is_judged_alone(classifier):
    judge = Judge(TEXTS, LABELS, classifier)
    texts = ["Great film!", "the pizza was awful"]
    assert judge.predict(texts) == {"mood": ["good", "bad"], "topic": ["film", "food"]}
    assert judge.accuracy(texts, {"mood": ["good", "unseen"], "topic": ["film", "food"]}) == {"mood": 0.5, "topic": 1}


@pytest.mark.parametrize(
    ("texts", "unseen"),
    [
        (["这家餐馆很好", "这家酒店很好"], ["推荐一个餐馆吧", "酒店在哪里"]),
        (["rated 1 of 5", "rated 3 of 5"], ["just 1", "just 3"]),
        (["food 👍", "food 👎"], ["👍", "👎"]),
    ],
)
def test_single_characters_that_carry_meaning(texts, unseen):
    assert Judge(texts, {"kind": ["x", "y"]}).predict(unseen) == {"kind": ["x", "y"]}


@each_classifier
def test_nothing_to_learn_gives_the_commonest_value(classifier):
    assert Judge(["only row"], {"kind": ["x"]}, classifier).predict(["other", ""]) == {"kind": ["x", "x"]}
    assert Judge(["", "?", "!"], {"kind": ["x", "y", "y"]}, classifier, by_character=False).predict(["other"]) == {
        "kind": ["y"]
    }


def test_a_subsample_keeps_labels_with_their_texts():
    texts = [text for text in TEXTS for _ in range(1500)]
    labels = {name: [value for value in values for _ in range(1500)] for name, values in LABELS.items()}
    judge = Judge(texts, labels, max_rows=40)
    assert judge.num_rows == 40
    assert judge.accuracy(texts, labels) == {"mood": 1, "topic": 1}


def test_features_equal_scikit_learns_up_to_the_order_of_columns():
    rng = random.Random(0)
    pool, others = ([rng.choices(words, k=rng.randrange(9)) for _ in range(30)] for words in ("abcde", "abcdxy"))
    ours = Features(pool, 2)
    stock = TfidfVectorizer(token_pattern=r"\w", ngram_range=(1, 2), sublinear_tf=True)
    expected = stock.fit_transform(map(" ".join, pool)) @ stock.transform(map(" ".join, others)).T
    assert (ours.of_pool @ ours.of(others).T).toarray() == pytest.approx(expected.toarray())


def test_bad_input():
    with pytest.raises(InputError, match="at least one"):
        Judge([], {})
    with pytest.raises(InputError, match="1 values for 4 texts"):
        Judge(TEXTS, {"mood": ["good"]})
    with pytest.raises(InputError, match="naive_bayes"):
        Judge(TEXTS, LABELS, "forest")
    with pytest.raises(InputError, match="'stars'"):
        Judge(TEXTS, LABELS).accuracy(["text"], {"stars": ["1"]})


def test_clinc_figure(real_table):
    train, test = real_table("clinc150/train.csv"), real_table("clinc150/test.csv")
    judge = Judge(test.pop("text"), test)
    assert judge.accuracy(train.pop("text"), train) == {"intent": pytest.approx(0.848, abs=2e-3)}
