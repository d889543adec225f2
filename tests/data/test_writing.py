import csv
import functools
import random

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from hf_seqgan.data.files.writing import check_output, write_rows
from hf_seqgan.data.reading import read_rows
from hf_seqgan.errors import InputError

ROWS = {"等级": ["-1", "007", "NA", ""], "text": ['say "hi", ok', "two\nlines", "你好\t👍", "plain"]}
BATCHES = [{name: values[start : start + 2] for name, values in ROWS.items()} for start in (0, 4, 2)]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "{=1+1}"]
read_csv = functools.partial(pd.read_csv, dtype=str, keep_default_na=False)
READERS = {
    "csv": read_csv,
    "tsv": functools.partial(read_csv, sep="\t"),
    "json": functools.partial(pd.read_json, dtype=False),
    "jsonl": functools.partial(pd.read_json, dtype=False, lines=True),
    "parquet": pd.read_parquet,
    "XLSX": functools.partial(pd.read_excel, dtype=str, keep_default_na=False, engine="calamine"),
}


@pytest.mark.parametrize("extension", READERS)
def test_pandas_reads_back_the_rows(tmp_path, extension):
    path = tmp_path / "new" / f"rows.{extension}"
    write_rows(iter(BATCHES), path)
    assert READERS[extension](path).to_dict("list") == ROWS
    assert list(path.parent.iterdir()) == [path]


def test_one_text_a_line_or_csv(tmp_path, capsys):
    lines = 'say "hi", ok\ntwo\u2028lines\n你好\t👍\nplain\n'
    write_rows(BATCHES, tmp_path / "a.txt")
    write_rows([{"review": ROWS["text"]}], None)
    assert capsys.readouterr().out == (tmp_path / "a.txt").read_text(encoding="utf-8") == lines
    write_rows([{"text": ["a, b", "c\rd"], "x": ["1", "2"]}], None)
    assert capsys.readouterr().out == 'text,x\n"a, b",1\n"c\rd",2\n'


def test_csv_opens_safely_in_a_spreadsheet(tmp_path):
    values = ["-1", "+2.5", "-", "++", "-5 to -1", "A-"]
    write_rows([{"text": FORMULAS, "=x": values}], tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8") as file:
        texts, grades = zip(*csv.reader(file), strict=True)
    assert texts == ("\ufefftext", *("'" + formula for formula in FORMULAS[:-1]), FORMULAS[-1])
    assert grades == ("'=x", *values)


def test_xlsx_holds_formulas_as_text(tmp_path):
    texts = [*FORMULAS, "<r>not markup</r>", "_x0041_"]
    write_rows([{"text": texts}], tmp_path / "a.xlsx")
    with CalamineWorkbook.from_path(tmp_path / "a.xlsx") as book:
        assert book.get_sheet_by_index(0, load_merged_cells=False).to_python()[1:] == [[text] for text in texts]


@pytest.mark.parametrize(("name", "message"), [("a.csv", "exists"), ("a.doc", "must end"), ("a.csv/b.csv", "cannot")])
def test_a_bad_output_is_refused_before_any_work(tmp_path, name, message):
    (tmp_path / "a.csv").write_text("mine")
    batches = iter(BATCHES)
    with pytest.raises(InputError, match=message):
        write_rows(batches, tmp_path / name)
    assert list(batches) == BATCHES
    assert (tmp_path / "a.csv").read_text() == "mine"


@pytest.mark.parametrize("extension", READERS)
def test_an_interruption_leaves_no_file(tmp_path, extension):
    def interrupted():
        yield from BATCHES
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_rows(interrupted(), tmp_path / f"a.{extension}")
    assert not list(tmp_path.iterdir())


def test_xlsx_refuses_what_it_would_cut(tmp_path):
    with pytest.raises(InputError, match="32,767 characters"):
        write_rows([{"text": ["a" * 40_000]}], tmp_path / "a.xlsx")


def test_too_many_rows_for_xlsx_are_refused_before_any_is_made(tmp_path):
    check_output(tmp_path / "a.csv", 2_000_000)
    with pytest.raises(InputError, match="1,048,575 rows"):
        check_output(tmp_path / "a.xlsx", 2_000_000)


def random_texts(seed, count=60):
    rng = random.Random(seed)
    pieces = [*"ab ,;|\t\"''=@+-#>\\\n\né字", "\n\n", "007", "NA", "1.5", "\\n"]
    return ["".join(rng.choices(pieces, k=rng.randint(1, 6))).strip() or "x" for _ in range(count)]


@pytest.mark.parametrize("extension", [*READERS, "txt"])
@pytest.mark.parametrize("seed", range(12))
def test_what_is_written_reads_back(tmp_path, extension, seed):
    rows = {"text": random_texts(seed, 3 + seed**2)}
    if seed % 2 and extension != "txt":
        rows["=code"] = random_texts(-seed, 3 + seed**2)
    write_rows([rows], path := tmp_path / f"rows.{extension}")
    assert read_rows(path, attribute_columns=list(rows)[1:]) == rows


@pytest.mark.parametrize("unit", ["line", "paragraph"])
def test_paragraphs_read_back(tmp_path, unit):
    write_rows([rows := {"text": ["one\n  two", "three\n\nfour", "five"]}], tmp_path / "a.txt", unit=unit)
    assert read_rows(tmp_path / "a.txt", unit="paragraph") == rows
    assert (tmp_path / "a.txt").read_text(encoding="utf-8").startswith("one\n  two\n\nthree") == (unit == "paragraph")


@pytest.mark.parametrize(("name", "start"), [("a.fasta", ">sample_1 kind=x\nMKV\n"), ("a.smi", "MKV\tx\n")])
def test_sequences_read_back(tmp_path, name, start):
    texts = ["MKV", "#CC", ">A", "C/C=C\\n1"]
    write_rows([{"kind": list("xyxy"), "text": texts}], tmp_path / name)
    assert (tmp_path / name).read_text().startswith(start)
    assert read_rows(tmp_path / name) == {"text": texts}
    with pytest.raises(InputError, match="no space"):
        write_rows([{"text": ["two words"]}], tmp_path / f"other-{name}")
