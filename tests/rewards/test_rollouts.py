import pytest
import torch

from hf_seqgan import InputError, monte_carlo_rewards
from hf_seqgan.rewards import rollouts


@pytest.mark.parametrize("end", [True, False])
@pytest.mark.parametrize("attributes", [(), (2, 3)])
@torch.no_grad()
def test_rewards_equal_enumeration_at_every_position(players, all_sequences, exact_rewards, end, attributes):
    generator, discriminator = players(5 if end else 3, end, attributes, seed=1)
    batch, expected = [], []
    for values in ([0, 2], [1, 0]) if attributes else ([],):
        ids, log_probs, mask = all_sequences(generator, 4, torch.tensor([values]).long())
        attribute_ids = torch.tensor([values]).long().expand(len(ids), -1)
        # Centred, so that the scores spread over (0, 1).
        if not batch:
            discriminator.head.weight *= 3 / discriminator(ids).logits[:, 1].std()
            discriminator.head.bias -= discriminator(ids, attribute_ids=attribute_ids).logits[:, 1].median()
        scores = discriminator(ids, attribute_ids=attribute_ids).logits.softmax(1)[:, 1]
        rows = slice(None, None, 1 if end else 4)
        batch.append((ids[rows], attribute_ids[rows]))
        expected.append(exact_rewards(ids, log_probs, mask, scores)[rows])
    (ids, attribute_ids), exact = map(torch.cat, zip(*batch, strict=True)), torch.cat(expected)
    rewards = monte_carlo_rewards(
        generator, discriminator, ids, num_rollouts=3000, max_new_tokens=4, attribute_ids=attribute_ids
    )
    assert exact[exact > 0].std() > 0.15
    torch.testing.assert_close(rewards, exact, atol=0.03, rtol=0)
    whole = (ids[:, 1:] == 2) & end
    whole[:, -1] = True
    torch.testing.assert_close(rewards[whole], exact[whole], atol=1e-5, rtol=0)


@torch.no_grad()
def test_an_unfinished_sequence_is_completed_to_max_new_tokens(players, all_sequences, exact_rewards):
    generator, discriminator = players(3, end=False)
    ids, log_probs, mask = all_sequences(generator, 4)
    exact = exact_rewards(ids, log_probs, mask, discriminator(ids).logits.softmax(1)[:, 1])
    rewards = monte_carlo_rewards(generator, discriminator, ids[::9, :3], num_rollouts=3000, max_new_tokens=4)
    torch.testing.assert_close(rewards, exact[::9, :2], atol=0.03, rtol=0)


@pytest.mark.parametrize("tokens_at_once", [1, 30, 100, 10_000])
def test_one_good_sentence_keeps_its_reward_however_the_work_is_split(players, monkeypatch, tokens_at_once):
    monkeypatch.setattr(rollouts, "TOKENS_AT_ONCE", tokens_at_once)
    generator, _ = players(9, end=False)
    ids = torch.zeros(8, 5, dtype=torch.long)
    ids[:, 1] = torch.arange(8)
    rewards = monte_carlo_rewards(generator, lambda ids, *_: (ids[:, 1] == 5).float(), ids, num_rollouts=7)
    torch.testing.assert_close(rewards, (ids[:, 1:2] == 5).float().expand(8, 4))


def test_nonsense_is_refused(players):
    for options in ({"num_rollouts": 0}, {"max_new_tokens": 1}):
        with pytest.raises(InputError):
            monte_carlo_rewards(*players(), torch.tensor([[1, 3, 2]]), **options)
