import datetime
import json
import logging
import random
from collections import Counter

import pytest
from datasets import ClassLabel, Dataset, DatasetDict, Features, List, Value

from hf_seqgan.data.corpus import load_corpus, prepare_corpus
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.values import apply_value_rules
from hf_seqgan.errors import InputError


def prepare(source, **settings):
    return prepare_corpus(source, CorpusSettings(**settings))


def labelled(values, **settings):
    return prepare({"text": [f"row {i}" for i in range(len(values))], "x": values}, attribute_columns="x", **settings)


def everything(corpus, column="text"):
    return sorted(value for split in corpus.splits.values() for value in split[column])


def test_columns_keep_the_users_order_and_spelling(caplog):
    rows = [{"Stars": i % 2, "id": i, "Review": f"row {i}" if i else " ", "city": None} for i in range(101)]
    with caplog.at_level(logging.INFO, "hf_seqgan"):
        splits = load_corpus(rows, text_column="review", attribute_columns=["city", "stars"])
    assert splits["train"].column_names == ["Stars", "Review", "city"]
    assert splits.num_rows == {"train": 95, "validation": 5}
    assert set(splits["train"]["Stars"]) == {"0", "1"}
    assert set(splits["train"]["city"]) == {""}
    assert "Dropped 1 texts that are empty." in caplog.messages


@pytest.mark.parametrize("seed", range(20))
def test_the_split_leaks_nothing_and_loses_nothing(seed):
    rng = random.Random(seed)
    texts = [f"{rng.choice(['row', 'Row', 'row '])} {rng.randrange(40)}" for _ in range(80)]
    labels = [str(min(rng.randrange(15), rng.randrange(15))) for _ in texts]
    corpus = prepare({"text": texts, "x": labels}, attribute_columns=["x"], validation_share=0.4, seed=seed)
    train, validation = corpus.splits.values()
    assert not {text.split()[1] for text in train["text"]} & {text.split()[1] for text in validation["text"]}
    assert set(train["x"]) == set(labels)
    kept = Counter((row["text"], row["x"]) for row in [*train, *validation])
    assert kept == Counter(zip(texts, labels, strict=True))


def test_the_seed_decides_the_split():
    texts = [f"row {i}" for i in range(200)]
    first, again, other = (load_corpus(texts, seed=seed)["validation"]["text"][:] for seed in (0, 0, 1))
    assert first == again != other


@pytest.mark.parametrize(
    ("texts", "held"), [(["a", "b"], 1), (["ok"] * 98 + ["a", "b"], 2), (list(map(str, range(50_000))), 2_000)]
)
def test_the_default_validation_size(texts, held):
    assert len(load_corpus(texts)["validation"]) == held


def test_own_validation_rows_are_kept_minus_overlap(tmp_path):
    train = Dataset.from_dict({"text": ["a b", "b"], "x": ["p", "q"]})
    validation = Dataset.from_dict({"X": ["p", "Q", "r"], "Text": ["A  b", "c", "d"]})
    validation.to_csv(tmp_path / "validation.csv")
    for corpus in (
        prepare(DatasetDict(train=train, dev=validation), attribute_columns="x"),
        prepare(train, attribute_columns="x", validation_file=tmp_path / "validation.csv"),
    ):
        assert corpus.splits["train"].to_dict() == train.to_dict()
        assert corpus.splits["validation"].to_list() == [{"text": "c", "x": "q"}]
        assert "Dropped 1 validation texts that also stand in training." in corpus.summary
        assert "Dropped 1 validation texts whose 'x' is not in training." in corpus.summary


def test_duplicates_and_short_texts_go_only_on_request():
    rows = {"text": ["one", "one", "one", "two", "x", "six"], "x": list("ppqqqq")}
    assert len(everything(prepare(rows, attribute_columns="x"))) == 6
    corpus = prepare(rows, attribute_columns="x", remove_duplicates=True, min_characters=2)
    assert everything(corpus) == ["one", "one", "six", "two"]
    assert {"Dropped 1 texts under 2 characters.", "Dropped 1 texts that repeat an earlier row."} < set(corpus.summary)


def test_stop_words_go_as_whole_words(tmp_path):
    (tmp_path / "stop.txt").write_text("的\nit\n", encoding="utf-8")
    texts = ["The theory of the bathe", "it's a do-it-all, it is", "我的书it", "the"]
    corpus = prepare(texts, stop_words=["the"], stop_words_file=tmp_path / "stop.txt")
    assert everything(corpus) == ["it's a do-it-all, is", "theory of bathe", "我书"]
    assert any(line.startswith("Removed 6 stop words") for line in corpus.summary)


def test_chinese_stop_words_spare_longer_words():
    pytest.importorskip("rjieba")
    assert everything(prepare(["老师的目的", "as well as you"], stop_words=["的", "as well as"])) == ["you", "老师目的"]


def test_sentences_keep_their_attributes():
    texts = ['Dr. Li ran 3.5 km. She said "Go!" We went.', "他说：“很好。”我们都很高兴！你呢？", "Hi. Bye."]
    corpus = prepare({"text": texts, "x": list("pqq")}, attribute_columns="x", split_longer_than=10)
    assert {row["text"]: row["x"] for split in corpus.splits.values() for row in split} == {
        **dict.fromkeys(["Dr. Li ran 3.5 km.", 'She said "Go!"', "We went."], "p"),
        **dict.fromkeys(["他说：“很好。”", "我们都很高兴！", "你呢？", "Hi. Bye."], "q"),
    }
    assert "Split 2 texts into 6 sentences." in corpus.summary


@pytest.mark.parametrize("value_map", [["A=excellent"], ["X:A=excellent"], {"x": {"A": "excellent"}}])
def test_grades_map_to_one_scale_now_and_later(value_map):
    corpus = labelled(["A", "a", "Excellent", "Excellent", "A-", "A+"], value_map=value_map)
    assert everything(corpus, "x") == ["A+", "A-", *["excellent"] * 4]
    rules = json.loads(json.dumps(corpus.value_rules))
    assert apply_value_rules(rules, "x", ["A", "EXCELLENT ", "a-", "Z"]) == ["excellent", "excellent", "A-", "Z"]


def test_spellings_merge_unless_told_otherwise():
    values = ["good", "good", "Good", "ｇｏｏｄ.", "7", "7", "7.0", "007", "NA", "None", "-7", "7.5"]
    assert set(everything(labelled(values), "x")) == {"good", "7", "007", "NA", "None", "-7", "7.5"}
    assert everything(labelled(values, merge_spellings=False), "x") == sorted(values)


def test_bins_hold_equal_shares_now_and_later():
    corpus = labelled([*range(-20, 80), "NA", ""], bins={"x": 4})
    ranges = ["-20 to 4", "5 to 29", "30 to 54", "55 to 79"]
    assert Counter(everything(corpus, "x")) == {**dict.fromkeys(ranges, 25), "NA": 1, "": 1}
    later = apply_value_rules(json.loads(json.dumps(corpus.value_rules)), "x", [-99, "4.5", 5, 1e3, "5 to 29", "NA"])
    assert later == [ranges[0], ranges[0], ranges[1], ranges[3], ranges[1], "NA"]


def test_a_common_number_gets_its_own_bin():
    corpus = labelled([0] * 80 + list(range(1, 21)), bins=["x=3"])
    assert Counter(everything(corpus, "x")) == {"0": 80, "1 to 10": 10, "11 to 20": 10}


@pytest.mark.parametrize(
    ("values", "settings", "message"),
    [
        ([f"S{i}" for i in range(40)], {}, "identifier"),
        (list(range(40)), {}, "bins x=5"),
        (["1", "1,5"], {"bins": "x=2"}, "'1,5' is not a plain number"),
        (["1", "1"], {"bins": "y=2"}, "not among the attribute_columns"),
        (["1", "1"], {"bins": "x"}, "COLUMN=COUNT"),
        (["1", "1"], {"value_map": "A"}, "OLD=NEW"),
        (["1", "1"], {"min_characters": 50}, "No text is left"),
        (["1", "1"], {"text_column": "x"}, "named twice"),
        (["1", "1"], {"validation_share": 1}, "validation_share"),
        (["1", "2"], {}, "No row can be held out"),
    ],
)
def test_unusable_input_is_refused(values, settings, message):
    with pytest.raises(InputError, match=message):
        labelled(values, **settings)


def test_an_unknown_setting_is_refused():
    with pytest.raises(InputError, match="Did you mean remove_duplicates"):
        load_corpus(["a", "b"], remove_duplicate=True)


def test_the_summary_names_rare_values():
    rows = {"text": [f"row {i}" for i in range(40)], "x": ["rare"] * 3 + [""] * 2 + ["common"] * 35}
    summary = prepare_corpus(rows, CorpusSettings(attribute_columns=["x"])).summary
    assert "Samples may miss or copy the values with under 10 rows: 'rare'." in summary


def test_the_encoding_applies_to_the_file_of_stop_words(tmp_path):
    (file := tmp_path / "stop.txt").write_bytes("très\n".encode("cp1252"))
    splits = load_corpus(["très bon", "très mauvais"], stop_words_file=file, encoding="cp1252")
    assert {text for split in splits.values() for text in split["text"]} == {"bon", "mauvais"}


def test_the_summary_names_an_old_encoding(tmp_path):
    (file := tmp_path / "a.txt").write_bytes("Le café est très bon\nOù est la gare ?".encode("cp1252"))
    assert f"Read {file} as windows-1252. If 'Le café est très bon' looks wrong, set encoding." in prepare(file).summary


def test_one_long_document_names_the_remedy():
    document = " ".join(f"This is sentence {i}." for i in range(40))
    with pytest.raises(InputError, match="split_longer_than"):
        prepare([document])
    assert len(everything(prepare([document], split_longer_than=200))) == 40


def test_common_spellings_keep_their_case_and_slips_merge():
    corpus = labelled(["BB"] * 64 + ["Bb"] * 32 + ["bb"] * 12 + ["Bb.", "None"] + ["none"] * 20, value_map="BB=pure")
    assert Counter(everything(corpus, "x")) == {"pure": 64, "Bb": 33, "bb": 12, "none": 21}
    rules = json.loads(json.dumps(corpus.value_rules))
    assert apply_value_rules(rules, "x", ["BB", "Bb", "bb", "NONE"]) == ["pure", "Bb", "bb", "none"]


def test_the_habits_of_two_writers_merge():
    assert set(everything(labelled(["Yes", "No"] * 10 + ["yes", "no"] * 9), "x")) == {"Yes", "No"}


@pytest.mark.parametrize("merge", [True, False])
@pytest.mark.parametrize("form", [list, str, json.dumps, lambda labels: str(labels).replace(",", "")])
def test_a_list_of_labels_is_a_set(form, merge):
    corpus = labelled(list(map(form, [["b", "a"], ["a", "b", "a"], ["a"], ["a"]])), merge_spellings=merge)
    assert everything(corpus, "x") == ['["a", "b"]', '["a", "b"]', '["a"]', '["a"]']
    assert apply_value_rules(corpus.value_rules, "x", [("b", "a"), {"a"}]) == ['["a", "b"]', '["a"]']


def test_streamed_sets_of_class_labels_have_their_names():
    features = Features(text=Value("string"), x=List(ClassLabel(names=["joy", "fear"])), y=ClassLabel(names=["n", "p"]))
    rows = Dataset.from_dict({"text": list("abc"), "x": [[0, 1], [1, 0], [0, 1]], "y": [1, 1, 1]}, features)
    corpus = prepare(rows.to_iterable_dataset(), attribute_columns=["x", "y"])
    assert (set(everything(corpus, "x")), set(everything(corpus, "y"))) == ({'["fear", "joy"]'}, {"p"})


@pytest.mark.parametrize(
    ("stored", "shown", "found"),
    [
        ([0.25, 0.5, 25], "25%", "0.25"),
        ([0.333, 0.5], "33%", "0.333"),
        ([0.333, 0.334], "33%", "33%"),
        (["25%", "50%"], 0.25, "25%"),
        ([12, 120], "0012", "12"),
        (["012", "12"], "012", "012"),
        ([1234.5, 2], "$1,234.50", "1234.5"),
        ([-3, 3], "(3.00)", "-3"),
        ([2.4, 7], "2", "2"),
        ([datetime.date(2025, 3, 1), datetime.date(2025, 4, 1)], "Mar 2025", "2025-03-01"),
        ([datetime.date(2025, 3, 4), datetime.date(2025, 5, 1)], "04/03/2025", "2025-03-04"),
        ([datetime.date(2025, 3, 4), datetime.date(2025, 4, 3)], "04/03/2025", "04/03/2025"),
        ([datetime.time(14, 30), datetime.time(9)], "2:30 PM", "14:30:00"),
        ([True, False], "TRUE", "true"),
        ([["a"], ["a", "b"]], "a", '["a"]'),
    ],
)
def test_a_value_is_found_as_a_spreadsheet_shows_it(stored, shown, found):
    assert apply_value_rules(labelled(stored * 2).value_rules, "x", [shown]) == [found]


def test_the_rules_of_older_runs_still_apply():
    lists = {'["y", "x"]': '["y", "x"]', '["x", "y"]': '["x", "y"]', "1.50": "1.50"}
    rules = {
        "x": {"merge": True, "spellings": lists},
        "y": {"merge": True, "spellings": {}, "edges": [5], "ranges": ["1 to 4", "5"]},
    }
    assert apply_value_rules(rules, "x", [["y", "x"], 1.5]) == ['["y", "x"]', "1.50"]
    assert apply_value_rules(rules, "y", [2, "$7"]) == ["1 to 4", "5"]
