"""Tests with the `device` fixture run on each device that is present. The others only pretend that there is a GPU."""

import copy
from types import SimpleNamespace

import pytest
import torch

from hf_seqgan import SeqGAN, devices, monte_carlo_rewards
from hf_seqgan.evaluation.fluency import FluencyModel
from hf_seqgan.models import text_discriminator
from hf_seqgan.models.likelihood import token_log_probs, weighted_nll
from hf_seqgan.models.loading import as_scorer


@pytest.mark.parametrize(
    ("cuda", "mps", "environment", "expected"),
    [
        (False, False, {}, "cpu"),
        (True, False, {}, "cuda"),
        (False, True, {}, "mps"),
        (True, False, {"WORLD_SIZE": "2"}, "cuda"),
        (False, True, {"WORLD_SIZE": "2"}, "cpu"),
        (True, False, {"ACCELERATE_USE_CPU": "True"}, "cpu"),
    ],
)
def test_a_gpu_is_the_default(cuda, mps, environment, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    for name, value in ({"ACCELERATE_USE_CPU": "false", "WORLD_SIZE": "1"} | environment).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(devices, "MPS_TORCH", str(torch.__version__))
    assert devices.default_device() == expected
    monkeypatch.setattr(devices, "MPS_TORCH", "99.0")
    assert devices.default_device() == expected.replace("mps", "cpu")


@pytest.mark.parametrize(("gib", "expected"), [(1, 32), (24, 384)])
def test_batch_limits_follow_a_gpus_memory(gib, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(total_memory=gib * 2**30))
    monkeypatch.setattr(torch.mps, "recommended_max_memory", lambda: gib * 2**30)
    limits = [devices.batch_limit(torch.device(name), 32, per_gib=16) for name in ("cpu", "cuda", "mps")]
    assert limits == [32, expected, expected]


def test_likelihoods_gradients_and_rewards_are_those_of_the_cpu(device, players, all_sequences, exact_rewards):
    generator, discriminator = players()
    ids, log_probs, mask = all_sequences(generator, 3)
    moved, weights = copy.deepcopy(generator).to(device).train(), torch.randn(mask.shape)
    (-(weights * log_probs).sum()).backward()
    weighted_nll(moved, ids.to(device), weights.to(device)).backward()
    close = {"atol": 0.03, "rtol": 0, "check_device": False}  # A GPU's products may be rounded to ten bits.
    torch.testing.assert_close(token_log_probs(moved, ids.to(device)), log_probs.detach(), **close)
    torch.testing.assert_close(*([p.grad for p in model.parameters()] for model in (moved, generator)), **close)
    scores = as_scorer(discriminator, generator.config)(ids, ids[:, :0], None)
    rewards = monte_carlo_rewards(moved, discriminator.to(device), ids.to(device), num_rollouts=2000)
    torch.testing.assert_close(rewards, exact_rewards(ids, log_probs.detach(), mask, scores), **close)


@pytest.mark.parametrize("choice", [{}, {"generator_model": "causal", "discriminator_model": "encoder"}])
def test_a_run_trains_and_opens_on_the_device(device, choice, stock_models, reviews, tiny, tmp_path, monkeypatch):
    settings = tiny | {"num_train_epochs": 2, "learning_rate": 0.01, "adversarial_steps": 2, "num_rollouts": 2}
    settings |= {key: stock_models / name for key, name in choice.items()}
    trained = SeqGAN.fit(reviews, text_column="review", attribute_columns=["Stars"], output_dir=tmp_path, **settings)
    loaded = SeqGAN.from_pretrained(tmp_path)
    assert {next(model.parameters()).device.type for model in (trained.generator, loaded.discriminator)} == {device}
    rows = loaded.sample(40, candidates=2, raw=True, seed=0)
    scores = loaded.score(rows)
    monkeypatch.setattr(text_discriminator, "TEXTS_AT_ONCE", 3)
    assert scores == pytest.approx(SeqGAN.from_pretrained(tmp_path, device="cpu").score(rows), abs=0.01)


def test_the_fluency_judge_reads_on_the_device(device, stock_models, reviews):
    judge, on_cpu = (FluencyModel(str(stock_models / "causal"), name) for name in (None, "cpu"))
    assert judge._model.device.type == device
    assert judge.nll(reviews["review"]) == pytest.approx(on_cpu.nll(reviews["review"]), rel=0.01)
