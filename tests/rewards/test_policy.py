import pytest
import torch

from hf_seqgan import monte_carlo_rewards
from hf_seqgan.models.likelihood import scored_mask, token_log_probs, weighted_nll
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.rewards.policy import advantages


def gradient(loss, model):
    return torch.cat([part.flatten() for part in torch.autograd.grad(loss, list(model.parameters()))])


def toy_reward(ids, *_):
    return 0.3 * (ids[:, 1:] == 4).sum(1) + 0.4 * (ids[:, 2] == 3)


@pytest.mark.parametrize("end", [True, False])
@pytest.mark.parametrize("stride", [1, 2, None])
@pytest.mark.parametrize(("baseline", "kl_weight"), [(False, 0.0), (True, 0.0), (True, 0.3)])
def test_the_policy_gradient_equals_the_enumerated_one(players, all_sequences, end, stride, baseline, kl_weight):
    reference, generator = players(5, end, seed=1)[0], players(5, end, seed=2)[0]
    ids, log_probs, _ = all_sequences(generator, 3)
    log_ratio = (log_probs - all_sequences(reference, 3)[1].detach()).sum(1)
    exact = gradient(-(log_probs.sum(1).exp() * (toy_reward(ids) - kl_weight * log_ratio)).sum(), generator)

    count = 60_000
    samples = sample_sequences(generator, count, max_new_tokens=3)
    weights = advantages(
        monte_carlo_rewards(generator, toy_reward, samples, num_rollouts=1, stride=stride or 9),
        scored_mask(generator, samples),
        # In pairs, a baseline that included the row itself would halve the gradient.
        groups=torch.arange(count) // 2 if baseline else None,
        stride=stride,
        penalties=kl_weight * (token_log_probs(generator, samples) - token_log_probs(reference, samples)),
    )
    estimate = gradient(weighted_nll(generator, samples, weights / count), generator)
    assert (estimate - exact).norm() < 0.05 * exact.norm()


def test_a_baseline_leaves_nothing_of_a_constant_reward():
    mask = torch.tensor([[True, True, True], [True, False, False]])
    for stride in (1, 2, None):
        assert not advantages(0.7 * mask, mask, groups=torch.tensor([0, 0]), stride=stride).any()
    assert torch.equal(advantages(torch.ones(2, 3), mask), mask.float())
