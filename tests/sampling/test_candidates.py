"""Discriminator-guided sampling."""

import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from hf_seqgan import InputError


@pytest.mark.parametrize("candidates", [2, 5])
def test_scores_follow_the_closed_form_for_the_best_of_several(gan, candidates):
    request = {"attributes": {"Stars": 1, "dish": "soup"}, "raw": True}
    plain = np.array(gan.score(gan.sample(6000, seed=0, **request)))
    guided = np.array(gan.score(gan.sample(3000, candidates=candidates, seed=1, **request)))
    for limit in np.quantile(plain, [0.3, 0.5, 0.7, 0.9]) + 1e-6:
        assert (guided <= limit).mean() == pytest.approx((plain <= limit).mean() ** candidates, abs=0.04)


def test_each_candidate_is_judged_with_its_own_rows_attributes(gan):
    wanted = {"Stars": ["1", "5"] * 200, "dish": ["soup", "pizza", "salad", "salad"] * 100}
    (awful,) = gan.tokenizer.convert_tokens_to_ids([token for token in gan.tokenizer.vocab if "awful" in token])
    (great,) = gan.tokenizer.convert_tokens_to_ids([token for token in gan.tokenizer.vocab if "great" in token])

    class Picky(torch.nn.Linear):
        def forward(self, input_ids, attribute_ids):
            liked = (input_ids == torch.tensor([awful, great])[attribute_ids[:, :1]]).any(1).float()
            return SimpleNamespace(logits=torch.stack([0 * liked, liked], 1))

    rows = dataclasses.replace(gan, discriminator=Picky(1, 1)).sample(requests=wanted, candidates=40, raw=True, seed=0)
    assert rows["dish"] == wanted["dish"]
    assert all({"1": "awful", "5": "great"}[row["Stars"]] in row["review"] for row in rows)


def test_refused_texts_do_not_crowd_out_ones_that_pass(gan, reviews):
    corpus = set(reviews["review"])

    class LovesCopies(torch.nn.Linear):
        def forward(self, input_ids, attribute_ids):
            texts = gan.tokenizer.batch_decode(input_ids, skip_special_tokens=True)
            return SimpleNamespace(logits=torch.tensor([[0.0, text.strip() in corpus] for text in texts]))

    gan = dataclasses.replace(gan, discriminator=LovesCopies(1, 1))
    options = {"candidates": 30, "temperature": 1.3, "seed": 0}
    assert set(gan.sample(40, novel=False, **options)["review"]) <= corpus
    texts = gan.sample(40, unique=True, **options)["review"][:]
    assert len(set(texts) - corpus) == 40


def test_evaluate_draws_with_candidates(gan, reviews):
    plain, guided = (gan.evaluate(reviews["review"], n=50, candidates=count) for count in (1, 8))
    assert guided["candidates"] == 8 and guided["self_bleu_4"] != plain["self_bleu_4"]
    with pytest.raises(InputError, match="candidates"):
        gan.sample(candidates=0)
