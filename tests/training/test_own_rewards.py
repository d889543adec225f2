"""Reward functions as TRL's users know them."""

from collections import Counter

import numpy as np
import pytest
import torch
from scipy.stats import rankdata

from hf_seqgan import InputError
from hf_seqgan.data.tokenization import id_tokenizer
from hf_seqgan.errors import TrainingError
from hf_seqgan.rewards.own import OwnReward

STEERING = {"discriminator_weight": 0, "discriminator_updates": 0, "save_strategy": "no", "adversarial_steps": 10}


def sevens(texts):
    return [text.count("7") for text in texts]


@pytest.fixture
def reward(players):
    config = players(8, attributes=(2, 3))[0].config
    return lambda functions, weights=(): OwnReward(functions, weights, id_tokenizer(config), config)


def test_scale_and_shift_change_nothing(make_trainer):
    plain, scaled = (
        make_trainer(reward_function=function, keep="last", **STEERING)
        for function in (sevens, lambda texts: 1e6 * np.array(sevens(texts)) - 1e9)
    )
    plain.train_adversarial(), scaled.train_adversarial()
    torch.testing.assert_close(plain.model.state_dict(), scaled.model.state_dict())


def test_each_text_is_scored_once(make_trainer):
    calls = Counter()
    make_trainer(reward_function=lambda texts: calls.update(texts) or sevens(texts), **STEERING).train_adversarial()
    assert len(calls) > 100 and set(calls.values()) == {1}


@pytest.mark.parametrize("seed", range(5))
def test_shares_are_weighted_ranks_in_which_no_score_comes_last(reward, seed):
    values = np.random.default_rng(seed).choice([-np.inf, -2, 0, 5, np.nan], (30, 2), p=[0, 0.3, 0.3, 0.2, 0.2])
    first, second = (rankdata(np.nan_to_num(column, nan=-99)) - 0.5 for column in (values[:, 0], -values[:, 1]))
    assert reward([sevens, sevens], [1, -3]).shares(values, values) == pytest.approx((first + 3 * second) / 4 / 30)


def test_a_repeat_earns_as_little_as_no_score(make_trainer):
    trainer = make_trainer(
        reward_function=lambda texts: [None if "3" in t else len(t) for t in texts], rows=2, **STEERING
    )
    best, fair, unscored, new = [1, 7, 7, 7, 7, 2], [1, 4, 4, 4, 2, 0], [1, 3, 3, 3, 3, 2], [1, 5, 5, 2, 0, 0]

    def scores(*rows):
        return trainer.score(torch.tensor(rows), torch.zeros(len(rows), 0, dtype=torch.long), None).tolist()

    trainer.mle_model.head.bias.data[6] = 30  # It would never write any of them.
    first = scores(best, fair, best, unscored)
    assert first[0] > first[1] > first[2] == first[3]
    again = scores(best, new)
    assert again[0] < again[1]


def test_a_function_gets_the_attributes_that_it_asks_for(reward):
    seen = {}

    def by_row(texts, attributes):
        seen["rows"] = attributes
        return [0] * len(texts)

    def by_column(texts, **columns):
        seen["columns"] = columns
        return torch.zeros(len(texts))

    own = reward([by_row, by_column, sevens])
    values = own.values(own.rows(torch.tensor([[1, 7, 2], [1, 7, 2]]), torch.tensor([[0, 2], [1, -1]])))
    assert values.tolist() == [[0, 0, 1]] * 2 and seen["columns"] == {"column 0": ["0", "1"], "column 1": ["2", None]}
    assert seen["rows"] == [{"column 0": "0", "column 1": "2"}, {"column 0": "1", "column 1": None}]


def test_a_function_in_trls_form_gets_the_texts_as_completions(reward):
    assert reward(lambda prompts, completions, **_: sevens(completions)).values([("7 7", 0, 0)]).item() == 2


@pytest.mark.parametrize(("sign", "calls"), [(1, 8), (-1, 40)])
def test_a_checkpoints_values_are_reused_only_if_the_function_still_gives_them(reward, sign, calls):
    rows, called = [("7" * n,) for n in range(1, 41)], []
    (before := reward(sevens)).values(rows)
    after = reward(lambda texts: called.extend(texts) or [sign * n for n in sevens(texts)])
    assert after.recall(before.scored) == (sign == 1)
    assert after.values(rows)[:, 0].tolist() == [sign * n for n in range(1, 41)] and calls - 1 <= len(called) <= calls


def test_a_slow_function_measures_fewer_texts_under_max_minutes(reward, monkeypatch):
    monkeypatch.setattr("hf_seqgan.rewards.own.monotonic", iter([0, 1 / 32]).__next__)
    (own := reward(sevens)).values([("7",)])
    assert own.affordable(500) == 500
    own.max_minutes = 2
    assert own.affordable(500) == 76


def test_faults_name_their_cause(reward):
    with pytest.raises(TrainingError, match="failed on '0': ZeroDivisionError"):
        reward(lambda texts: [1 / int(text) for text in texts]).values([(str(n),) for n in range(-9, 9)])
    for wrong in (lambda texts: 1.0, lambda texts: [1.0], lambda texts: ["a", "b"]):
        with pytest.raises(TrainingError, match="must return a number"):
            reward(wrong).values([("a",), ("b",)])
    with pytest.raises(InputError, match="reward_weights needs 2"):
        reward([sevens, sevens], [1])
