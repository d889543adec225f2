"""Runs saved in every released format, on synthetic rows, with what they gave when they were saved."""

import json
from pathlib import Path

import pytest

from hf_seqgan import InputError, SeqGAN
from hf_seqgan.storage.folders import FORMAT_VERSION

FOLDERS = sorted((Path(__file__).parent / "fixtures").glob("format-*/"))


def test_every_format_has_a_saved_run():
    assert {f"format-{version}" for version in range(1, FORMAT_VERSION + 1)} <= {folder.name for folder in FOLDERS}


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_a_run_in_a_released_format_opens_whole(folder, tmp_path):
    gan, then = SeqGAN.from_pretrained(folder), json.loads(folder.with_suffix(".json").read_text())
    assert gan.score(then["rows"]) == pytest.approx(then["scores"], abs=1e-5)
    assert {model: gan.nll(then["rows"], model=model) for model in then["nll"]} == pytest.approx(then["nll"], rel=1e-4)
    assert gan.sample(1, attributes={"mood": "glad"}, top_k=1, raw=True)["text"][0] == then["greedy"]
    assert set(gan.sample(50, seed=0)["mood"]) == {"glad", "sad"} and "Self-BLEU" in gan._repr_html_()
    with pytest.raises(InputError, match="copies of the corpus"):
        gan.sample(1, attributes={"mood": "glad"}, top_k=1)
    gan.save_pretrained(tmp_path)
    assert SeqGAN.from_pretrained(tmp_path).sample(9, seed=0)[:] == gan.sample(9, seed=0)[:]
