import csv
import json
import logging
import random
import subprocess
import sys
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from datasets import ClassLabel, Dataset, DatasetDict

from hf_seqgan.data.files import records
from hf_seqgan.data.reading import read_attribute_rows, read_rows
from hf_seqgan.errors import InputError

ROWS = {"text": ["Café, NA", "None", "你好"], "code": ["007", "NA", ""]}
CSV = 'text,code\n"Café, NA",007\nNone,NA\n你好,\n'
RECORDS = [dict(zip(ROWS, row, strict=True)) for row in zip(*ROWS.values(), strict=True)]
CHINESE = ["该生上课认真，积极参加体育锻炼。", "他的身体素质很好，能够完成老师布置的任务。", "希望你以后继续努力。"] * 5


@pytest.fixture
def saved(tmp_path):
    def save(content, name="rows.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    def save(sheets, start=(0, 0), merge=None):
        with xlsxwriter.Workbook(tmp_path / "rows.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                if merge:
                    sheet.merge_range(merge, "")
                for i, row in enumerate(rows):
                    sheet.write_row(start[0] + i, start[1], row)
        return tmp_path / "rows.xlsx"

    return save


def read(source, **options):
    return read_rows(source, attribute_columns=["code"], **options)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data[1].CSV", CSV),
        ("bom.csv", "\ufeff" + CSV.replace("\n", "\r\n")),
        ("mac.csv", CSV.replace("\n", "\r")),
        ("spaced.csv", 'code,text\n007, "Café, NA"\nNA, None\n,你好, \n'),
        ("dos.csv", CSV + "\x1a"),
        ("dos.json", json.dumps(RECORDS) + "\r\n\x1a"),
        ("title.csv", "Report, 2024\n\n" + CSV),
        ("notes.csv", "# Exported: today, by me\n" + CSV),
        ("blank.csv", CSV.replace("None", ",\n  \nNone") + "\n,\n"),
        ("header.csv", CSV.replace("text,code", " TEXT , Code")),
        ("decomposed.csv", CSV.replace("é, ", "e\u0301,\u00a0")),
        ("semicolons.csv", "text;code\nCafé, NA;007\nNone;NA\n你好;"),
        ("declared.csv", "sep=|\ntext|code\nCafé, NA|007\nNone|NA\n你好|"),
        ("trailing.csv", 'text,code\n"Café, NA",007,\nNone,NA,\n你好,,\n'),
        ("ragged.csv", 'text,code,note\n"Café, NA",007,call\nNone,NA,,\n你好,\n'),
        ("joined.csv", '\ufefftext,code\n"Café, NA",007\n\ufeff"Code","Text"\nNA,None\ntext,code\n你好,\n'),
        ("index.csv", ',code,text\n0,007,"Café, NA"\n1,NA,None\n2,,你好\n'),
        ("rows.tsv", "text\tcode\nCafé, NA\t007\nNone\tNA\n你好\t\n"),
        ("excel.txt", "text\tcode\nCafé, NA\t007\nNone\tNA\n你好\t\n".encode("utf-16")),
        ("rows.json", json.dumps(RECORDS, indent=1)),
        ("stream.json", "\n".join(json.dumps(record | {"x": [{"y": float("nan")}]}, indent=2) for record in RECORDS)),
        ("wrapped.json", json.dumps({"version": 1, "data": RECORDS})),
        ("columns.json", json.dumps(ROWS)),
        ("pandas.json", pd.DataFrame(ROWS).to_json()),
        ("split.json", pd.DataFrame(ROWS).to_json(orient="split")),
        ("rows.jsonl", '{"text": "Café, NA", "code": "007"}\n\n{"Text": "None", "code": "NA"}\n{"text": "你好"}'),
    ],
    ids=lambda value: value if isinstance(value, str) and value[-4:].strip(".").isalpha() else "",
)
def test_files_as_people_save_them_give_the_same_rows(saved, name, content):
    assert read(saved(content, name)) == ROWS


@pytest.mark.parametrize("make", [dict, pd.DataFrame, Dataset.from_dict, lambda rows: RECORDS])
def test_objects_give_the_same_rows(make):
    assert read(make(ROWS)) == ROWS


def test_typed_cells_read_as_a_person_sees_them(saved, tmp_path):
    frame = pd.DataFrame({"text": list("abc"), "code": [1, None, 2.5]})
    frame.to_parquet(tmp_path / "rows.parquet")
    assert read(frame)["code"] == read(tmp_path / "rows.parquet")["code"] == ["1", "", "2.5"]
    assert read(saved('{"text": "a", "code": 1.50}\n{"text": "b", "code": true}', "a.jsonl"))["code"] == [
        "1.5",
        "true",
    ]


def test_class_labels_become_their_names(tmp_path):
    rows = Dataset.from_dict({"text": list("abc"), "code": [1, 0, -1]}).cast_column(
        "code", ClassLabel(names=["n", "p"])
    )
    rows.to_parquet(tmp_path / "rows.parquet")
    DatasetDict(train=rows).save_to_disk(tmp_path / "folder")
    for source in (rows, tmp_path / "rows.parquet", tmp_path / "folder"):
        assert read(source)["code"] == ["p", "n", ""]
    assert read(rows.select([1, 0])) == {"text": ["b", "a"], "code": ["n", "p"]}


def test_a_repository_of_csv_files_keeps_values_as_typed(saved, tmp_path_factory, monkeypatch):
    saved("---\nconfigs:\n- config_name: default\n  data_files: train.csv\n---\n", "README.md")
    saved("text,code\nleft out,1\n", "other.csv")
    monkeypatch.setattr("datasets.config.HF_DATASETS_CACHE", tmp_path_factory.mktemp("cache"))
    assert read(saved(CSV, "train.csv").parent) == ROWS


def test_a_label_beside_images_is_not_taken_for_the_text():
    with pytest.raises(InputError, match="Choose the text_column"):
        read_rows(Dataset.from_dict({"image": [b"\xff\xd8"], "label": [1]}))


def test_only_hub_names_go_to_the_hub(monkeypatch):
    calls = []
    hub = DatasetDict(train=Dataset.from_dict(ROWS))
    monkeypatch.setattr("datasets.load_dataset", lambda *arguments: calls.append(arguments) or hub)
    for name in ("reviews.cvs", "data/reviews.csv", "reviews", "", "x" * 5000):
        with pytest.raises(InputError, match="No such file"):
            read(name)
    assert read("me/reviews", dataset_config="small") == ROWS
    assert calls == [("me/reviews", "small")]


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("seed", range(10))
def test_whatever_the_csv_module_writes_comes_back(tmp_path, delimiter, seed):
    rng = random.Random(seed)
    rows = [["x" + "".join(rng.choices("ab ,;|\"'\n字", k=rng.randrange(9))) + "y" for _ in "ab"] for _ in range(70)]
    with (tmp_path / "rows.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([["text", "code"], *rows])
    assert [list(row) for row in zip(*read(tmp_path / "rows.csv").values(), strict=True)] == rows


@pytest.mark.parametrize("block", [1, 30, 90])
def test_json_is_the_same_wherever_a_block_ends(saved, monkeypatch, block):
    monkeypatch.setattr(records, "_BLOCK", block)
    rows = [record | {"note": "}, {", "parts": [{"a": 1}, {"a": 2}]} for record in RECORDS]
    assert read(saved(json.dumps(rows, indent=2), "a.json")) == ROWS
    with pytest.raises(InputError, match="Line 4 "):
        read(saved("[" + ",\n".join([*map(json.dumps, rows), "{broken}", "{}]"]), "a.json"))


def test_a_broken_json_line_is_named(saved):
    with pytest.raises(InputError, match="Line 4 "):
        read(saved("\n".join([*map(json.dumps, RECORDS), "{broken", "{}"]), "a.jsonl"))


def test_a_column_may_change_its_type_far_down():
    codes = [1] * 25_000 + [2.5] * 20_000 + ["n/a"]
    assert read({"text": ["a"] * len(codes), "code": codes})["code"] == list(map(str, codes))


def test_unquoted_tsv_keeps_its_quotes(saved):
    texts = ['"Unclosed', "plain", 'nine inch"']
    assert read(saved("text\tcode\n" + "".join(f"{text}\t1\n" for text in texts), "a.tsv"))["text"] == texts


def test_one_column_needs_no_quotes(saved):
    assert read_rows(saved('text\nyes, please\n"no; thanks"\n')) == {"text": ["yes, please", "no; thanks"]}


def test_a_value_called_text_is_not_the_header(saved):
    with pytest.raises(InputError, match="'message', 'kind'"):
        read_rows(saved("message,kind\nhello,text\nbye,image\n"))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("comma.csv", "text,code\nhello, you,1\nbye,2\n", "Line 2 .* 3 cells instead of 2"),
        ("shifted.csv", "text,code\nbye,\nhello, you,\n", "Line 3 .* 3 cells instead of 2"),
        ("quote.csv", 'text,code\nhello,1\n"bye,2\nagain,3\n', "Line 3 .* stray quote"),
        ("twice.csv", "text,text\na,b\n", "2 columns named 'text'"),
        ("other.csv", "review,code\na,b\n", "text_column .* 'review', 'code'"),
        ("headless.csv", "The food was good.\nThe wine was not.\n", "could be a text"),
        ("counts.csv", "id,text,code\n1,a,x\n2,b,y\nTotal,2,2\n", "Line 4 .* footer"),
        ("totals.csv", "text,code\na,1\nb,2\nTotal,3\n", "'Total', looks like a footer"),
        ("unfilled.csv", "text,code\n,1\n", "Column 'text' .* is empty"),
        ("fenced.csv", "```csv\ntext\na\n```\n", "code fence"),
        ("unnamed.csv", "text\nhello,1\nbye,2\n", "Line 2 .* 2 cells instead of 1"),
        ("empty.csv", "", "no rows"),
        ("header.csv", "text,code\n", "no rows"),
        ("empty.txt", "\n \n", "no rows"),
        ("cut.json", '[{"text": "a"},\n{"text": "b"}', "Line 2 .* not valid JSON"),
        ("not.xlsx", CSV, "cannot be read as a workbook"),
        ("not.parquet", CSV, "cannot be read as Parquet"),
        ("image.txt", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a text file"),
    ],
)
def test_broken_files_name_the_cause(saved, name, content, message):
    with pytest.raises(InputError, match=message):
        read_rows(saved(content, name))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_chinese_needs_no_setting(saved, encoding):
    assert read_rows(saved("\n".join(["评语", *CHINESE]), encoding=encoding)) == {"评语": CHINESE}


@pytest.mark.parametrize(("text", "encoding"), [("Café £5", "cp1252"), ("Делу", "cp1251"), ("穿翰鄙急", "gbk")])
def test_the_encoding_setting_decides_an_ambiguous_file(saved, text, encoding):
    path = saved("plain words\r\n" * 2000 + text + "\r\nmore", "a.txt", encoding)
    assert read_rows(path, encoding=encoding)["text"][-2] == text


@pytest.mark.parametrize(("actual", "given"), [("utf-8", None), ("utf-8", "cp1252"), ("cp1252", None)])
def test_a_late_accent_counts(saved, actual, given):
    path = saved("plain words\n" * 30_000 + "a café’s menu", "a.txt", actual)
    assert read_rows(path, encoding=given)["text"][-1] == "a café’s menu"


def test_colour_codes_do_not_make_a_log_binary(saved):
    assert read_rows(saved("\x1b[32mok\x1b[0m\n\x1b[31mfailed\x1b[0m\n", "a.log")) == {"text": ["ok", "failed"]}


def test_the_encoding_setting_does_not_garble_unicode(saved):
    assert read(saved(CSV), encoding="cp1252") == ROWS
    with pytest.raises(InputError, match="Unknown encoding"):
        read_rows(saved("a", "a.txt"), encoding="klingon")


@pytest.mark.parametrize("start", [(0, 0), (3, 2)])
def test_a_workbook_with_a_title_and_notes(workbook, start):
    table = [["Report"], [], ["Text", "code"], *zip(*ROWS.values(), strict=True)]
    assert read(workbook({"notes": [["About"], ["Made today"]], "rows": table, "unused": []}, start)) == ROWS


@pytest.mark.parametrize(("start", "merge"), [((0, 0), "B2:B3"), ((2, 1), "C4:C5")])
def test_a_merged_cell_belongs_to_each_of_its_rows(workbook, start, merge):
    path = workbook({"rows": [["text", "code"], ["a", 3], ["b"], ["c"]]}, start, merge)
    assert read(path)["code"] == ["3", "3", ""]


def test_a_workbooks_errors_are_empty_cells(tmp_path):
    book = openpyxl.Workbook()
    for row in (["text", "code"], ["a", 1], ["#REF!", 2], ["b", "#N/A"]):
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx") == {"text": ["a", "b"], "code": ["1", ""]}


def test_no_sheet_of_rows_is_silently_ignored(workbook):
    path = workbook({"May": [["text"], ["a"]], "June": [["text"], ["b"]]})
    with pytest.raises(InputError, match="'May', 'June'"):
        read_rows(path)
    assert read_rows(path, sheet="june") == {"text": ["b"]}


def test_blank_lines_are_kept_on_request(saved):
    path = saved("a\n\nb\x0cc\n", "a.txt")
    assert read_rows(path, text_column="review", keep_empty=True) == {"review": ["a", "", "b\nc"]}
    assert read_rows(path) == {"text": ["a", "b\nc"]}


def test_columns_come_under_the_requested_names(saved):
    rows = read_rows(saved("Eat Type,TEXT\npub,a\n"), text_column="text", optional_columns=["area", "eatType"])
    assert list(rows.items()) == [("text", ["a"]), ("eatType", ["pub"])]


def test_requested_rows_need_no_text_but_no_typos(saved):
    assert read_attribute_rows(saved("id,City\n1,Rome\n"), ["city", "sport"]) == {"city": ["Rome"]}
    with pytest.raises(InputError, match="'sprot'"):
        read_attribute_rows(saved("city,sprot\nRome,judo\n"), ["city", "sport"])


def test_a_blank_row_is_a_row_in_every_table(saved, workbook, tmp_path):
    frame = pd.DataFrame({"text": ["a", None, "b"], "code": [1, None, 5]})
    frame.to_parquet(tmp_path / "rows.parquet")
    for source in (frame, tmp_path / "rows.parquet", saved(frame.to_json(orient="records"), "rows.json")):
        assert read_attribute_rows(source, ["code"])["code"] in (["1", "", "5"], ["1.0", "", "5.0"])
        assert read(source, keep_empty=True)["text"] == ["a", "", "b"]
        assert read(source)["text"] == ["a", "b"]
    for content in ("text,code\na,1\n,\n\nb,5\n\n", 'code\n1\n""\n5\n', "code\n1\n\n5\n\n\n"):
        assert read_attribute_rows(saved(content), ["code"]) == {"code": ["1", "", "5"]}
    assert read(workbook({"rows": [["text", "code"], ["a", 1], [], ["b", 5]]}), keep_empty=True)["code"] == [
        "1",
        "",
        "5",
    ]


def test_a_detected_encoding_is_named_with_a_line(saved, caplog):
    texts = ["Plain", "Le café est “très” bon", "Où est la gare ?"]
    with caplog.at_level(logging.INFO, "hf_seqgan"):
        assert read_rows(saved("\r\n".join(["text", *texts]), encoding="cp1252")) == {"text": texts}
    assert f"as windows-1252. If {texts[1]!r} looks wrong" in caplog.text


def test_a_lone_text_is_told_from_a_missing_file():
    with pytest.raises(InputError, match="put it in a list"):
        read_rows("The soup was cold.")


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pa.array([0.1, float("nan")], pa.float32()), ["0.1", ""]),
        (pa.array([Decimal(1), Decimal(0)], pa.decimal128(10, 8)), ["1.00000000", "0.00000000"]),
        (pa.array(["é".encode(), None]).dictionary_encode(), ["é", ""]),
    ],
)
def test_parquet_types_beside_columns_that_cannot_be_shown(tmp_path, column, expected):
    odd = {"end": pa.array([0, 2**60], pa.timestamp("us")), "raw": pa.array([b"a", b"\xff"]).view(pa.string())}
    pq.write_table(pa.table({"text": ["a", "b"], "code": column, **odd}), path := tmp_path / "rows.parquet")
    assert read(path) == {"text": ["a", "b"], "code": expected}
    with pytest.raises(InputError, match="'raw' is not text"):
        read_rows(path, text_column="raw")


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        *((pd.Series([0.1, 2, None], dtype=kind), ["0.1", "2", ""]) for kind in ("float16", "float32", "Float32")),
        (pd.Series([0.1, 2, None], dtype="float32").astype("category"), ["0.1", "2", ""]),
        (pd.PeriodIndex(["2024-03", "1970-01", None], freq="M"), ["2024-03", "1970-01", ""]),
        (pd.PeriodIndex(["2024Q3", "1969Q4", None], freq="Q"), ["2024Q3", "1969Q4", ""]),
    ],
)
def test_narrow_floats_and_periods_read_as_they_are_shown(tmp_path, column, expected):
    frame = pd.DataFrame({"text": ["a", "b", "c"], "code": column})
    frame.to_parquet(tmp_path / "rows.parquet")
    assert read(frame)["code"] == read(tmp_path / "rows.parquet")["code"] == expected


def test_periods_are_read_in_a_process_that_has_written_none(tmp_path):
    pd.DataFrame({"text": pd.PeriodIndex(["2024-03"], freq="M")}).to_parquet(path := tmp_path / "rows.parquet")
    code = "import sys; from hf_seqgan.data.reading import read_rows; print(*read_rows(sys.argv[1])['text'])"
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).split() == ["2024-03"]


def test_numpy_cells_read_as_python_cells_do():
    cells = [np.float32(0.1), np.float32(2), np.float16("nan"), np.True_]
    assert read({"text": list("abcd"), "code": cells})["code"] == ["0.1", "2", "", "true"]


@pytest.mark.parametrize(
    ("ending", "line"),
    [
        ("\nMade by Ann", 6),
        ("(3 rows)", 5),
        ("\nGenerated on May 2, 2025", 6),
        ("Source: shop,\nPage 1,", 5),
        ("Total,6", 5),
        ("Total reviews,3", 5),
        ("Total open tickets,17", 5),
        ("(3 rows),", 5),
        (",3 records", 5),
    ],
)
def test_a_footer_is_named(saved, workbook, ending, line):
    content = "text,code\na,1\nb,2\nc,3\n" + ending
    with pytest.raises(InputError, match=f"Line {line} .* footer"):
        read(saved(content))
    with pytest.raises(InputError, match=f"Line {line} .* footer"):
        read(workbook({"rows": [row.split(",") for row in content.splitlines()]}))


@pytest.mark.parametrize(
    "last", ["sum,1", "Total disaster,9", "no code,", "no code", "3 records,good", "\nafter a gap,4", "Note: good,2"]
)
def test_an_ordinary_last_row_is_no_footer(saved, last):
    assert read(saved("text,code\na,1\nb,2\nc,3\n" + last))["text"][3:] == [last.strip().partition(",")[0]]


def test_rows_may_leave_out_their_last_cells(saved):
    assert read(saved("text,code\na,1\nb\nc\nd"))["code"] == ["1", "", "", ""]
    assert read({"text": ["a", "b", "sum"], "code": [1, 2, 3]})["text"] == ["a", "b", "sum"]


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("opinion", ["Late, cold and dear", "A fine place", "Yes, yes, yes"]),
        ("Meinung", ["Spät, kalt; teuer", "Gut, sehr gut", "Nein, danke"]),
        ("SMILES", ["CCO", "CC(=O)O"]),
        ("first_name", ["Ann", "Bob"]),
        ("Customer Review", ["Good", "Bad"]),
    ],
)
def test_a_lone_column_needs_no_setting(saved, name, texts):
    for hint in ([], ["sep=,"]):
        assert read_rows(saved("\n".join([*hint, name, *texts]))) == {name: texts}


@pytest.mark.parametrize(
    "texts",
    [
        ["CCO", "CC(=O)OCCCC", "c1ccccc1O"],
        ["Ava", "Olivia", "Charlotte"],
        ["Mary Lee", "John Smith"],
        ["Anna", "John Jones", "Mary Lee"],
        ["Great", "The soup was cold", "Nice staff all round"],
        ["Great review", "Soup cold"],
        ["Yes, please", "No"],
    ],
)
def test_a_lone_column_without_a_header_loses_no_row(saved, workbook, texts):
    for path in (saved("\n".join(texts)), workbook({"rows": [[text] for text in texts]})):
        with pytest.raises(InputError, match="set header to false"):
            read_rows(path)
        assert read_rows(path, header=False) == {"text": texts}


@pytest.mark.parametrize("content", ['"Late, cold",7\nFine,8\n', "7\tLate, cold\n8\tFine\n", "Late, cold;7\nFine;8\n"])
def test_names_serve_for_columns_without_a_header(saved, content):
    assert read(saved(content), header=False) == {"text": ["Late, cold", "Fine"], "code": ["7", "8"]}
    with pytest.raises(InputError, match="set header to false"):
        read(saved(content))


def test_columns_without_a_header_have_numbers(saved):
    path = saved("1,Late and cold,bad\n2,Fine,good\n")
    with pytest.raises(InputError, match="'column_1', 'text', 'column_3'"):
        read(path, header=False)
    rows = read_rows(path, header=False, attribute_columns=["column_3", "column_1"])
    assert rows == {"text": ["Late and cold", "Fine"], "column_3": ["bad", "good"], "column_1": ["1", "2"]}
    assert read_attribute_rows(saved("Rome,judo\n"), ["city", "sport", "text"], header=False) == {
        "city": ["Rome"],
        "sport": ["judo"],
    }


def test_half_an_emoji_is_dropped(saved):
    given, texts = ["cut \ud83d", "\ude00 \U0001f600", "\\ud83d"], ["cut", "\U0001f600", "\\ud83d"]
    lines = "\n".join(json.dumps({"text": text}) for text in given)
    for source in (saved(lines, "a.jsonl"), saved(json.dumps(given), "a.json"), given):
        assert read_rows(source) == {"text": texts}


def test_lists_of_token_ids_are_texts(saved):
    ids = [[1, 20, 3], [4, 5, 6]]
    files = saved("[1,20,3]\r\n[4, 5, 6]\r\n", "a.jsonl"), saved(json.dumps(ids, indent=1), "a.json")
    for source in (ids, np.array(ids), list(map(tuple, ids)), Dataset.from_dict({"text": ids}), pd.Series(ids), *files):
        assert read_rows(source) == {"text": ["1 20 3", "4 5 6"]}
    assert read({"text": [["a", "b"], []], "code": ids}) == {"text": ["a b"], "code": ["[1, 20, 3]"]}
    with pytest.raises(InputError, match="Each row"):
        read_rows([("a text", 1)])


def test_any_short_name_heads_a_column_of_longer_texts(saved):
    texts = [f"Der Zug {number} kam sehr spät" for number in range(30)]
    assert read_rows(saved("\n".join(["Ihre Beschwerde", *texts]), "a.csv")) == {"Ihre Beschwerde": texts}
    with pytest.raises(InputError, match="could be a text"):
        read_rows(saved("\n".join(["Sehr gut", "Zu spät", *texts]), "b.csv"))
