import json

import pytest
import torch
from datasets import Dataset
from PIL import Image
from sklearn.datasets import load_digits

from hf_seqgan.experiments import digits, mode_collapse
from hf_seqgan.experiments import mode_collapse_blobs as blobs
from hf_seqgan.experiments.digits_judge import DigitJudge
from hf_seqgan.experiments.settings import DigitsSettings, ModeCollapseSettings
from hf_seqgan.images.dynamic import staged
from hf_seqgan.images.pixels import open_table, read_images


def stacked(rows):
    return torch.stack([row["pixel_values"] for row in rows])


@pytest.mark.parametrize("modes", [2, 3, 4, 8])
def test_the_blob_measures_tell_true_data_from_collapse_and_from_mixtures(modes):
    torch.manual_seed(0)
    images = stacked(blobs.blob_dataset(modes, 960, staged).__getitems__(list(range(960))))
    # A two-dimensional normal has 1 - exp(-4.5) of its mass within three deviations.
    ideal = {"modes_covered": modes, "balance": 1, "clean_share": 0.989}
    assert blobs.measure(images, modes) == pytest.approx(ideal, abs=0.01)
    collapsed = blobs.measure(images[::modes], modes)
    assert (collapsed["modes_covered"], collapsed["balance"]) == (1, 0)
    for junk in ((images + images.roll(1, 0)) / 2, 0 * images, torch.rand_like(images)):
        assert blobs.measure(junk, modes)["modes_covered"] == 0


def test_the_modes_start_as_one_and_move_outward():
    dataset = blobs.blob_dataset(4, 4, staged)
    rows = [row | {"offset": [0.0, 0.0]} for row in dataset.rows]
    for move in range(6):
        radii = blobs.locate(stacked(dataset.change(rows, 0.12 * move + 0.01))).norm(dim=1)
        assert radii.tolist() == pytest.approx([2 * move] * 4, abs=0.01)


def test_quick_mode_collapse(tmp_path):
    table = mode_collapse.run(ModeCollapseSettings(output_dir=str(tmp_path), quick=True))
    rows = json.loads((tmp_path / "results.json").read_text())
    assert [(row["arm"], row["seed"], row["modes"]) for row in rows] == [
        (arm, 0, 4) for arm in ("static", "timed", "dynamic", "wgan")
    ]
    assert [row["arm"] for row in rows if "forced_moves" in row] == ["dynamic"]
    assert {row["r1_penalty"] for row in rows} == {0}
    assert "modes_covered" in table
    assert {file.name for file in tmp_path.glob("*.png")} == {"centres-4.png", "overlap.png"}


def test_quick_digits(tmp_path):
    small = load_digits()
    pictures = [Image.fromarray((15 * image).astype("uint8")) for image in small.images[:300]]
    Dataset.from_dict({"image": pictures, "label": small.target[:300]}).to_parquet(tmp_path / "digits.parquet")
    digits.run(DigitsSettings(output_dir=str(tmp_path / "out"), quick=True, data=str(tmp_path / "digits.parquet")))
    rows = {row["arm"]: row for row in json.loads((tmp_path / "out/results.json").read_text())}
    assert rows.keys() == {"real", *digits.ARMS}
    assert rows["real"]["recognised"] > 0.8 > rows["wgan"]["recognised"]


def test_the_judge_reads_unseen_digits_and_rejects_noise(real_data):
    table = open_table(real_data / "mnist/train.parquet").shuffle(seed=0, keep_in_memory=True).take(2000)
    images, labels = read_images(table) / 255, torch.tensor(table["label"][:])
    judge = DigitJudge(images[300:], labels[300:])
    torch.manual_seed(0)
    unseen = images[:300]
    assert (judge.read(unseen) == labels[:300]).float().mean() > 0.85
    scrambled = unseen.flatten(1)[:, torch.randperm(784)].view_as(unseen)
    for junk in (torch.rand_like(unseen), scrambled):
        assert judge.measure(junk)["recognised"] < 0.1
