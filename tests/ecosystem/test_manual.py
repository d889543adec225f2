"""The code in the README, the docs and examples/, run at a small size."""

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

from hf_seqgan import ImageGAN, SeqGAN, fitting
from hf_seqgan.cli.main import build_parser, main
from hf_seqgan.storage import hub
from hf_seqgan.training.settings import ModelSettings

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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
def workplace(table, tiny, stock_models, tmp_path, monkeypatch):
    """A folder with the files that the manual names, in which training is short and the Hub is local."""
    monkeypatch.chdir(tmp_path)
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
    monkeypatch.setattr(hub, "push", lambda save, name, **_: save(Path(name), name))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_code_on_each_page_runs(page, workplace, table, trained):
    """Experiments are only parsed here; their own tests run them."""
    names = {"samples": table, "references": table, "training": table, "rows": []}
    blocks = re.findall(r"```(bash|python)\n(.*?)```", page.read_text(), re.DOTALL)
    for language, code in blocks:
        shutil.rmtree("run", ignore_errors=True)
        if not re.search(r'output_dir[ =]"?run\b(?!-)', code):
            shutil.copytree(trained, "run")
        if language == "python":
            names.setdefault("gan", SeqGAN.from_pretrained(trained))
            exec(code, names)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            if match := COMMAND.match(line):
                arguments = ["train"] * line.startswith("scripts/demo") + shlex.split(match[1], comments=True)
                if arguments[0] == "experiment":
                    assert build_parser().parse_args(arguments).experiment
                else:
                    assert main(arguments) == 0, line
    for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
        assert (page.parent / link).exists(), link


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
