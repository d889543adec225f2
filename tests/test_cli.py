import csv
import io
import json
import subprocess
import sys

import pytest
import yaml

from hf_seqgan.cli.main import main


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch, reviews):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lines.txt").write_text("\n".join(reviews["review"]))
    (tmp_path / "empty.txt").touch()
    (tmp_path / "typo.yaml").write_text("hiden_size: 3")

    def call(*arguments):
        try:
            code = main(list(map(str, arguments)))
        except SystemExit as exit:
            code = exit.code
        return code, *capsys.readouterr()

    return call


def test_help_imports_nothing_heavy():
    result = subprocess.run([sys.executable, "-X", "importtime", "-m", "hf_seqgan", "train", "-h"], capture_output=True)
    imported = {line.split()[-1] for line in result.stderr.decode().splitlines()}
    assert b"--num_rollouts" in result.stdout and not imported & {"torch", "numpy", "transformers", "datasets"}


@pytest.mark.parametrize(
    "command",
    ["train a.csv --init_from RUN", "fill RUN a.csv", "score RUN a.csv", "top-up RUN a.csv dish --text_column note"],
)
def test_a_wrong_column_beside_a_run_fails_before_the_slow_imports(run_folder, tmp_path, command):
    (tmp_path / "a.csv").write_text("note,Stars\nfine,5\n")
    arguments = [sys.executable, "-X", "importtime", "-m", "hf_seqgan", *command.split()]
    arguments[arguments.index("RUN")] = run_folder
    errors = subprocess.run(arguments, capture_output=True, text=True, cwd=tmp_path).stderr
    assert "error: There is no column" in errors and " torch\n" not in errors


def test_train_reads_yaml_under_flags_and_prints_only_samples(cli, tiny, tmp_path):
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(tiny | {"source": "lines.txt"}))
    code, out, _ = cli("train", "--config", "tiny.yaml", "--hidden_size", 24, "--baseline", "false")
    assert code == 0 and len(out.splitlines()) == 10 and " the " in out
    settings = json.loads((tmp_path / "runs/lines/run_config.json").read_text())["settings"]
    assert (settings["hidden_size"], settings["embedding_size"], settings["baseline"]) == (24, 16, False)
    assert not list((tmp_path / "runs/lines").glob("checkpoint-*"))


def test_paragraphs_are_written_as_paragraphs_and_a_run_that_can_only_copy_is_kept(cli, tiny, tmp_path, caplog):
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(tiny | {"adversarial_steps": 0, "num_train_epochs": 60}))
    (tmp_path / "poems.txt").write_text("\n\n".join(f"the {a}\nthe {b}" for a in "abcd" for b in "abcd"))
    assert cli("train", "poems.txt", "--unit", "paragraph", "--config", "tiny.yaml")[0] == 0
    assert "corpus" in caplog.text
    code, out, _ = cli("sample", "runs/poems", "-n", 3, "--raw", "--top_k", 1)
    assert code == 0 and [poem.count("the") for poem in out.split("\n\n")] == [2, 2, 2]


def test_train_without_a_file_uses_the_builtin_corpus(cli, tiny, tmp_path):
    (tmp_path / "tiny.yaml").write_text(yaml.safe_dump(tiny | {"num_train_epochs": 0.01}))
    code, out, _ = cli("train", "--config", "tiny.yaml")
    assert code == 0 and out.startswith("text,city,gender,sport,cognition,emotion,will,adaptation")


def test_sample_prints_what_python_returns(cli, run_folder, gan):
    code, out, _ = cli("sample", run_folder, "-n", 7, "--set", "Stars=1", "--temperature", 0.9, "--seed", 3)
    assert code == 0
    assert list(csv.DictReader(io.StringIO(out))) == list(
        gan.sample(7, attributes={"Stars": 1}, temperature=0.9, seed=3)
    )


def test_sample_reads_requests_in_the_given_encoding(cli, run_folder, tmp_path):
    (tmp_path / "wanted.csv").write_bytes("dish;für\nsoup;Zoë\npizza;André\n".encode("cp1252"))
    code, out, _ = cli("sample", run_folder, "--requests", "wanted.csv", "--encoding", "cp1252", "--seed", 0)
    assert code == 0 and [row["dish"] for row in csv.DictReader(io.StringIO(out))] == ["soup", "pizza"]


def test_standard_output_is_utf_8_in_any_locale(cli, tmp_path, monkeypatch):
    (tmp_path / "rows.csv").write_text("text,项目\na b,跑\nb c,游\n", encoding="utf-8")
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written := io.BytesIO(), "ascii"))
    assert cli("evaluate", "rows.csv", "--references", "rows.csv", "--attribute_columns", "项目")[0] == 0
    assert "label_accuracy_项目" in written.getvalue().decode()


def test_score_prints_one_number_for_each_line(cli, run_folder, gan, tmp_path):
    texts = ["Today the soup was cold.", "", "soup soup"]
    (tmp_path / "candidates.txt").write_text("\n".join(texts) + "\n")
    _, out, _ = cli("score", run_folder, "candidates.txt")
    assert list(map(float, out.split())) == pytest.approx(gan.score(texts), abs=1e-6)


def test_evaluate_scores_a_file_or_a_run(cli, run_folder):
    _, out, _ = cli("evaluate", "lines.txt", "--references", "lines.txt", "--tokenize", "whitespace", "--json")
    assert json.loads(out)["bleu_4"] == pytest.approx(1)
    assert cli("sample", run_folder, "-n", 200, "--seed", 1, "--raw", "--output", "rows.csv")[0] == 0
    scores = json.loads(cli("evaluate", run_folder, "--references", "rows.csv", "--json")[1])
    assert scores["label_accuracy_dish"] > 0.9 and 0 < scores["heldout_nll"] < 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train missing.txt", "missing.txt"),
        ("train empty.txt", "empty.txt"),
        ("train lines.txt --attribute_columns stars", "stars"),
        ("train lines.txt --epochs 3", "--epochs"),
        ("train lines.txt --text-column a", "did you mean --text_column?). See `hf-seqgan train --help`"),
        ("sample RUN --set dish=green salad", "in quotes"),
        ("train lines.txt --num_rollouts 0", "num_rollouts"),
        ("train lines.txt --dropout much", "dropout"),
        ("train lines.txt --config typo.yaml", "hidden_size"),
        ("train lines.txt --config missing.yaml", "missing.yaml"),
        ("train lines.txt --output_dir RUN", "already holds"),
        ("train lines.txt --output_dir lines.txt", "lines.txt"),
        ("train --stop_words the lines.txt", "before the flags"),
        ("train lines.txt --report_to nowhere", "nowhere"),
        ("sample nowhere", "nowhere"),
        ("sample .", "not a finished run"),
        ("sample RUN --set dish", "COLUMN=VALUE"),
        ("sample RUN --output lines.txt", "lines.txt"),
        ("sample RUN -n 2000000 --output many.xlsx", "A worksheet holds"),
        ("sample RUN --include zebra --output rows.csv", "zebra"),
        ("sample RUN --top_k 1 --output rows.csv", "copies of the corpus"),
        ("top-up RUN lines.txt Stars", "no column 'Stars'"),
        ("fill RUN lines.txt --output lines.txt", "already exists"),
        ("score RUN missing.txt", "missing.txt"),
        ("evaluate lines.txt --references lines.txt --temperature 2", "temperature"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(cli, run_folder, tmp_path, arguments, cause):
    before = {path: path.stat().st_mtime_ns for folder in (tmp_path, run_folder) for path in folder.rglob("*")}
    code, out, err = cli(*(run_folder if word == "RUN" else word for word in arguments.split()))
    errors = [line for line in err.splitlines() if line and "Loading weights" not in line]
    assert code and not out and len(errors) == 1 and cause in errors[0]
    assert before == {path: path.stat().st_mtime_ns for folder in (tmp_path, run_folder) for path in folder.rglob("*")}
