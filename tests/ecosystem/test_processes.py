"""Real processes: two that share the work, and ones that are killed without warning."""

import csv
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pandas
import pytest

from hf_seqgan import SeqGAN

HERE = Path(__file__).parent
CONFIGS = HERE.parents[1] / "examples" / "accelerate"


@pytest.fixture
def start(tmp_path, reviews, tiny):
    settings = tiny | {"text_column": "review", "attribute_columns": ["Stars"], "num_train_epochs": 1, "keep": "last"}
    pandas.DataFrame(reviews).to_csv(tmp_path / "reviews.csv", index=False)
    (tmp_path / "holes.csv").write_text("Stars,review\n1,\n5,kept\n5,\n1,\n")
    (tmp_path / "job.json").write_text(json.dumps(settings | {"source": "reviews.csv", "rollout_lag": 0.5}))

    def run(*arguments):
        env = os.environ | {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
        result = subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=env, capture_output=True, timeout=900)
        assert result.returncode == 0, result.stderr.decode()[-3000:]
        return result.stdout.decode()

    return run


def launcher():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    return (
        "-m",
        "accelerate.commands.launch",
        "--config_file",
        CONFIGS / "several_gpus.yaml",
        "--main_process_port",
        port,
    )


def test_two_processes_stay_identical_draw_different_samples_resume_and_share_rows(start, tmp_path, reviews):
    start(*launcher(), HERE / "two_processes.py")
    first, second = (json.loads((tmp_path / f"rank-{rank}.json").read_text()) for rank in (0, 1))
    assert first["unbroken"] == second["unbroken"] == first["resumed"] == second["resumed"]
    assert not any("gloo" in (tmp_path / f"threads-{rank}").read_text() for rank in (0, 1))
    assert first["samples"] != second["samples"]
    assert "disk that all of them read" in first["apart"] == second["apart"]
    assert first["cli"] == second["cli"] == 0
    assert len(first["printed"].splitlines()) == 11 and not second["printed"]
    assert all(second[name] == [0] == first[name][:1] for name in ("sampled", "lone", "filled", "scored"))
    sampled, filled = (list(csv.DictReader(first[name][1:])) for name in ("sampled", "filled"))
    assert [row["Stars"] for row in sampled] == reviews["Stars"][:41] and len({row["review"] for row in sampled}) == 41
    assert len(first["lone"]) == 3 and all(row["review"] for row in filled) and filled[1]["review"] == "kept"
    alone = SeqGAN.from_pretrained(tmp_path / "cli").score(reviews)
    assert list(map(float, first["scored"][1:])) == pytest.approx(alone, abs=1e-5)


def test_a_run_killed_at_random_moments_resumes_to_the_same_weights(start):
    kills = os.environ.get("HF_SEQGAN_KILLS", "4")
    outcomes = json.loads(start(HERE / "killed_runs.py", kills))
    print(outcomes)
    assert len(outcomes) == int(kills) and all(outcome["same"] and outcome["tidy"] for outcome in outcomes)
    assert any(".staging" in outcome["left"] for outcome in outcomes)
