import bz2
import gzip
import lzma
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

import pyarrow as pa
import pytest

from hf_seqgan.data.corpus import load_corpus
from hf_seqgan.data.reading import read_rows
from hf_seqgan.errors import InputError

PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def texts(source, **settings):
    return read_rows(source, **settings)["text"]


def test_several_files_each_get_the_reader_of_one():
    files = {
        "all/bus.csv": "text,code\na,007,\n",
        "all/more/rail.jsonl": '{"Code": 8, "Text": "b"}',
        "all/train_notes.csv.gz": gzip.compress(b"Title\n\ncode;id;text\nNA;1;c\n"),
    }
    save(files | {"all/README.md": "About", "all/.DS_Store": b"\0\xff", "all/empty.csv": "text,code\n"})
    with zipfile.ZipFile("all.zip", "w") as archive:
        for name, content in (files | {"__MACOSX/all/._bus.csv": b"\0\xff"}).items():
            archive.writestr(name, content)
    for source in ("all", "all.zip", list(files), tuple(map(Path, files)), "all/**/[bt r]*.*", ["all/", "all/bus.csv"]):
        assert read_rows(source, attribute_columns=["code"]) == {"text": list("abc"), "code": ["007", "8", "NA"]}


def test_the_file_that_lacks_a_column_is_named():
    save({"a.csv": "text,code\na,1\n", "b.csv": "text,kind\nb,2\n"})
    with pytest.raises(InputError, match=r"no column 'code' in b\.csv"):
        load_corpus(["a.csv", "b.csv"], attribute_columns=["code"])
    assert read_rows("*.csv", optional_columns=["code"]) == {"text": ["a", "b"], "code": ["1", ""]}


def test_a_list_of_texts_is_not_taken_for_files():
    save({"docs/a.txt": "a"})
    for given in (["docs"], ["docs/a.txt", "hello"], ["example.com", "example.org"], ["See notes.txt"], ["/"]):
        assert texts(given) == given
    for given in (["x.csv", "y.csv"], ["docs/a.txt", "docs/b.log"]):
        with pytest.raises(InputError, match="No such file"):
            texts(given)


@pytest.mark.parametrize(
    "pattern", ["set/{}.txt", "set/data/{}-00000-of-00001.txt", "set/{}/rows.txt", "set/shop_{}.txt"]
)
def test_a_folder_in_which_every_file_names_a_split(pattern):
    save({pattern.format("train"): "a\nb", pattern.format("dev"): "c", pattern.format("test"): "d"})
    assert {name: rows["text"][:] for name, rows in load_corpus("set").items()} == {
        "train": ["a", "b"],
        "validation": ["c"],
    }


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files(suffix):
    packed = PACKERS[suffix]("text;code\ncafé;1\n".encode("utf-16"))
    save({f"a.CSV.{suffix}": packed, f"cut.csv.{suffix}": packed[:-9]})
    assert texts(f"a.CSV.{suffix}") == ["café"]
    with pytest.raises(InputError, match="cannot be read"):
        texts(f"cut.csv.{suffix}")


@pytest.mark.parametrize("name", ["a.zip", "a.tar.gz"])
def test_other_archives_are_not_read_as_text(name):
    save({name: gzip.compress(b"text")})
    with pytest.raises(InputError, match="Unpack it"):
        texts(name)


def test_verse_keeps_its_lines_and_wrapped_prose_is_joined():
    poems = [
        "Shall I compare thee to a summer's day\nThou art more lovely and more temperate",
        "old pond\n  a frog jumps in",
    ]
    prose = [f"Letter {i} came late and said that the harvest was poor in the hills. " * 4 + "Bye." for i in range(3)]
    save({"poems.txt": "\r\n \r\n\r\n".join(poems), "prose.txt": "\n\n".join(textwrap.fill(p, 60) for p in prose)})
    assert texts(["poems.txt", "prose.txt"], unit="paragraph") == poems + prose


def test_each_file_as_one_text():
    save({"letters/1.txt": "Dear Ann,\n\nall is well.\n", "letters/2.md": "Bye\n"})
    assert texts("letters", unit="file") == ["Dear Ann,\n\nall is well.", "Bye"]


def test_names_and_comments_of_sequences_are_not_texts():
    fasta = ";old style\r\n>a, the first\r\nMKV\r\nLL \r\n\r\n>b\r\nacgt"
    save({"a.fa.gz": gzip.compress(fasta.encode()), "a.smi": "SMILES Name\n# note\n\nCC#N nitrile 1\n CCO\tethanol\n"})
    assert texts(["a.fa.gz", "a.smi"]) == ["MKVLL", "acgt", "CC#N", "CCO"]


@pytest.mark.parametrize(
    "content",
    [
        "ID SMILES\nZ1 CCO\nZ2 CC#N\nID SMILES\n",
        "Compound ID\tcanonical_smiles\nZ 1\tCCO\nZ 2\tCC#N\n",
        "Structure\tID\nCCO\ta\nCC#N\tb",
        '"smiles","name"\n"CCO","a"\n"CC#N","b"',
        "CCO,a\nCC#N,b",
        "CCO ethanol, pure\nCC#N",
    ],
)
def test_molecules_are_found_under_any_header(content):
    save({"a.smi": content, "b.smi": "smiles product\nC CCO\nN CC#N"})
    assert texts("a.smi") == read_rows("b.smi", text_column="Product")["Product"] == ["CCO", "CC#N"]


def test_sequence_files_are_known_by_their_content():
    fasta, fastq = ">p1 a\r\nACG\r\nT\r\n\r\n>p2\r\nGGC", "@r1\nACGT\n+r1\n@III\n@r2\nGGC\n+\nIII\n"
    save(files := {"a.txt": fasta, "a.pep": fasta, "a.fastq": fastq, "b.txt": fastq})
    assert texts(list(files)) == ["ACGT", "GGC"] * 4
    for lines in (["> are you in?", "yes", "> when?", "NOW"], ["@ann", "thanks", "+1", "ok"]):
        save({"chat.txt": "\n".join(lines)})
        assert texts("chat.txt") == lines


def test_a_wrong_column_fails_before_the_slow_imports():
    save({"a.csv": "text,code\na,1\n", "b.csv": "text,kind\nb,2\n"})
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "hf_seqgan",
        "train",
        "a.csv",
        "b.csv",
        "--attribute_columns",
        "code",
    ]
    lines = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert any(line.startswith("error: There is no column 'code' in b.csv") for line in lines)
    assert not {line.split()[-1] for line in lines} & {"torch", "transformers", "datasets"}
