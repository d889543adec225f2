import json
import random
import subprocess
import sys

import pandas as pd
import pytest
from datasets import Dataset
from nltk.translate.bleu_score import SmoothingFunction, sentence_bleu

from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.scores import SampleScorer, evaluate_samples


def reviews(size, seed):
    rng = random.Random(seed)
    stars = rng.choices(["1", "5"], k=size)
    words = {"1": "awful", "5": "great"}
    texts = [
        f"{words[value]} " + " ".join(f"w{rng.randrange(50)}" for _ in range(rng.randint(2, 7))) for value in stars
    ]
    return {"text": texts, "stars": stars}


SAMPLES, REFERENCES, TRAINING = reviews(60, 0), reviews(100, 1), reviews(200, 2)


def labelled(samples=SAMPLES, references=REFERENCES, **options):
    return evaluate_samples(samples, references, **{"attribute_columns": ["stars"]} | options)


def test_counts_by_hand():
    scores = evaluate_samples(["a b c", "a b c <pad>", "a a", ""], ["a b c"], training=["a b c", "d"])
    expected = {
        "bleu_3": (2 + (0.5 * 0.1 * 0.1) ** (1 / 3) * 2.718281828**-0.5) / 4,
        "distinct_1": 3 / 8,
        "distinct_2": 3 / 5,
        "distinct_5": 0,
        "unique_rate": 3 / 4,
        "empty_rate": 1 / 4,
        "copy_rate": 1 / 2,
        "real_copy_rate": 1,
        "length_mean": 2,
        "real_length_mean": 3,
        "num_samples": 4,
        "num_references": 1,
        "num_training": 2,
    }
    assert {key: scores[key] for key in expected} == pytest.approx(expected)


def test_length_distance_is_the_mean_move_between_sorted_lengths():
    assert evaluate_samples(["a", "a b c d e"], ["a b", "a b c"])["length_distance"] == pytest.approx(1.5)


def test_texts_without_words_are_scored_by_character_and_by_case():
    references, samples = ["CCOc1ccccc1", "CCNC1CCCCC1", "OCC=O"], ["CCOC1CCCCC1", "CCOc1ccccc1", "CCOc1ccccc1N"]
    scores, smoothing = evaluate_samples(samples, references, training=references), SmoothingFunction().method1
    expected = [sentence_bleu(list(map(list, references)), list(s), smoothing_function=smoothing) for s in samples]
    assert scores["bleu_4"] == pytest.approx(sum(expected) / 3) and scores["tokenize"] == "char"
    assert (scores["copy_rate"], scores["near_copy_rate"], scores["unique_rate"]) == (1 / 3, 1, 1)
    assert scores["length_mean"] == pytest.approx(34 / 3)


def test_the_judge_reads_a_motif_in_texts_without_words():
    rng = random.Random(0)

    def sequences():
        motifs = ["GGGG", "gggg"] * 30
        return {"text": ["".join(rng.choices("ACT", k=9)) + motif + "A" for motif in motifs], "stars": motifs}

    assert labelled(sequences(), sequences())["label_accuracy"] == 1


def test_variety_is_the_mean_over_whole_pools():
    texts = SAMPLES["text"][:5] * 2 + SAMPLES["text"][5:22]
    pooled, pools = evaluate_samples(texts, REFERENCES, pool_size=10), [texts[:10], texts[10:20]]
    for key in ("self_bleu_4", "unique_rate", "distinct_2"):
        assert pooled[key] == pytest.approx(sum(evaluate_samples(pool, REFERENCES)[key] for pool in pools) / 2)


def test_wrong_labels_lower_only_the_samples_scores():
    flipped = SAMPLES | {"stars": [{"1": "5", "5": "1"}[value] for value in SAMPLES["stars"]]}
    right, wrong = labelled(training=TRAINING), labelled(flipped, training=TRAINING)
    for key in ("label_accuracy", "label_accuracy_stars", "usefulness", "usefulness_stars"):
        assert (right[key], wrong[key]) == pytest.approx((1, 0), abs=0.05)
        assert right[f"real_{key}"] == wrong[f"real_{key}"] > 0.9
    assert right["judge_checked_on"] == "training rows"
    assert right["rows_for_usefulness"] == right["real_rows_for_usefulness"] == 60


NOISE = REFERENCES | {"stars": random.Random(9).choices(["1", "5"], k=100)}


@pytest.mark.parametrize("training", [None, TRAINING["text"], NOISE])
def test_the_judge_is_never_checked_on_its_own_rows(training):
    scores = labelled(NOISE, NOISE, training=training)
    assert scores["label_accuracy"] > 0.95
    assert 0.3 < scores["real_label_accuracy"] < 0.7
    assert scores["judge_checked_on"] == "cross-validation"
    assert "real_usefulness" not in scores


def test_values_that_the_references_lack_are_counted():
    scores = labelled({"text": ["great", "fine"], "stars": [5.0, None]})
    assert (scores["label_accuracy"], scores["unknown_label_rate"]) == (0.5, 0.5)


@pytest.mark.parametrize("table", [Dataset.from_dict, pd.DataFrame])
def test_every_kind_of_table_gives_the_same_scores(table):
    samples = table({"review": SAMPLES["text"], "stars": [int(value) for value in SAMPLES["stars"]]})
    assert labelled(samples, table(REFERENCES), training=table(TRAINING)) == labelled(training=TRAINING)
    assert evaluate_samples(samples["review"], REFERENCES) == evaluate_samples(SAMPLES["text"], REFERENCES)


@pytest.mark.parametrize(
    ("cells", "sampled"),
    [
        ([False, True], ["false", "true"]),
        ([False, True], ["False", "True"]),
        ([4.0, 4.5], ["4.0", "4.50"]),
        ([["x", "y"], ["y", "z"]], ['["y", "x"]', "['z', 'y']"]),
        (pd.to_datetime(["2024-01-31", "2024-02-29"]), ["2024-01-31", "2024-02-29"]),
    ],
)
def test_a_frames_labels_match_a_runs_spelling_of_them(cells, sampled):
    def relabelled(rows, values):
        return rows | {"stars": [values[int(stars == "5")] for stars in rows["stars"]]}

    assert labelled(relabelled(SAMPLES, sampled), pd.DataFrame(relabelled(REFERENCES, cells))) == labelled()


@pytest.mark.parametrize("size", [1, 2, 3, 40])
@pytest.mark.parametrize("samples", [SAMPLES, {"text": [""], "stars": ["1"]}])
def test_scores_are_flat_and_finite_on_tiny_data(samples, size):
    scores = labelled(samples, reviews(size, 3), training=["one text"])
    assert {type(value) for value in scores.values()} == {int, float, str}
    assert json.loads(json.dumps(scores, allow_nan=False)) == scores


def test_a_scorer_can_be_reused_and_can_skip_parts():
    scorer = SampleScorer(REFERENCES, training=TRAINING, attribute_columns=["stars"])
    quick = scorer.score(reviews(30, 4), skip=["usefulness", "copies"])
    assert quick.keys() & {"usefulness", "copy_rate", "label_accuracy"} == {"label_accuracy"}
    scorer.score(reviews(30, 4))
    assert scorer.score(SAMPLES) == labelled(training=TRAINING)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"samples": "samples.txt"}, "samples. No such file"),
        ({"samples": []}, "samples. There are no rows"),
        ({"samples": ["unlabelled"]}, "samples. There is no column 'stars'"),
        ({"samples": {"text": ["a"], "stars": [1, 1]}}, "differ in length"),
        ({"references": {"text": [" "], "stars": [1]}}, "references. Column 'text' .* is empty"),
        ({"text_column": "body"}, "references. There is no column 'body'"),
        ({"tokenise": "char"}, "Did you mean tokenize"),
        ({"max_order": 1}, "max_order"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(InputError, match=message):
        labelled(**options)


def test_plain_text_needs_no_slow_import():
    script = (
        "import sys; from hf_seqgan.evaluation.scores import evaluate_samples;"
        "evaluate_samples(['a'], ['a'], training=['a']);"
        "print(sorted({'torch', 'sklearn', 'evaluate', 'datasets'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_clinc_figures(real_table):
    train = real_table("clinc150/train.csv")
    scores = evaluate_samples(train, real_table("clinc150/test.csv"), attribute_columns=["intent"])
    expected = {"label_accuracy": 0.848, "bleu_4": 0.452, "self_bleu_4": 0.636, "usefulness": 0.911}
    assert {key: scores[key] for key in expected} == pytest.approx(expected, abs=2e-3)
