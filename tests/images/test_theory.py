import math

import numpy as np
import pytest
import torch
from scipy.spatial.distance import jensenshannon
from scipy.stats import norm

from hf_seqgan.experiments import mode_collapse_blobs as blobs
from hf_seqgan.experiments.mode_collapse_overlap import exact_jsd, train_discriminator
from hf_seqgan.images.losses import discriminator_loss, generator_loss
from hf_seqgan.images.models import ImageDiscriminator, ImageGANConfig
from hf_seqgan.images.settings import ImageTrainingSettings


@pytest.mark.parametrize("distance", [0.0, 1.0, 2.5, 10.0])
def test_a_trained_discriminator_nears_the_best_one_and_its_estimate_the_exact_divergence(distance):
    trainer = train_discriminator(distance, steps=200, rows=3000, discriminator_learning_rate=2e-3)
    line = np.linspace(-10, 20, 6000)
    exact = jensenshannon(norm.pdf(line), norm.pdf(line, distance)) ** 2
    assert exact_jsd(distance) == pytest.approx(exact, abs=1e-6)
    assert trainer.evaluate()["eval_gan/jsd"] == pytest.approx(exact, abs=0.02)

    mean = distance * blobs.directions(1)
    centres = torch.randn(2000, 2) + mean * torch.randint(2, (2000, 1))
    real, generated = norm.pdf(centres).prod(1), norm.pdf(centres - mean).prod(1)
    found = trainer.discriminator(blobs.render(centres)).sigmoid().detach().numpy()
    assert np.abs(found - real / (real + generated)).mean() < 0.04


def test_the_critic_estimates_the_distance_between_two_points():
    torch.manual_seed(0)
    critic = ImageDiscriminator(ImageGANConfig(image_shape=[1, 5, 5], hidden_size=16))
    real, generated = torch.zeros(32, 1, 5, 5), torch.full((32, 1, 5, 5), 0.2)
    optimizer = torch.optim.Adam(critic.parameters(), 3e-3)
    for _ in range(300):
        optimizer.zero_grad()
        discriminator_loss(critic, real, generated, ImageTrainingSettings(loss="wgan-gp")).backward()
        optimizer.step()
    # The penalty is soft: at a distance of 1, the loss -s + 10 (s - 1)^2 is least at the slope s = 1.05.
    assert (critic(real) - critic(generated)).mean().item() == pytest.approx(1.05, abs=0.03)


@pytest.mark.parametrize("loss", ["minimax", "non-saturating", "wgan-clip", "wgan-gp"])
def test_losses_match_their_formulas_for_a_linear_discriminator(loss):
    def judge(images):  # Its slope is 5 everywhere.
        return images.flatten(1) @ torch.tensor([3.0, 4.0])

    real, generated = torch.tensor([[[[0.2, 0.1]]]]), torch.tensor([[[[-0.1, -0.05]]]])
    d_real, d_generated = 1 / (1 + math.exp(-1.0)), 1 / (1 + math.exp(0.5))
    value = math.log(d_real) + math.log(1 - d_generated)
    expected = {
        "minimax": (-value + 0.1 * 25, math.log(1 - d_generated)),
        "non-saturating": (-value + 0.1 * 25, -math.log(d_generated)),
        "wgan-clip": (-1.5, 0.5),
        "wgan-gp": (-1.5 + 10 * 16, 0.5),
    }
    game = ImageTrainingSettings(loss=loss, r1_penalty=0.1)
    found = discriminator_loss(judge, real, generated, game).item(), generator_loss(judge(generated), loss).item()
    assert found == pytest.approx(expected[loss], rel=1e-5)
