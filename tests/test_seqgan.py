import inspect
import json
import logging
import math
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
import torch
from transformers import BertTokenizer, pipeline

from hf_seqgan import InputError, SeqGAN
from hf_seqgan.sampling.settings import SampleSettings

PRAISE = ("great", "fresh", "lovely")


def praises(text):
    return any(word in text for word in PRAISE)


def test_rows_have_the_users_columns_and_say_what_was_asked(gan):
    rows = gan.sample(300, attributes={"stars": 5}, novel=False, seed=0)
    assert rows.column_names == ["Stars", "review", "dish"]
    assert set(rows["Stars"]) == {"5"} and set(rows["dish"]) == {"pizza", "salad"}
    assert sum(praises(row["review"]) and row["dish"] in row["review"] for row in rows) > 270
    assert not any("<" in text or " ." in text for text in rows["review"])


def test_with_nothing_fixed_rows_follow_the_datas_mix(gan):
    counts = Counter(gan.sample(3000, seed=0)["Stars"])
    assert counts.total() == 3000 and counts["1"] / 3000 == pytest.approx(0.6, abs=0.03)


def test_a_seed_repeats_samples_and_no_seed_does_not(gan):
    assert gan.sample(20, seed=1)[:] == gan.sample(20, seed=1)[:] != gan.sample(20, seed=2)[:]
    assert gan.sample(20, raw=True)[:] != gan.sample(20, raw=True)[:]


def test_balance_gives_equal_shares(gan):
    assert set(Counter(gan.sample(90, balance="dish", seed=0)["dish"]).values()) == {30}


def test_requests_come_back_in_order_even_for_an_unseen_combination(gan, tmp_path):
    (tmp_path / "wanted.csv").write_text("DISH;stars\nsoup;5\npizza;1\nsoup;\n")
    rows = gan.sample(requests=tmp_path / "wanted.csv", seed=0)
    assert (rows["dish"][:], rows["Stars"][:]) == (["soup", "pizza", "soup"], ["5", "1", "1"])


def test_samples_begin_with_the_prompt(gan):
    assert all(
        text.startswith("Honestly, the soup") for text in gan.sample(9, prompt="Honestly, the soup", seed=0)["review"]
    )


def test_filters_hold_and_report_their_shortfall(gan, reviews, caplog):
    texts = gan.sample(40, unique=True, novel=True, temperature=1.5, seed=0)["review"][:]
    assert len(set(texts)) == 40 and not set(texts) & set(reviews["review"])
    with caplog.at_level(logging.WARNING):
        assert len(gan.sample(40, attributes={"Stars": 1, "dish": "soup"}, unique=True, novel=False, top_k=1)) == 1
    assert "only 1 of 40" in caplog.text and "dish=soup" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attributes": {"dish": "cake"}}, "'pizza', 'salad', 'soup'"),
        ({"attributes": {"dish": ""}}, "'pizza', 'salad', 'soup'"),
        ({"attributes": {"size": "big"}}, "'Stars', 'dish'"),
        ({"attributes": {"dish": "soup"}, "balance": "dish"}, "chosen twice"),
        ({"prompt": "Today the zebra"}, "zebra"),
        ({"temperature": 0}, "temperature"),
        ({"temprature": 1}, "Did you mean temperature"),
        ({"n": -1}, "at least 1"),
        ({"include": ["zebra"]}, "cannot write 'zebra'"),
        ({"include": ["soup"], "exclude": "Soup"}, "exclude forbids"),
        ({"include": [" "]}, "empty"),
        ({"min_length": 5, "max_length": 4}, "above the max_length"),
        ({"min_length": 50}, "shorter than min_length"),
    ],
)
def test_a_bad_request_names_its_cause(gan, options, message):
    with pytest.raises(InputError, match=message):
        gan.sample(**options)


def test_scores_do_not_depend_on_neighbours_and_equal_the_pipelines(gan, run_folder):
    texts = ["Today the soup was cold.", "", "the " * 90 + "soup", "Again the pizza was great!"]
    scores = gan.score(texts)
    assert scores == pytest.approx([gan.score([text, "x"])[0] for text in texts], abs=1e-6)
    classify = pipeline("text-classification", str(run_folder / "discriminator"), top_k=None)
    piped = [next(item["score"] for item in result if item["label"] == "real") for result in classify(texts)]
    assert scores == pytest.approx(piped, abs=1e-5)
    table = {"review": texts, "Stars": ["5"] * 4}
    assert gan.score(table) == gan.score(texts, attributes={"Stars": 5}) != scores


def test_the_generation_pipeline_takes_attributes(run_folder):
    torch.manual_seed(0)
    write = pipeline("text-generation", str(run_folder))
    for stars in ("1", "5"):
        results = write("Today the", attributes={"Stars": stars, "dish": "pizza"}, num_return_sequences=30)
        texts = [result["generated_text"] for result in results]
        assert sum(text.startswith("Today the pizza was") and praises(text) == (stars == "5") for text in texts) > 24


def test_evaluate_gives_the_stock_loss_as_heldout_nll(gan):
    text = "Today the soup was cold."
    ids = torch.tensor([[*gan.tokenizer(text).input_ids, gan.tokenizer.eos_token_id]])
    assert gan.evaluate([text], n=5)["heldout_nll"] == pytest.approx(gan.generator(ids, labels=ids).loss.item())


def test_an_unknown_word_costs_a_guess_or_the_mean_of_the_known_ones(gan):
    for text in ("Today the zebra was cold.", "was was zebra . . the Today"):
        ids = torch.tensor([[*gan.tokenizer(text).input_ids, gan.tokenizer.eos_token_id]])
        mean, known = gan.generator(ids, labels=ids).loss.item(), ids.numel() - 2
        charge = max(mean, math.log(len(gan.tokenizer)))
        assert gan.nll([text]) == pytest.approx((mean * known + charge) / (known + 1), rel=1e-4)


@pytest.mark.parametrize("version", [1, 2])
def test_a_tokenizer_from_another_run_is_noticed(version, run_folder, tmp_path):
    source = run_folder if version == 2 else Path(__file__).parent / "fixtures" / "format-1"
    file = shutil.copytree(source, tmp_path / "copy") / "tokenizer.json"
    file.write_text(file.read_text().replace("soup", "stew"))
    with pytest.raises(InputError, match="tokenizer is not the one"):
        SeqGAN.from_pretrained(tmp_path / "copy")


def test_a_save_that_was_killed_is_swept_up_by_the_next(gan, tmp_path):
    (tmp_path / ".saving-x" / "mle").mkdir(parents=True)
    for name in (".moving", "config.json"):
        (tmp_path / name).touch()
    gan.save_pretrained(tmp_path)
    assert not list(tmp_path.glob(".*")) and SeqGAN.from_pretrained(tmp_path)


def test_resuming_writes_a_missing_report_and_leaves_no_litter(run_folder, reviews, tiny, tmp_path):
    folder = shutil.copytree(run_folder, tmp_path / "run")
    before, names = json.loads((folder / "report.json").read_text()), sorted(path.name for path in folder.iterdir())
    (folder / "report.html").unlink()
    for name in (".saving-x", "checkpoint-7"):
        (folder / name).mkdir()
    job = tiny | {"text_column": "review", "attribute_columns": ["Stars", "dish"], "output_dir": folder}
    SeqGAN.fit(reviews, resume_from_checkpoint=True, **job)
    assert sorted(path.name for path in folder.iterdir()) == names
    assert json.loads((folder / "report.json").read_text())["answers"] == before["answers"]


def test_a_saved_copy_samples_alike_and_holds_no_pickle(gan, tmp_path):
    gan.save_pretrained(tmp_path)
    assert SeqGAN.from_pretrained(tmp_path).sample(9, seed=0)[:] == gan.sample(9, seed=0)[:]
    assert {path.suffix for path in tmp_path.rglob("*.*")} <= {".json", ".safetensors", ".py", ".md"}
    with pytest.raises(InputError, match="already holds"):
        gan.save_pretrained(tmp_path)


@pytest.mark.parametrize("name", ["mle/model.safetensors", "config.json", "tokenizer.json", "run_config.json"])
def test_a_damaged_run_is_refused(run_folder, tmp_path, name):
    file = shutil.copytree(run_folder, tmp_path / "copy") / name
    file.write_bytes(file.read_bytes()[:-40])
    with pytest.raises(InputError, match="damaged"):
        SeqGAN.from_pretrained(tmp_path / "copy")


def test_every_method_that_reads_a_file_takes_its_encoding(gan, tmp_path):
    rows = {"review": ["Today the café was cold.", "Again the soup was très stale."], "Stars": ["1", "1"]}
    lines = ["review;Stars", *(f"{text};1" for text in rows["review"])]
    (file := tmp_path / "rows.csv").write_text("\n".join(lines), encoding="cp1252")
    assert gan.nll(file, encoding="cp1252") == gan.evaluate(file, encoding="cp1252")["heldout_nll"] == gan.nll(rows)
    assert gan.sample(requests=file, encoding="cp1252", seed=0)["Stars"] == ["1", "1"]


def test_a_newer_format_is_refused(run_folder, tmp_path):
    file = shutil.copytree(run_folder, tmp_path / "copy") / "run_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="newer format 99"):
        SeqGAN.from_pretrained(tmp_path / "copy")


def test_a_handful_of_chinese_lines_trains_without_settings_or_files(tiny, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [f"{who}今天{what}。" for who in "我你他她" for what in ("跑步", "游泳", "打球")]
    texts = SeqGAN.fit(lines, **tiny | {"num_train_epochs": None}).sample(20, novel=False, seed=0)["text"]
    assert sum(text in lines for text in texts) > 10 and not any(" " in text for text in texts)
    assert not list(tmp_path.iterdir())


def test_generate_draws_open_attributes_for_each_text_from_matching_rows(gan):
    torch.manual_seed(0)
    ids = gan.generator.generate(attributes={"Stars": 5}, num_return_sequences=200, temperature=0.4)
    dishes = Counter(text.split()[2] for text in gan.tokenizer.batch_decode(ids, skip_special_tokens=True))
    assert dishes["soup"] < 6 and min(dishes["pizza"], dishes["salad"]) > 60


def test_score_refuses_attributes_that_would_replace_a_column(gan):
    for attributes in ({"review": "x"}, {"stars": 1}):
        with pytest.raises(InputError, match=r"Unknown attribute|given twice"):
            gan.score({"review": ["Today"], "Stars": ["5"]}, attributes=attributes)


def test_resuming_a_finished_run_returns_it_only_for_the_same_job(run_folder, reviews, tiny, gan):
    job = tiny | {"text_column": "review", "attribute_columns": ["Stars", "dish"], "output_dir": run_folder}
    assert SeqGAN.fit(reviews, resume_from_checkpoint=True, **job).sample(3, seed=0)[:] == gan.sample(3, seed=0)[:]
    with pytest.raises(InputError, match="checksum"):
        SeqGAN.fit({name: values[1:] for name, values in reviews.items()}, resume_from_checkpoint=True, **job)


def test_resuming_never_overwrites_a_file_of_the_users(reviews, tmp_path):
    (tmp_path / "checkpoint-1").mkdir()
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(InputError, match="README"):
        SeqGAN.fit(reviews["review"], output_dir=tmp_path, resume_from_checkpoint=True)


@pytest.mark.parametrize("form", ["object", "folder"])
def test_a_tokenizer_of_the_users_is_used_and_left_unchanged(form, reviews, tiny, tmp_path):
    words = sorted({word for text in reviews["review"] for word in re.findall(r"\w+|[.,!]", text.lower())})
    given = BertTokenizer(
        vocab={word: i for i, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
    )
    given.save_pretrained(tmp_path / "given")
    tokenizer = given if form == "object" else tmp_path / "given"
    gan = SeqGAN.fit(
        reviews["review"], tokenizer=tokenizer, output_dir=tmp_path / "run", **tiny | {"num_train_epochs": 5}
    )
    assert gan.tokenizer.get_vocab() == given.get_vocab() and given.bos_token is None
    (written,) = pipeline("text-generation", str(tmp_path / "run"))("today the", do_sample=False)
    assert re.match(r"today the ?\w+ was", written["generated_text"])
    assert sum(" was " in text for text in gan.sample(20, seed=0)["text"]) > 15
    assert str(tmp_path) not in (tmp_path / "run" / "run_config.json").read_text()


def test_the_named_keywords_of_sample_have_the_defaults_of_its_flags():
    named = {name: parameter.default for name, parameter in inspect.signature(SeqGAN.sample).parameters.items()}
    shared = {name: value for name, value in vars(SampleSettings()).items() if name in named}
    assert len(shared) > 5 and shared.items() <= named.items()


def test_a_device_is_used_or_refused(gan):
    assert gan.sample(3, seed=0, device="cpu")[:] == gan.sample(3, seed=0)[:]
    for attempt in (gan.sample, SeqGAN.fit):
        with pytest.raises(InputError, match="device 'cuda:99'"):
            attempt(device="cuda:99")
