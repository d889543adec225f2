import datetime
import json
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from datasets import ClassLabel, Dataset, Features, List, Value

from hf_seqgan.data.column_types import restore_types
from hf_seqgan.data.corpus import prepare_corpus
from hf_seqgan.data.files.writing import write_rows
from hf_seqgan.data.reading import read_rows
from hf_seqgan.data.settings import CorpusSettings
from hf_seqgan.data.tables import read_typed

COLUMNS = {
    "text": [" one ", None, "=two"],
    "count": [3, None, -1],
    "share": [0.5, None, 2.0],
    "paid": [True, None, False],
    "day": [datetime.date(2025, 1, 2), None, datetime.date(1999, 12, 31)],
    "moment": [datetime.datetime(2025, 1, 2), None, datetime.datetime(2025, 1, 2, 9, 30)],
    "hour": [datetime.time(9, 30), None, datetime.time(23, 0, 5)],
    "code": ["007", None, "12"],
}
LABELS = Features(text=Value("string"), x=ClassLabel(names=["n", "p"]), y=List(ClassLabel(names=["a", "b"])))


def restored(source, strings=None, **settings):
    """The training rows, or `strings`, back in the types of the source."""
    corpus = prepare_corpus(source, CorpusSettings(**settings))
    types, rules = json.loads(json.dumps([corpus.column_types, corpus.value_rules]))
    rows = strings or pa.concat_tables(split.data.table for split in corpus.splits.values()).sort_by("text").to_pydict()
    return restore_types(rows, types, rules, np.random.default_rng(0))


@pytest.mark.parametrize("name", ["a.parquet", "a.xlsx"])
def test_cells_and_types_go_through_a_file(tmp_path, name):
    write_rows(table := pa.table(COLUMNS), tmp_path / name)
    assert read_typed(tmp_path / name).equals(table)
    assert (
        read_rows(tmp_path / name, keep_empty=True)
        == read_rows(table, keep_empty=True)
        == {"text": ["one", "", "=two"]}
    )


def test_a_workbook_holds_dates_and_truths_as_such(tmp_path):
    write_rows(pa.table(COLUMNS | {"id": [2**60, 1, 1]}).to_batches(2), tmp_path / "a.xlsx")
    row = openpyxl.load_workbook(tmp_path / "a.xlsx").active[2]
    assert "".join(cell.data_type for cell in row) == "snnbdddss" and row[-1].value == str(2**60)


def test_text_formats_show_typed_cells(tmp_path):
    for name in ("a.csv", "a.jsonl"):
        write_rows(pa.table(COLUMNS), tmp_path / name)
    lines = (tmp_path / "a.csv").read_text("utf-8-sig").splitlines()
    assert lines[2:] == [",,,,,,,", "'=two,-1,2.0,false,1999-12-31,2025-01-02 09:30:00,23:00:05,12"]
    table = read_typed(tmp_path / "a.jsonl").to_pydict()
    assert all(table[name] == COLUMNS[name] for name in ("text", "count", "share", "paid", "code"))


def test_a_frame_keeps_its_types():
    frame = pd.DataFrame({"text": ["a", None], "n": pd.array([1, None], "Int8"), "kind": pd.Categorical(["x", "y"])})
    table = read_typed(frame.assign(mixed=[7, "n/a"]))
    assert table.to_pydict() == {"text": ["a", None], "n": [1, None], "kind": ["x", "y"], "mixed": [7, "n/a"]}
    assert table.schema.field("n").type == pa.int8()
    months = Dataset(read_typed(frame.assign(month=pd.period_range("2025-01", periods=2, freq="M"))))
    assert months[0] == {"text": "a", "n": 1, "kind": "x", "month": "2025-01"}


def test_csv_cells_stay_as_typed(tmp_path):
    (tmp_path / "a.csv").write_text("text,n,code,price,paid\n1,-3,007,1.50,TRUE\n")
    (tmp_path / "b.csv").write_text("Text,N,code,price,paid\n,,12,2,NA\n")
    write_rows(table := read_typed(tmp_path / "*.csv"), tmp_path / "out.tsv")
    assert table.to_pylist()[0] == {"text": "1", "n": -3, "code": "007", "price": "1.50", "paid": "TRUE"}
    assert (tmp_path / "out.tsv").read_text().splitlines()[1:] == ["1\t-3\t007\t1.50\tTRUE", "\t\t12\t2\tNA"]


def test_class_labels_stay_class_labels_or_become_names(tmp_path):
    rows = Dataset.from_dict({"text": list("abcd"), "x": [1, 0] * 2, "y": [[0, 1], []] * 2}, LABELS)
    for table in (read_typed(rows), restored(rows, attribute_columns=["x", "y"])):
        assert (Dataset(table).features, table.to_pydict()) == (LABELS, rows.to_dict())
    for name in ("a.parquet", "a.csv"):
        write_rows(table, tmp_path / name)
        assert read_rows(tmp_path / name, attribute_columns=["x", "y"])["x"] == ["p", "n"] * 2


@pytest.mark.parametrize(
    "cells",
    [
        *(pa.array(cells) for name, cells in COLUMNS.items() if name != "text"),
        pa.array([0.1, None], pa.float32()),
        pa.array([Decimal("1.50"), None]),
        pa.array([0, 10**9], pa.timestamp("ms", "Asia/Tokyo")),
        pa.array([[1, 2], [], None]),
        pa.array([["a", "b"], ["c"]]),
    ],
    ids=lambda cells: str(cells.type),
)
def test_values_come_back_in_their_types(cells):
    table = pa.table({"text": list("abcdef")[: 2 * len(cells)], "x": pa.concat_arrays([cells, cells])})
    assert restored(table, attribute_columns="x").equals(table)


def test_samples_join_what_pandas_reads_from_a_csv_file(tmp_path):
    rows = [
        f"{text},{i % 2},{('1.5', '2')[i % 2]},{('TRUE', 'FALSE')[i % 2]},00{i % 2}" for i, text in enumerate("abcd")
    ]
    (path := tmp_path / "a.csv").write_text("\n".join(["text,n,share,paid,code", *rows]))
    table = restored(path, attribute_columns=["n", "share", "paid", "code"])
    pd.testing.assert_frame_equal(table.to_pandas(), pd.read_csv(path, dtype={"code": str}))


def test_mixed_values_are_strings_and_an_index_can_be_an_attribute():
    frame = pd.DataFrame({"text": list("abcd"), "x": [7, "007"] * 2}).set_index("x")
    assert restored(frame, attribute_columns="x")["x"].to_pylist() == ["7", "007"] * 2
    assert read_rows(frame.rename(columns={"text": "review"})) == {"review": list("abcd")}


def test_renamed_values_stay_strings():
    table = restored({"text": list("abcd"), "x": [1, 2] * 2}, attribute_columns="x", value_map="1=bad")
    assert table["x"].to_pylist() == ["bad", "2"] * 2


@pytest.mark.parametrize(("step", "kind"), [(1, pa.int64()), (0.1, pa.float64())])
def test_a_range_gives_each_number_in_it(step, kind):
    numbers = [round(i * step, 1) for i in range(-4, 6)]
    source, low = {"text": list("abcdefghij"), "x": numbers}, f"{numbers[0]} to 0"
    cells = restored(source, {"x": [low] * 200 + [""]}, attribute_columns="x", bins="x=2")["x"]
    assert cells.type == kind and set(cells.to_pylist()) == {*numbers[:5], None}
