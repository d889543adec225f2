import ast
import random
import re

import pytest
import torch
from huggingface_hub import ModelCard
from markdown_it import MarkdownIt
from transformers import GPT2Config, GPT2LMHeadModel

from hf_seqgan import SeqGAN, train_tokenizer
from hf_seqgan.report.card import text_card

MARKUP = [
    "`",
    "```",
    "|",
    "\\",
    "\n",
    "\r",
    "\n---\n",
    "<b>",
    "[a](b)",
    "*",
    "'",
    '"',
    "{{x}}",
    "# ",
    " ",
    "好",
    "&lt;",
]


def model_card(*given):
    return text_card(*given).content


def parsed(card):
    return MarkdownIt("commonmark").enable("table").parse(ModelCard(card).text)


def python_blocks(card):
    return [token.content for token in parsed(card) if token.type == "fence" and token.info == "python"]


@pytest.fixture
def fine_tuned_folder(reviews, tiny, tmp_path):
    tokenizer = train_tokenizer([*reviews["review"], "Stars: 1\n5"], "bpe")
    tokenizer.save_pretrained(tmp_path / "base")
    torch.manual_seed(0)
    config = GPT2Config(vocab_size=len(tokenizer), bos_token_id=1, eos_token_id=2, n_embd=32, n_layer=2, n_head=4)
    config.update({"embd_pdrop": 0, "attn_pdrop": 0, "resid_pdrop": 0, "initializer_range": 0.1})
    GPT2LMHeadModel(config).save_pretrained(tmp_path / "base")
    settings = tiny | {"generator_model": tmp_path / "base", "learning_rate": 0.01, "adversarial_steps": 0}
    SeqGAN.fit(reviews, text_column="review", attribute_columns=["Stars"], output_dir=tmp_path / "run", **settings)
    return tmp_path / "run"


@pytest.mark.parametrize("fixture", ["run_folder", "fine_tuned_folder"])
def test_the_usage_works_when_pasted(fixture, request, monkeypatch, capsys):
    monkeypatch.chdir(folder := request.getfixturevalue(fixture))
    assert (folder / "report.html").exists()
    blocks = python_blocks((folder / "README.md").read_text(encoding="utf-8"))
    assert len(blocks) == 2
    torch.manual_seed(0)
    for block in blocks:
        exec(block, {})
        printed = capsys.readouterr().out
        assert len(re.findall("awful|cold|stale", printed)) >= 4  # The example asks for one star.


@pytest.mark.parametrize("seed", range(30))
def test_names_and_values_stay_text(seed):
    rng = random.Random(seed)
    column, value, text_column = ("".join(rng.choices(MARKUP, k=6)) for _ in range(3))
    card = model_card({}, {column: [value]}, text_column, "me/run")
    plain = model_card({}, {"a": ["b"]}, "c", "me/run")

    def structure(card):
        return [(token.type, [child.type for child in token.children or ()]) for token in parsed(card)]

    assert structure(card) == structure(plain)
    assert ModelCard(card).data.to_dict() == ModelCard(plain).data.to_dict()
    spans = [child.content for token in parsed(card) for child in token.children or () if child.type == "code_inline"]
    assert [ast.literal_eval(span) for span in spans[-2:]] == [column, value]
    constants = {node.value for node in ast.walk(ast.parse(python_blocks(card)[0])) if isinstance(node, ast.Constant)}
    assert {column, value, text_column, "me/run"} <= constants


def test_only_a_hub_name_is_the_base_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret/model").mkdir(parents=True)

    def card(model):
        return model_card({"settings": {"generator_model": model, "discriminator_model": model}}, {}, "text")

    assert ModelCard(card("distilbert/distilgpt2")).data.base_model == "distilbert/distilgpt2"
    for model in (None, "secret/model", "/home/secret", "~/secret", "../secret"):
        assert ModelCard(card(model)).data.base_model is None
        assert "secret" not in card(model)
