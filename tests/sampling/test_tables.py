"""Typed columns out, and tables through `fill`, `top_up` and `score`."""

import datetime
import random
from collections import Counter

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import ClassLabel, Dataset

from hf_seqgan import InputError, SeqGAN
from hf_seqgan.cli.main import main

DAYS = datetime.date(2025, 1, 31), datetime.date(2025, 6, 1)
MOODS = {1: "bad", 3: "fair", 5: "good"}


def orders(count):
    rng = random.Random(0)
    rows = []
    for number, stars in enumerate(rng.choices([1, 3, 5], [2, 3, 6], k=count)):
        text = " ".join([MOODS[stars], *rng.choices("abcdefgh", k=5)])
        row = {"id": f"{number:03}", "stars": stars, "review": text, "paid": rng.random() < 0.5}
        rows.append(row | {"day": rng.choice(DAYS), "age": rng.randrange(20, 60), "note": "=1+1"})
    return rows


@pytest.fixture(scope="module")
def folder(tiny, tmp_path_factory):
    settings = tiny | {"attribute_columns": ["stars", "paid", "day", "age"], "bins": "age=2", "adversarial_steps": 0}
    SeqGAN.fit(orders(300), text_column="review", output_dir=(run := tmp_path_factory.mktemp("orders")), **settings)
    return run


@pytest.fixture(scope="module")
def shop(folder):
    return SeqGAN.from_pretrained(folder)


@pytest.fixture(params=["frame", "parquet", "xlsx", "parquet command", "xlsx command"])
def through(request, shop, folder, tmp_path):
    """Sends rows through a method or its command, and reads the result with another library."""
    suffix, _, command = request.param.partition(" ")

    def send(rows, method, *column):
        given, result = tmp_path / f"in.{suffix}", tmp_path / f"out.{suffix}"
        if suffix == "parquet":
            pq.write_table(pa.Table.from_pylist(rows), given)
        elif suffix == "xlsx":
            sheet = (book := openpyxl.Workbook()).active
            for row in (list(rows[0]), *(list(row.values()) for row in rows)):
                sheet.append(row)
            for cell in sheet["G"]:
                cell.data_type = "s"
            book.save(given)
        if not command:
            return getattr(shop, method)(pd.DataFrame(rows) if suffix == "frame" else given, *column, seed=0).to_list()
        assert main([method.replace("_", "-"), str(folder), str(given), *column, f"--output={result}", "--seed=0"]) == 0
        if suffix == "parquet":
            return pq.read_table(result).to_pylist()
        names, *cells = openpyxl.load_workbook(result, data_only=True).active.values
        return [(row := dict(zip(names, each, strict=True))) | {"day": row["day"].date()} for each in cells]

    return send


def typed(rows):
    return [[(name, type(cell), cell) for name, cell in row.items()] for row in rows]


def test_samples_have_the_sources_types_and_a_range_gives_numbers(shop):
    rows, source = shop.sample(300, seed=0), pa.Table.from_pylist(orders(300))
    assert rows.data.schema.equals(source.select(["stars", "review", "paid", "day", "age"]).schema)
    assert (set(rows["stars"][:]), set(rows["day"][:])) == ({1, 3, 5}, set(DAYS))
    young = set(shop.sample(300, attributes={"age": 25}, seed=0)["age"][:])
    assert len(young) > 12 and min(young) == 20 and max(young) < 45
    assert next(shop.stream(300, seed=0)) == rows[:]


def test_fill_writes_only_the_empty_texts(through):
    rows = orders(40)
    holes = [row | {"review": [None, " "][i % 4 // 2]} if i % 2 else row for i, row in enumerate(rows)]
    filled = through(holes, "fill")
    assert typed(filled[::2]) == typed(rows[::2])
    assert typed(row | {"review": ""} for row in filled) == typed(row | {"review": ""} for row in rows)
    assert sum(row["review"].startswith(MOODS[row["stars"]]) for row in filled[1::2]) >= 18


def test_top_up_balances_a_column_and_marks_the_new_rows(through):
    rows = orders(40)
    result, most = through(rows, "top_up", "stars"), max(Counter(row["stars"] for row in rows).values())
    assert typed(result[:40]) == typed(row | {"synthetic": False} for row in rows)
    assert Counter(row["stars"] for row in result) == dict.fromkeys(MOODS, most)
    for row in (new := result[40:]):
        assert list(map(type, row.values())) == [type(None), int, str, bool, datetime.date, int, type(None), bool]
        assert row["synthetic"] and 20 <= row["age"] < 60
    assert sum(row["review"].startswith(MOODS[row["stars"]]) for row in new) >= 0.9 * len(new)


def test_top_up_keeps_class_labels_and_earlier_marks(shop):
    table = Dataset.from_dict({"review": list("abcd"), "stars": [0, 0, 1, None]})
    once = shop.top_up(table.cast_column("stars", labels := ClassLabel(names=["5", "1"])), "stars", seed=0)
    assert once.features["stars"] == labels and once[4]["stars"] == 1 and once[4]["review"].startswith("bad")
    assert shop.top_up(once, "stars")[:] == once[:] and once["synthetic"][:] == [False] * 4 + [True]


def test_a_text_column_without_any_text_is_filled(shop):
    filled = shop.fill(pd.DataFrame({"Stars": [1, None], "review": float("nan")}), seed=0)
    assert filled["Stars"][:] == [1, None] and all(filled["review"][:])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda gan: gan.fill({"review": ["", ""], "stars": [1, 2]}), "Unknown stars '2'"),
        (
            lambda gan: gan.fill([orders(1)[0] | {"review": "", "stars": 1}] * 2, unique=True, top_k=1, raw=True),
            "every row.*stars=1",
        ),
        (lambda gan: gan.top_up(orders(9), "id"), "Unknown attribute 'id'"),
        (lambda gan: gan.top_up([row | {"synthetic": 7} for row in orders(9)], "stars"), "Rename"),
    ],
)
def test_a_table_that_cannot_be_done_whole_is_refused(shop, call, message):
    with pytest.raises(InputError, match=message):
        call(shop)


def test_scored_rows_are_written_whole_with_the_least_real_first(shop, folder, tmp_path):
    pq.write_table(pa.Table.from_pylist(rows := orders(30)), tmp_path / "in.parquet")
    scores = shop.score(rows, output=tmp_path / "python.parquet")
    assert main(["score", str(folder), str(tmp_path / "in.parquet"), f"--output={tmp_path / 'command.parquet'}"]) == 0
    expected = [row | {"p_real": score} for row, score in zip(rows, shop.score(rows), strict=True)]
    assert scores == [row["p_real"] for row in expected]
    for name in ("python", "command"):
        assert pq.read_table(tmp_path / f"{name}.parquet").to_pylist() == sorted(expected, key=lambda r: r["p_real"])
