import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from huggingface_hub import HfApi, ModelCard
from PIL import Image
from transformers import TrainerCallback

from hf_seqgan.cli.main import main
from hf_seqgan.errors import InputError
from hf_seqgan.images.gan import ImageGAN

MODEL = {"config.json", "model.safetensors"}
FILES = {"README.md", "run_config.json", "samples.png", *MODEL, *(f"discriminator/{name}" for name in MODEL)}


def files_in(folder):
    return {file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file()}


def same_weights(first, second):
    pairs = ((first.generator, second.generator), (first.discriminator, second.discriminator))
    return all(torch.equal(v, b.state_dict()[key]) for a, b in pairs for key, v in a.state_dict().items())


class Crash(TrainerCallback):
    def on_step_begin(self, args, state, control, **kwargs):
        if state.global_step == 4:
            raise ZeroDivisionError


@pytest.fixture(scope="module")
def saved(noise_folder, brief, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    return ImageGAN.fit(noise_folder, output_dir=folder, **brief), folder


@pytest.mark.parametrize("loss", ["minimax", "non-saturating", "wgan-clip", "wgan-gp"])
def test_each_loss_learns_which_half_is_bright(tmp_path, brief, loss):
    for number in range(20):
        Image.fromarray(np.array([[200 + number, 40 + number]] * 2, np.uint8)).save(tmp_path / f"{number}.png")
    options = {"steps": 250, "learning_rate": 3e-3, "discriminator_learning_rate": 1e-2, "weight_clip": 0.1}
    gan = ImageGAN.fit(tmp_path, **brief | options, loss=loss)
    assert gan.sample_pixels(200, seed=0).mean((0, 1, 2)).tolist() == pytest.approx([0.82, 0.19], abs=0.12)
    assert ("wasserstein" in gan.info["held_out"]) == ("jsd" not in gan.info["held_out"]) == loss.startswith("wgan")
    assert (max(weights.abs().max() for weights in gan.discriminator.parameters()) <= 0.1) == (loss == "wgan-clip")


def test_a_saved_run_gives_the_same_samples(saved):
    gan, folder = saved
    loaded = ImageGAN.from_pretrained(folder)
    assert files_in(folder) == FILES
    assert same_weights(gan, loaded)
    assert loaded.info == gan.info
    assert loaded.sample(3, seed=1) == gan.sample(3, seed=1) != gan.sample(3, seed=2)
    assert gan.sample(1) != gan.sample(1)
    assert ModelCard.load(folder / "README.md").data.pipeline_tag == "unconditional-image-generation"


# With 100 steps, the checkpoint falls after the first move and between two checks of the gap.
@pytest.mark.parametrize("pace", [{}, {"max_gap": 2, "steps": 100}], ids=["timed", "paced"])
def test_resuming_repeats_an_unbroken_run_on_a_dynamic_data_set(noise_folder, brief, tmp_path, pace):
    settings = brief | {"initial_blur": 2, "loss": "wgan-gp", "discriminator_steps": 2, "save_steps": 3}
    settings |= {"gradient_accumulation_steps": 2} | pace
    with pytest.raises(ZeroDivisionError):
        ImageGAN.fit(noise_folder, output_dir=tmp_path / "run", callbacks=[Crash()], **settings)
    resuming = settings | {"output_dir": tmp_path / "run", "resume_from_checkpoint": True}
    edited = shutil.copytree(noise_folder, tmp_path / "edited")
    shutil.copy(edited / "00.png", edited / "01.png")
    with pytest.raises(InputError, match="checksum of the images"):
        ImageGAN.fit(edited, **resuming)
    resumed = ImageGAN.fit(noise_folder, **resuming)
    assert same_weights(resumed, ImageGAN.fit(noise_folder, **settings))
    assert not same_weights(resumed, ImageGAN.fit(noise_folder, **settings | {"initial_blur": 1}))


def test_nothing_is_overwritten(saved, noise_folder, brief, tmp_path):
    gan, folder = saved
    (mine := tmp_path / "samples.png").write_text("mine")
    for attempt in (
        lambda: gan.save_grid(mine),
        lambda: gan.save_pretrained(folder),
        lambda: gan.save_pretrained(tmp_path),
        lambda: ImageGAN.fit(noise_folder, output_dir=tmp_path, **brief),
    ):
        with pytest.raises(InputError, match=r"exists|already"):
            attempt()
    assert mine.read_text() == "mine"


def test_bad_requests_name_their_cause(saved, noise_folder, tmp_path):
    gan, folder = saved
    config = shutil.copytree(folder, tmp_path / "edited") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"hidden_size": 9}))
    for attempt, message in (
        (lambda: ImageGAN.from_pretrained(config.parent), "damaged"),
        (lambda: ImageGAN.fit(noise_folder, step=3), "Did you mean steps"),
        (lambda: ImageGAN.fit(noise_folder, loss="hinge"), "wgan-gp"),
        (lambda: ImageGAN.fit(folder), "at least 10 images"),
        (lambda: gan.sample(0), "n should be"),
        (lambda: gan.sample(10**9), "at most"),
        (lambda: gan.save_grid(tmp_path / "grid.csv"), "png"),
    ):
        with pytest.raises(InputError, match=message):
            attempt()


def test_only_the_runs_own_files_are_uploaded(saved, monkeypatch):
    uploaded = set()
    for name in ("create_repo", "repo_info", "list_repo_files"):
        monkeypatch.setattr(HfApi, name, mock.MagicMock())
    upload = mock.Mock(
        side_effect=lambda folder_path, **_: uploaded.update(files_in(Path(folder_path))) or mock.DEFAULT
    )
    monkeypatch.setattr(HfApi, "upload_folder", upload)
    saved[0].push_to_hub("me/noise")
    assert uploaded == FILES


def test_the_command_line_trains_and_writes_a_grid(noise_folder, brief, tmp_path):
    flags = [f"--{name}={value}" for name, value in brief.items()]
    assert main(["train-images", str(noise_folder), f"--output_dir={tmp_path / 'run'}", *flags]) == 0
    assert main(["sample", str(tmp_path / "run"), "-n", "4", "--seed", "5", "--output", str(tmp_path / "a.png")]) == 0
    sheet, last = Image.open(tmp_path / "a.png"), ImageGAN.from_pretrained(tmp_path / "run").sample(4, seed=5)[-1]
    assert sheet.size == (13, 9)
    assert np.array_equal(sheet.crop((7, 5, 13, 9)), last)


def test_two_processes_end_with_the_same_weights_and_pace(noise_folder, brief, tmp_path):
    """Only one process finds its samples close, so they agree on the pace only by sharing their gaps."""
    settings = brief | {"discriminator_steps": 2, "initial_blur": 2, "max_gap": 0.6}
    script = (
        "from hf_seqgan.images.gan import ImageGAN; import os, torch\n"
        "from hf_seqgan.images import trainer\n"
        "trainer.energy_gap = lambda *_: float(os.environ['RANK'])\n"
        "pace = trainer.Pace(0.6, 12); trainer.Pace = lambda *_: pace\n"
        f"gan = ImageGAN.fit({str(noise_folder)!r}, output_dir='run', **{settings})\n"
        "weights = [*gan.generator.parameters(), *gan.discriminator.parameters(), torch.tensor(pace.forced_moves)]\n"
        "torch.save(torch.nn.utils.parameters_to_vector(weights), os.environ['RANK'])"
    )
    (tmp_path / "train.py").write_text(script)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2", "--main_process_port", port]
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    subprocess.run([sys.executable, *launch, "train.py"], cwd=tmp_path, env=environment, check=True)
    assert torch.equal(torch.load(tmp_path / "0"), torch.load(tmp_path / "1"))
    assert files_in(tmp_path / "run") == FILES
