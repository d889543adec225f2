import os
import subprocess
import sys

import numpy as np
import pytest

from hf_seqgan.errors import InputError
from hf_seqgan.evaluation.bleu_metric import PooledBleu

# Against the pool, "a b c" has 3 of 3 words and 1 of 2 pairs. "a b" is a reference.
EXPECTED = {"bleu_2": (0.5**0.5 + 1) / 2, "self_bleu_2": ((2 / 3 / 2) ** 0.5 + np.exp(1 - 3 / 2)) / 2}


@pytest.fixture
def metric(tmp_path):
    return PooledBleu(cache_dir=tmp_path)


def test_strings_in_batches(metric):
    metric.add_batch(predictions=["a b c <pad>"])
    metric.add(prediction="a b <pad> <pad>")
    assert metric.compute(references=["a b <pad>", "c", "d"], max_order=2) == pytest.approx(EXPECTED)


def test_padded_token_ids(metric):
    samples, references = np.array([[1, 2, 3, 0], [1, 2, 0, 0]]), np.array([[1, 2, -100], [3, 0, 0], [4, 0, 0]])
    scores = metric.compute(predictions=samples, references=references, max_order=2, pad_token_id=0)
    assert scores == pytest.approx(EXPECTED)


def test_self_bleu_needs_no_references(metric):
    assert metric.compute(predictions=["a b", "a b", ""], max_order=2) == {"self_bleu_2": pytest.approx(2 / 3)}


def test_references_paired_by_row_are_refused(metric):
    with pytest.raises(InputError, match="one flat list"):
        metric.compute(predictions=["a b"], references=[["a b"]])
    with pytest.raises(InputError, match="one pool"):
        metric.add(prediction="a b", reference="a b")


def test_evaluate_loads_it_offline(tmp_path):
    script = (
        "import evaluate; from hf_seqgan.evaluation import bleu_metric;"
        "print(evaluate.load(bleu_metric.__file__).compute(predictions=['a b', ''], references=['a b'])['bleu_2'])"
    )
    environment = os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1", "HF_EVALUATE_OFFLINE": "1"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True).strip() == "0.5"
