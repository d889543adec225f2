"""The code in the README, the docs and examples/, run at a small size."""

import importlib.util
import itertools
import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pandas
import pytest
import yaml
from accelerate.commands.config.config_args import load_config_from_file
from PIL import Image
from transformers import AutoModelForSequenceClassification, AutoTokenizer

import hf_seqgan
from hf_seqgan import ImageGAN, SeqGAN, fitting
from hf_seqgan.cli.main import build_parser, main
from hf_seqgan.storage import hub
from hf_seqgan.training.settings import ModelSettings

ROOT = Path(__file__).parents[2]
TUTORIALS = sorted((ROOT / "docs").glob("tutorial-*.md"))
PAGES = [ROOT / "README.md", *sorted(set((ROOT / "docs").glob("*.md")) - set(TUTORIALS))]
SENTIMENT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
COMMAND = re.compile(r"(?:hf-seqgan|scripts/demo|accelerate launch .*?-m hf_seqgan)(.*)")


@pytest.fixture(scope="module")
def table(reviews):
    rows = pandas.DataFrame(reviews).set_axis(["stars", "text", "topic"], axis=1)
    return rows.assign(intent=rows.topic, comment=rows.text, grade=rows.stars, age=rows.index % 9)


@pytest.fixture(scope="module")
def trained(table, tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    SeqGAN.fit(
        table, attribute_columns=["topic", "stars", "intent"], output_dir=folder, **tiny | {"num_train_epochs": 2}
    )
    return folder


@pytest.fixture
def workplace(empty_folder, table, stock_models, monkeypatch):
    """A folder with the files that the manual names, in which the Hub is local."""
    shutil.copytree(ROOT / "examples", "examples")
    Path("coco").mkdir()
    for name in ("reviews.csv", "samples.csv", "train.csv", "test.csv"):
        table.to_csv(name, index=False)
    for name in ("samples.txt", "test.txt", "candidates.txt", "coco/train.txt", "coco/test.txt"):
        Path(name).write_text("\n".join(table.text[:60]))
    table.to_excel("pupils.xlsx", index=False)
    table.assign(text=table.text.where(table.index > 4)).to_excel("orders.xlsx", index=False)
    table[["topic"]][:5].to_csv("wanted.csv", index=False)
    for name, kind in (("distilbert/distilgpt2", "causal"), ("sentence-transformers/all-MiniLM-L6-v2", "encoder")):
        shutil.copytree(stock_models / kind, name)

    labels = {"id2label": {0: "NEGATIVE", 1: "POSITIVE"}}
    for part in (AutoTokenizer, AutoModelForSequenceClassification):
        part.from_pretrained(stock_models / "encoder", **labels).save_pretrained(SENTIMENT)
    Path("molecules").mkdir()
    Path("molecules/train.smi").write_text("\n".join(map("".join, itertools.product(["C", "CC", "N", "CO"], repeat=3))))
    shutil.copy("examples/molecules.py", "scoring.py")

    Path("photos").mkdir()
    for shade in range(12):
        Image.new("L", (8, 8), 20 * shade).save(f"photos/{shade}.png")
    monkeypatch.setattr(hub, "push", lambda save, name, **_: save(Path(name), name))


@pytest.fixture
def empty_folder(tiny, tmp_path, monkeypatch):
    """Training is short in it."""
    monkeypatch.chdir(tmp_path)
    fit_images = ImageGAN.fit
    monkeypatch.setattr(ImageGAN, "fit", lambda source, **settings: fit_images(source, **settings | {"steps": 2}))
    fit, builtin_rows = fitting.fit, fitting.builtin_rows
    small = tiny | {"num_train_epochs": 1, "adversarial_steps": 1, "discriminator_steps": 1, "num_evaluations": 1}
    shapes = set(ModelSettings.names())

    def short_fit(run_class, source, settings, temporary, parent=None):
        short = {name: value for name, value in small.items() if not (parent and name in shapes)}
        return fit(run_class, source, settings | short, temporary, parent)

    monkeypatch.setattr(fitting, "fit", short_fit)
    monkeypatch.setattr(fitting, "builtin_rows", lambda: builtin_rows(200))


def blocks_of(page):
    return re.findall(r"```(bash|python)\n(.*?)```", page.read_text(), re.DOTALL)


def run_block(language, code, names):
    """Code that opens with `# name.py` is saved under that name. Experiments are only parsed; their tests run them."""
    if language == "python":
        if file := re.match(r"# (\w+\.py)\n", code):
            Path(file[1]).write_text(code)
        exec(code, names)
        return
    for line in code.replace("\\\n", " ").splitlines():
        if match := COMMAND.match(line):
            arguments = ["train"] * line.startswith("scripts/demo") + shlex.split(match[1], comments=True)
            if arguments[0] == "experiment":
                assert build_parser().parse_args(arguments).experiment
            else:
                assert main(arguments) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_code_on_each_page_runs(page, workplace, table, trained):
    names = {"samples": table, "references": table, "training": table, "rows": []}
    names["gan"] = SeqGAN.from_pretrained(trained)
    for language, code in blocks_of(page):
        shutil.rmtree("run", ignore_errors=True)
        if not re.search(r'output_dir[ =]"?run\b(?!-)', code):
            shutil.copytree(trained, "run")
        run_block(language, code, names)


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.stem)
def test_each_tutorial_runs_from_an_empty_folder(page, empty_folder, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    names = {}
    for language, code in blocks_of(page):
        run_block(language, code, names)
    (output,) = re.findall(r"--output (\S+)", page.read_text())
    assert len(Path(output).read_text().splitlines()) > 100


@pytest.mark.parametrize(
    ("module", "package", "extra"),
    [
        ("experiments.curves", "matplotlib", "plots"),
        ("experiments.mode_collapse_plots", "matplotlib", "plots"),
        ("evaluation.bleu_metric", "evaluate", "metric"),
    ],
)
def test_a_missing_extra_is_named(module, package, extra, monkeypatch):
    for name in {package, *(name for name in sys.modules if name.startswith(f"{package}."))}:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(hf_seqgan.InputError, match=f"needs the {extra} extra: pip install {package}$"):
        runpy.run_path(importlib.util.find_spec(f"hf_seqgan.{module}").origin)


def test_the_reference_has_every_public_name():
    listed = re.findall(r"^\.\. auto\w+:: (\w+)", (ROOT / "docs" / "api.md").read_text(), re.MULTILINE)
    assert set(hf_seqgan.__all__) <= set(listed)


@pytest.mark.parametrize(
    "command",
    [
        "coco.py coco/train.txt coco/test.txt",
        "attributes.py",
        "chinese.py 表.csv 文本 项目",
        "hub_model.py test.txt",
        "maligan.py test.txt",
        "own_discriminator.py test.txt",
        "cheerful.py test.txt",
        "molecules.py molecules/train.smi",
    ],
)
def test_each_example_trains_and_prints(command, workplace, monkeypatch, capsys):
    if "molecules" in command:
        pytest.importorskip("rdkit")
    rows = [
        f"{who}{when}{what}。,{what}" for who in "我你他她" for when in ("今天", "昨天") for what in ("跑步", "游泳")
    ]
    Path("表.csv").write_text("\n".join(["文本,项目", *rows]), encoding="utf-8")
    monkeypatch.setattr(sys, "argv", command.split())
    runpy.run_path(f"examples/{sys.argv[0]}", run_name="__main__")
    assert len(capsys.readouterr().out.splitlines()) >= 5 and list(Path("runs").glob("*/run_config.json"))


@pytest.mark.parametrize("file", sorted((ROOT / "examples" / "accelerate").iterdir()), ids=lambda file: file.stem)
def test_accelerate_reads_each_config(file):
    assert load_config_from_file(str(file)).num_processes == yaml.safe_load(file.read_text())["num_processes"]


def test_the_image_example_trains(workplace):
    runpy.run_path("examples/images.py", run_name="__main__")
    assert list(Path().rglob("samples.png"))
