"""What the adversarial phase does to a generator that is small enough to enumerate."""

import runpy
from pathlib import Path

import pytest
import torch
from torch import nn

from hf_seqgan import InputError, SeqGAN
from hf_seqgan.models.loading import as_generator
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


class LikesSevens(nn.Module):
    def forward(self, input_ids):
        self.last_read = input_ids
        return (input_ids == 7).sum(1) - 3.0


def test_rollouts_come_from_the_lagging_copy(make_trainer):
    def sevens_in_completions(lag):
        judge, shares = LikesSevens(), []

        def objective(samples, rewards):
            shares.append((judge.last_read[:, -1] == 7).float().mean())
            return -((rewards - rewards.mean(0)) * samples.log_probs).sum(1).mean()

        settings = POLICY_ONLY | {"recipe": "paper", "num_rollouts": 2, "rollout_lag": lag}
        (trainer := make_trainer(discriminator=judge, objective=objective, **settings)).train_adversarial()
        assert (sample_sequences(trainer.model, 500)[:, -1] == 7).float().mean() > 0.7
        return shares[-1]

    assert sevens_in_completions(1.0) < 0.4 < 0.7 < sevens_in_completions(0.5)


class LikesLength(nn.Module):
    def forward(self, input_ids, attention_mask):
        return attention_mask.sum(1) - 4.0


def test_length_is_held_against_a_discriminator_that_pays_for_it(make_trainer):
    def length_after(**settings):
        settings = POLICY_ONLY | {"rows": 1000, "num_train_epochs": 4, "discriminator_steps": 0} | settings
        (trainer := make_trainer(discriminator=LikesLength(), reward_mode="sequence", **settings)).train()
        return (sample_sequences(trainer.model, 2000)[:, 1:] != 0).sum(1).float().mean() / trainer.rows.mean_length

    assert length_after() == pytest.approx(1, abs=0.05) and length_after(recipe="paper", baseline=True) > 1.15


def test_a_generator_that_is_too_narrow_is_widened_to_real_texts_variety(make_trainer):
    settings = {"rows": 300, "num_train_epochs": 20, "num_eval_samples": 300, "num_evaluations": 8}
    trainer = make_trainer(**POLICY_ONLY | settings | {"adversarial_steps": 8, "adversarial_learning_rate": 1e-9})
    trainer.pretrain_generator()
    as_generator(trainer.model).sharpen(1.25)
    trainer.train_adversarial()
    assert trainer.regulator.sharpness < 0.93
    assert trainer.kept.selection["last"]["self_bleu_4"] < trainer.kept.selection["mle"]["self_bleu_4"] - 0.02


@pytest.mark.parametrize("shape", [{}, {"tie_word_embeddings": True, "attributes": (3,)}])
def test_sharpening_scales_every_logit(players, shape):
    generator, ids = players(9, end=False, **shape)[0], torch.tensor([[0, 4, 5]])
    attribute_ids = torch.tensor([[2]])[:, : len(shape)]
    before = generator(ids, attribute_ids=attribute_ids).logits
    as_generator(generator).sharpen(0.8)
    torch.testing.assert_close(generator(ids, attribute_ids=attribute_ids).logits, 0.8 * before)


def test_an_objective_gets_the_gradient_that_autograd_gives(make_trainer):
    seen = []

    def objective(samples, rewards):
        seen.append((samples, rewards))
        return (samples.log_probs.sum(1).softmax(0) * rewards.sum(1)).sum()

    settings = {"adversarial_steps": 1, "optim": "sgd", "max_grad_norm": 0, "adversarial_learning_rate": 1}
    settings |= {"recipe": "paper", "num_rollouts": 1}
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
