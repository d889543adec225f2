import json
import logging
import re
from html.parser import HTMLParser

import pytest
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import PreTrainedTokenizerFast

from hf_seqgan import SeqGAN, fitting
from hf_seqgan.report.card import text_card
from hf_seqgan.report.examples import _pieces
from hf_seqgan.report.report import report_files


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed((folder / "report.html").read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes.update(dict(attributes))

    def handle_data(self, data):
        self.text += data


def read(file):
    return json.loads(file.read_text(encoding="utf-8"), parse_constant=pytest.fail)


def test_a_run_has_a_page_its_data_and_figures_without_text(run_folder, gan):
    report, page = read(run_folder / "report.json"), Page(run_folder)
    assert report["verdict"]["headline"] in page.text and page.tags.count("svg") >= 6
    assert all(text in page.text for text in report["samples"]["mle"])
    assert all(answer["text"] in page.text for answer in report["answers"])
    assert gan.info["evaluation"]["scores"] == report["scores"]
    card = (run_folder / "README.md").read_text(encoding="utf-8")
    assert report["verdict"]["headline"] in card and f"{report['scores']['mle']['self_bleu_4']:.3f}" in card
    for shared in (card, json.dumps(gan.info)):
        assert "Honestly" not in shared and "awful" not in shared and str(run_folder.parent) not in shared


def test_shaded_samples_are_the_first_ones_and_end_in_their_own_score(run_folder, gan):
    report = read(run_folder / "report.json")
    shaded = report["shaded"]["samples"]
    texts = report["samples"].get("seqgan", report["samples"]["mle"])[: len(shaded)]
    assert ["".join(text for text, _ in sample["tokens"]) for sample in shaded] == texts
    table = {"review": texts} | {name: values[: len(texts)] for name, values in report["sample_attributes"].items()}
    assert texts and [sample["p_real"] for sample in shaded] == pytest.approx(gan.score(table), abs=1e-4)


def test_the_bytes_of_one_character_are_shaded_together():
    alphabet = ["<s>", *pre_tokenizers.ByteLevel.alphabet()]
    backend = Tokenizer(models.BPE({token: i for i, token in enumerate(alphabet)}, []))
    backend.pre_tokenizer, backend.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, bos_token="<s>")
    assert _pieces(tokenizer, [0, *backend.encode("a好b").ids], [1, 2, 3, 4, 5]) == [("a", 1), ("好", 4), ("b", 5)]


def test_markup_in_three_training_rows_stays_text(tiny, tmp_path):
    column, value = "<i onclick='x'>类别", '"><img src=x>{{ 7 * 7 }}'
    rows = {"text": [f"<script>{word}</script> &amp;" for word in "你我他她"], column: [value] * 4}
    settings = tiny | {"num_train_epochs": 200, "keep": "last", "min_word_rows": 1}
    gan = SeqGAN.fit(rows, attribute_columns=[column], output_dir=tmp_path, **settings)
    page, report = Page(tmp_path), read(tmp_path / "report.json")
    assert report["rows"]["train"] == report["protocol"]["pool_size"] == 3
    assert not {"script", "img", "i", "link"} & set(page.tags) and not {"src", "href", "onclick"} & page.attributes
    assert all(text in page.text for text in (column, value, "copies its training text"))
    assert "<i " not in gan._repr_html_() and "<img" not in gan._repr_html_() and "类别" in gan._repr_html_()
    assert not {"bleu_4", "label_accuracy", "heldout_nll"} & report["scores"]["mle"].keys()
    assert [answer["grade"] for answer in report["answers"][:3]] == ["unknown"] * 3


def test_markup_in_samples_stays_text(run_folder, gan):
    examples = {"samples": {"mle": ["<script>&amp;"]}, "sample_attributes": {}}
    examples["shaded"] = {"num_rollouts": 1, "samples": [{"tokens": [("<img>", 0.5)], "p_real": 0.5}]}
    page = report_files(gan.info, examples, [])["report.html"]
    assert "&lt;script&gt;&amp;amp;" in page and "<img" not in page


def test_only_phases_that_ran_or_were_kept_are_shown(tiny, reviews, tmp_path):
    settings = tiny | {"num_train_epochs": 1, "adversarial_steps": 0, "discriminator_steps": 0}
    gan = SeqGAN.fit(reviews["review"], output_dir=tmp_path, **settings)
    assert read(tmp_path / "report.json")["shaded"] is None
    phases = {"mle": (12.34, 1500, "The time ran out."), "discriminator": (0, 0, None)}
    gan.info["phases"] = {
        name: dict(zip(("seconds", "steps", "stopped"), p, strict=True)) for name, p in phases.items()
    }
    page = report_files(gan.info, {"samples": {"mle": []}, "shaded": None}, [])["report.html"]
    card = text_card(gan.info, {}, "text").text
    for shown in (page, card):
        assert all(text in shown for text in ("1,500", "12.3 s", "The time ran out."))
        assert not re.search(r"[>|] ?(SeqGAN|Discriminator|Adversarial) ?[<|]|policy gradient", shown)
    assert "untrained" in card


@pytest.mark.parametrize("step", ["Assessment", "report_files"])
@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt])
def test_a_failing_report_loses_no_model(step, error, tiny, tmp_path, monkeypatch, caplog):
    def fail(*args):
        raise error

    monkeypatch.setattr(fitting, step, fail)
    settings = tiny | {"num_train_epochs": 1, "adversarial_steps": 0, "discriminator_steps": 0, "min_word_rows": 1}
    try:
        SeqGAN.fit(["a b", "b c", "c a"], output_dir=tmp_path, **settings)
    except KeyboardInterrupt:
        assert error is KeyboardInterrupt
    else:
        assert any(entry.levelno == logging.WARNING and "MemoryError" in entry.message for entry in caplog.records)
    assert len(SeqGAN.from_pretrained(tmp_path).sample(3, raw=True, seed=0)) == 3
