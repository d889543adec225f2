"""Typed columns out, and tables through `fill`, `top_up` and `score`."""

import datetime
import random
import uuid
from collections import Counter

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from datasets import ClassLabel, Dataset

from hf_seqgan import InputError, SeqGAN
from hf_seqgan.cli.main import main
from hf_seqgan.evaluation.rows import Rows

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
    filled = shop.fill(pd.DataFrame({"Stars": [1, None], "review": float("nan"), "id": [1, 2]}), seed=0)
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


def test_only_a_lone_column_has_its_blank_rows_filled(shop, tmp_path):
    (tmp_path / "a.csv").write_text("review,stars,id\n,1,\n, ,\n,,0\n,,\n")
    assert list(map(bool, shop.fill(tmp_path / "a.csv")["review"])) == [True, False, True, False]
    assert all(shop.fill(["a", ""])["text"])


@pytest.mark.parametrize("ids", [["A1", "A2", "A3"], range(7, 10)])
def test_an_index_stays_with_its_rows(shop, tmp_path, ids):
    frame = pd.DataFrame({"review": ["a", "", "b"], "stars": [1, 1, 5]}, pd.Index(ids, name="order"))
    frame.to_parquet(tmp_path / "in.parquet")
    for i, source in enumerate((frame, tmp_path / "in.parquet")):
        assert shop.top_up(source, "stars")["order"][:] == [*ids, None]
        shop.score(source, output=tmp_path / f"{i}.parquet")
        scored = pd.read_parquet(tmp_path / f"{i}.parquet").reset_index()
        assert dict(zip(scored["order"], scored["review"], strict=True)) == frame["review"].to_dict()
    assert shop.fill(frame["review"])["order"][:] == list(ids)


def test_a_workbooks_mixed_cells_and_errors_come_back(shop, tmp_path):
    day, book = datetime.datetime(2025, 1, 2), openpyxl.Workbook()
    rows = [("review", "stars", "age", "due", "found", None, None), (42, 1, 25, day, 1, "x", 1e20)]
    rows += [("a", 1, "#N/A", "tbd", "#N/A", 2, 1), ("b", 1, 30, True, 3, None, 1), ("c", 5, 50, 1.5, 4, None, 1)]
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "in.xlsx")
    result = shop.top_up(tmp_path / "in.xlsx", "stars", output=tmp_path / "out.xlsx", seed=0)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx", data_only=True).active
    assert [row[:-1] for row in sheet.values][:5] == rows and sheet["E3"].data_type == "e"
    assert all(35 < row[2] < 60 for row in list(sheet.values)[5:]) and result["age"][5:] != [50, 50]
    assert (result["found"][:3], result["due"][:3]) == ([1, None, 3], ["2025-01-02", "tbd", "true"])
    for suffix in ("parquet", "csv", "jsonl"):
        shop.score(tmp_path / "in.xlsx", output=tmp_path / f"out.{suffix}")
    assert "a,1,#N/A,tbd,#N/A,2,1" in (tmp_path / "out.csv").read_text()


def test_csv_cells_go_back_as_they_came_and_only_new_ones_are_disarmed(shop, folder, tmp_path, monkeypatch):
    lines = 'review,stars,@at,x,x,,\n- a,1,+49 170 123,  two,\'=1+1,"b\r\nc",1\n,5,@joe,,,,2\n'
    (given := tmp_path / "in.csv").write_bytes(lines.encode())
    monkeypatch.setattr("hf_seqgan.sampling.tables.Synthesizer.rows", lambda *_, **__: [Rows(["=new"], {})])
    assert main(["fill", str(folder), str(given), f"--output={tmp_path / 'out.csv'}"]) == 0
    assert (tmp_path / "out.csv").read_bytes().decode("utf-8-sig") == lines.replace("\n,5", "\n'=new,5")
    result = shop.fill(given, output=tmp_path / "out.jsonl")
    assert result.column_names == ["review", "stars", "@at", "x", "x.1", "", ".1"]
    assert (result["review"][1], result["x.1"][0]) == ("=new", "=1+1")
    assert pd.read_json(tmp_path / "out.jsonl", lines=True)["x.1"][0] == "=1+1"
    shop.fill(given, output=tmp_path / "out.parquet")
    for i, source in enumerate((result, result.data.table, tmp_path / "out.parquet")):
        shop.fill(source, output=tmp_path / f"{i}.csv")
        assert ",'=1+1," in (tmp_path / f"{i}.csv").read_text()
    shop.fill({"review": ["", "@joe"]}, output=tmp_path / "frame.csv")
    assert (tmp_path / "frame.csv").read_text("utf-8-sig") == "review\n'=new\n'@joe\n"


def test_csv_numbers_are_numbers_in_a_workbook_if_it_can_show_them_as_typed(shop, tmp_path):
    lines = "review,price,share,ok,code,version,sum\n1.5,1.50,0.25,TRUE,007,3.9,=1+1\n2,-2.25,2,false,1,3.10,'=1\n"
    (tmp_path / "in.csv").write_text(lines)
    shop.fill(tmp_path / "in.csv", output=tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values)[1:] == [
        ("1.5", 1.5, 0.25, True, "007", "3.9", "=1+1"),
        ("2", -2.25, 2, False, "1", "3.10", "=1"),
    ]
    assert (sheet["B2"].number_format, sheet["B3"].number_format, sheet["G2"].data_type) == ("0.00", "0.00", "s")


def test_uuids_become_strings_and_bytes_need_parquet(shop, tmp_path):
    frame = pd.DataFrame({"review": ["", "a"], "id": [key := uuid.uuid4(), None], "raw": [b"\xff", b"a"]})
    assert shop.fill(frame, output=tmp_path / "a.parquet")["id"][:] == [str(key), None]
    assert pq.read_table(tmp_path / "a.parquet").to_pylist()[0]["id"] == key
    with pytest.raises(InputError, match=r"Write to a \.parquet"):
        shop.fill(frame, output=tmp_path / "a.csv")


def test_a_column_of_token_ids_is_filled_with_ids(tiny):
    rng = random.Random(0)
    gan = SeqGAN.fit([rng.choices(range(9), k=6) for _ in range(60)], **tiny | {"adversarial_steps": 0})
    first, second = gan.fill({"text": [[1, 2], []]}, seed=0)["text"]
    assert first == [1, 2] and len(second) == 6 and set(second) <= set(range(9))


def test_too_many_rows_for_a_workbook_are_not_drawn(shop, tmp_path, monkeypatch):
    monkeypatch.setattr(SeqGAN, "_tables", None)
    with pytest.raises(InputError, match="1,048,575 rows"):
        shop.write_samples(tmp_path / "a.xlsx", 2_000_000)
