import json

import pytest

from hf_seqgan.cli.main import main
from hf_seqgan.experiments import oracle


def rows_of(name, folder, *options):
    assert main(["experiment", name, "--quick", "--seeds", "0", "--output_dir", str(folder), *map(str, options)]) == 0
    assert (folder / f"{name}.png").stat().st_size > 1000
    return json.loads((folder / "results.json").read_text())


@pytest.fixture
def captions(tmp_path, reviews):
    (folder := tmp_path / "captions").mkdir()
    for name, start in (("train", 0), ("test", 1), ("published_copier_samples", 1)):
        (folder / f"{name}.txt").write_text("\n".join(reviews["review"][start::3]))
    return folder


def test_the_oracle_experiment_has_every_arm_and_resumes(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(oracle, "PAPER_CNN", {})
    rows = rows_of("oracle", tmp_path)
    first = {row["arm"]: row for row in reversed(rows)}
    assert first.keys() == {"oracle", "mle", "mle-cooled", "paper", "constant", "tuned-mle", "default"}
    # For the oracle itself both measures estimate its entropy, which no other model can beat on held-out data.
    assert first["oracle"]["oracle_nll"] == pytest.approx(first["oracle"]["heldout_nll"], abs=0.5)
    assert min(rows, key=lambda row: row["heldout_nll"])["arm"] == "oracle"
    assert "| paper | 1.0 |" in capsys.readouterr().out

    (tmp_path / "results.json").write_text(json.dumps([row for row in rows if row["arm"] != "default"]))
    assert [row | {"seconds": 0} for row in rows_of("oracle", tmp_path)] == [row | {"seconds": 0} for row in rows]
    assert main(["experiment", "oracle", "--output_dir", str(tmp_path)]) == 2
    assert "quick=True" in capsys.readouterr().err


def test_the_coco_experiment_puts_our_rows_beside_published_ones(tmp_path, captions):
    rows = {row["arm"]: row for row in rows_of("coco", tmp_path / "out", "--data", captions)}
    assert rows["published copier"]["bleu_4"] == pytest.approx(1)
    assert rows["seqgan"]["bleu_4"] < rows["real training text"]["bleu_4"] and rows["mle"]["heldout_nll"] > 0


def test_the_batch_size_experiment_compares_at_equal_updates_and_equal_samples(tmp_path, captions):
    rows = rows_of("batch-size", tmp_path / "out", "--data", captions, "--batch_sizes", 400, 800)
    assert [(row["arm"], row.get("samples_seen")) for row in rows] == [
        *[("real", None), ("mle", None)],
        *[("batch 4", 4), ("batch 4", 8), ("batch 8", 8), ("batch 4, rollouts", 4)],
    ]
    assert all(0 <= row["discriminator_accuracy"] <= 1 for row in rows[1:])
