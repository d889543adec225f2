"""What the adversarial phase does to a generator that is small enough to enumerate."""

import runpy
from pathlib import Path

import pytest
import torch
from torch import nn

from hf_seqgan import InputError, SeqGAN
from hf_seqgan.models.sampling import sample_sequences

POLICY_ONLY = {"discriminator_updates": 0, "keep": "last", "save_strategy": "no", "num_evaluations": 1}
POLICY_ONLY |= {"adversarial_steps": 40, "adversarial_learning_rate": 0.02, "adversarial_batch_size": 128}


def constant(texts):
    return [1.0] * len(texts)


@pytest.fixture
def divergence(all_sequences):
    """KL in nats a text, over the first four tokens. Without a second model, the negative entropy."""

    @torch.no_grad()
    def compute(model, other=None):
        own = all_sequences(model.eval(), 4)[1].sum(1)
        return float(own.exp() @ (own - (0 if other is None else all_sequences(other.eval(), 4)[1].sum(1))))

    return compute


def test_the_kl_term_holds_the_generator_near_the_mle_model(make_trainer, divergence):
    distances = []
    for weight in (0, 1):
        settings = {"discriminator_weight": 0, "kl_weight": weight, "entropy_weight": 0}
        trainer = make_trainer(reward_function=lambda texts: ["7" in text for text in texts], **POLICY_ONLY | settings)
        trainer.train_adversarial()
        distances.append(divergence(trainer.model, trainer.mle_model))
    assert distances[1] < distances[0] / 3


def test_the_entropy_term_widens_the_generator(make_trainer, divergence):
    settings = {"discriminator_weight": 0, "kl_weight": 0, "entropy_weight": 1}
    trainer = make_trainer(reward_function=constant, **POLICY_ONLY | settings)
    trainer.train_adversarial()
    assert -divergence(trainer.model) > -divergence(trainer.mle_model) + 0.3


@pytest.mark.parametrize("settings", [{}, {"recipe": "paper", "num_rollouts": 2, "baseline": True}])
def test_the_discriminator_alone_brings_an_untrained_generator_nearer_the_data(
    make_trainer, players, divergence, settings
):
    game = {"discriminator_steps": 60, "discriminator_updates": 1, "discriminator_batch_size": 64, "kl_weight": 0}
    game |= {"adversarial_learning_rate": 0.004}
    trainer = make_trainer(
        rows=2000, **POLICY_ONLY | game | {"num_train_epochs": 0, "adversarial_steps": 80} | settings
    )
    trainer.train()
    teacher, _ = players(8, seed=5)
    assert divergence(trainer.model, teacher) < divergence(trainer.mle_model, teacher) / 2


def test_rollouts_come_from_the_lagging_copy(make_trainer):
    def sevens_in_completions(lag):
        shares = []

        def reward(texts):
            if len(texts) > 128:  # More than the samples themselves.
                shares.append(sum(text.endswith("7") for text in texts) / len(texts))
            return [text.count("7") for text in texts]

        settings = {"discriminator_weight": 0, "recipe": "paper", "baseline": True, "num_rollouts": 2}
        (trainer := make_trainer(reward_function=reward, rollout_lag=lag, **POLICY_ONLY | settings)).train_adversarial()
        assert (sample_sequences(trainer.model, 500)[:, 1] == 7).float().mean() > 0.7
        return shares[-1]

    assert sevens_in_completions(1.0) < 0.5 < 0.7 < sevens_in_completions(0.5)


def test_an_objective_gets_the_gradient_that_autograd_gives(make_trainer):
    seen = []

    def objective(samples, rewards):
        seen.append((samples, rewards))
        return (samples.log_probs.sum(1).softmax(0) * rewards.sum(1)).sum()

    settings = {"adversarial_steps": 1, "optim": "sgd", "max_grad_norm": 0, "adversarial_learning_rate": 1}
    (trainer := make_trainer(objective=objective, **POLICY_ONLY | settings)).train_adversarial()
    ((samples, rewards),), start = seen, trainer.mle_model.requires_grad_()
    log_probs = start(samples.input_ids[:, :-1]).logits.log_softmax(2).gather(2, samples.input_ids[:, 1:, None])[..., 0]
    ((log_probs * samples.mask).sum(1).softmax(0) * rewards.sum(1)).sum().backward()
    for before, after in zip(start.parameters(), trainer.model.parameters(), strict=True):
        torch.testing.assert_close(before - after, before.grad, atol=1e-5, rtol=1e-3)


def test_maligan_brings_a_generator_nearer_the_data(make_trainer, players, divergence):
    maligan = runpy.run_path(Path(__file__).parents[2] / "examples" / "maligan.py")["maligan"]
    game = {"discriminator_steps": 60, "discriminator_updates": 1, "discriminator_batch_size": 64, "recipe": "paper"}
    game |= {
        "reward_mode": "sequence",
        "num_train_epochs": 0,
        "adversarial_steps": 80,
        "adversarial_learning_rate": 0.004,
    }
    (trainer := make_trainer(rows=2000, objective=maligan, **POLICY_ONLY | game)).train()
    teacher, _ = players(8, seed=5)
    assert divergence(trainer.model, teacher) < divergence(trainer.mle_model, teacher) / 2


class BagOfTokens(nn.Module):
    def __init__(self):
        super().__init__()
        self.weights = nn.Embedding(8, 1)

    def forward(self, input_ids, attention_mask):
        return (self.weights(input_ids)[..., 0] * attention_mask).sum(1)


def test_a_run_with_a_users_discriminator_opens_with_it_or_without(make_trainer, tmp_path):
    trainer = make_trainer(discriminator=(own := BagOfTokens()), keep="last")
    before = own.weights.weight.clone()
    trainer.train(), trainer.save_model()
    assert not torch.equal(before, own.weights.weight)
    SeqGAN.from_pretrained(tmp_path / "run").save_pretrained(tmp_path / "copy")
    with pytest.raises(InputError, match="discriminator of its own"):
        SeqGAN.from_pretrained(tmp_path / "copy").score(["3 7"])
    gan = SeqGAN.from_pretrained(tmp_path / "copy", discriminator=BagOfTokens())
    assert gan.score(["3 7"]) == pytest.approx([own.weights.weight[[1, 3, 7, 2]].sum().sigmoid().item()])
