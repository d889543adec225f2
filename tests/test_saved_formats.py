"""Runs saved in every released format, on synthetic rows, with what they gave when they were saved."""

import json
from pathlib import Path

import pytest

from hf_seqgan import SeqGAN
from hf_seqgan.storage.folders import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_run_in_a_released_format_opens_whole(version):
    folder = Path(__file__).parent / "fixtures" / f"format-{version}"
    gan, then = SeqGAN.from_pretrained(folder), json.loads(folder.with_suffix(".json").read_text())
    assert gan.score(then["rows"]) == pytest.approx(then["scores"], abs=1e-5)
    assert {model: gan.nll(then["rows"], model=model) for model in then["nll"]} == pytest.approx(then["nll"], rel=1e-4)
    assert gan.sample(1, attributes={"mood": "glad"}, top_k=1)["text"][0] == then["greedy"]
    assert set(gan.sample(50, seed=0)["mood"]) == {"glad", "sad"}
    assert not gan.sample(1, attributes={"mood": "glad"}, top_k=1, novel=True)
