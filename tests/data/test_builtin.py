import re
from statistics import mean

import pytest

from hf_seqgan.data.builtin import ATTRIBUTE_COLUMNS, GRADED_COLUMNS, GRADES, builtin_rows, read_attributes
from hf_seqgan.data.builtin_phrases import REMARKS

TEXT = (
    "In our Oslo tennis class, she understands lobs perfectly but dreads volleys. "
    "She attends training regularly, though she relies on familiar partners."
)
MEANING = {
    "city": "Oslo",
    "gender": "female",
    "sport": "tennis",
    "cognition": "excellent",
    "emotion": "poor",
    "will": "good",
    "adaptation": "fair",
}


@pytest.fixture(scope="module")
def rows():
    return builtin_rows()


def test_columns(rows):
    assert list(rows) == ["text", *MEANING]
    assert {len(values) for values in rows.values()} == {12_000}
    assert all(set(rows[name]) == set(GRADES) for name in GRADED_COLUMNS)


def test_the_seed_decides_the_rows():
    assert builtin_rows(20, seed=1) == builtin_rows(20, seed=1) != builtin_rows(20, seed=2)


def test_texts_are_varied_and_short(rows):
    tokens = [re.findall(r"\w+|\S", text) for text in rows["text"]]
    assert len(set(rows["text"])) == 12_000
    assert 28 <= mean(map(len, tokens)) <= 32
    assert max(map(len, tokens)) <= 42
    assert 400 <= len({token for text in tokens for token in text}) <= 700


def test_texts_are_tidy(rows):
    assert all(re.fullmatch(r"(?:[A-Z][A-Za-z,; ]+\.(?: |$)){2,3}", text) for text in rows["text"])
    assert not re.search(r"\ba [aeiou]|\ban [^aeiou]|  | [,.;]|\b(\w+) \1\b", "\n".join(rows["text"]))


def test_every_row_reads_back(rows):
    read = [read_attributes(text) for text in rows["text"]]
    for name in ATTRIBUTE_COLUMNS:
        assert [row[name] for row in read] == rows[name]


@pytest.mark.parametrize("text", [TEXT, TEXT.upper(), TEXT.replace(",", " ,"), TEXT + " She hates lobs."])
def test_reading(text):
    assert read_attributes(text) == MEANING


@pytest.mark.parametrize(
    ("old", "new", "lost"),
    [
        ("Oslo", "", "city"),
        ("class", "class in Lima", "city"),
        ("She", "He", "gender"),
        ("lobs", "layups", "sport"),
        ("perfectly", "", "cognition"),
        ("lobs perfectly", "lobs. Perfectly", "cognition"),
        ("regularly", "regularly and offers no effort whatsoever", "will"),
    ],
)
def test_missing_or_contradictory_wording_reads_as_none(old, new, lost):
    assert read_attributes(TEXT.replace(old, new)) == MEANING | {lost: None}


def test_empty_text():
    assert read_attributes("") == dict.fromkeys(MEANING)


def test_a_remarks_first_word_tells_its_column_and_grade():
    starts = [
        {word for remark in remarks for word in remark.split()[0].split("/")}
        for grades in REMARKS.values()
        for remarks in grades.values()
    ]
    assert sum(map(len, starts)) == len(set().union(*starts))
