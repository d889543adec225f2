import pytest
import torch
from scipy.stats import chisquare
from transformers import TopKLogitsWarper, TopPLogitsWarper

from hf_seqgan.models import lstm_decoder
from hf_seqgan.models.categorical import Categorical
from hf_seqgan.models.sampling import complete, sample_sequences


def assert_drawn_from(draws, probabilities):
    """Chi-square, with neighbours pooled until each cell expects about 20 draws."""
    counts = draws.bincount(minlength=len(probabilities)).double()
    assert counts[probabilities == 0].sum() == 0
    expected = probabilities.detach().double() / probabilities.detach().double().sum() * len(draws)
    counts, expected = counts[expected > 0], expected[expected > 0]
    cells = (expected.cumsum(0).clamp(20, len(draws) - 21) // 20).unique(return_inverse=True)[1]
    assert chisquare(cells.bincount(counts), cells.bincount(expected)).pvalue > 1e-3


def first_tokens(generator, count, **choice):
    start, zero = torch.tensor([[generator.config.bos_token_id]]), torch.tensor([0])
    return complete(generator, start, zero, zero + 1, max_new_tokens=1, repeats=count, choice=Categorical(**choice))[
        :, 1
    ]


def first_logits(generator):
    return generator(torch.tensor([[generator.config.bos_token_id]])).logits[:, 0]


@pytest.mark.parametrize("vocab_size", [2, 7, 16, 17, 257, 4999, 50_021])
@pytest.mark.parametrize("temperature", [1.0, 0.6])
def test_tokens_follow_the_softmax_at_any_vocabulary_size(players, vocab_size, temperature):
    generator, _ = players(vocab_size, end=False)
    expected = (first_logits(generator)[0] / temperature).softmax(0)
    assert_drawn_from(first_tokens(generator, 60_000, temperature=temperature), expected)


@pytest.mark.parametrize("shift", [-300, 300])
def test_huge_logits_do_not_overflow(players, shift):
    generator, _ = players(40)
    generator.head.bias.data += shift
    assert_drawn_from(first_tokens(generator, 20_000), first_logits(generator)[0].softmax(0))


@pytest.mark.parametrize(("top_k", "top_p"), [(5, 1.0), (0, 0.6), (0, 0.2), (20, 0.8), (500, 1.0)])
def test_top_k_and_top_p_equal_the_stock_warpers(players, top_k, top_p):
    generator, _ = players(60)
    logits = TopPLogitsWarper(top_p)(None, TopKLogitsWarper(top_k or 60)(None, first_logits(generator) / 0.8))
    choice = Categorical(0.8, top_k, top_p)
    assert_drawn_from(sample_sequences(generator, 20_000, max_new_tokens=1, choice=choice)[:, 1], logits[0].softmax(0))


@pytest.mark.parametrize("shape", [{}, {"num_hidden_layers": 2, "tie_word_embeddings": True, "attributes": (3,)}])
@pytest.mark.parametrize("end", [True, False])
def test_whole_sequences_follow_the_enumerated_distribution(players, all_sequences, end, shape, monkeypatch):
    monkeypatch.setattr(lstm_decoder, "STATE_FLOATS", 1)
    generator, _ = players(5 if end else 3, end, dropout=0.5, **shape)
    attribute_ids = torch.arange(40_000)[:, None][:, : len(shape) // 3] % 2
    ids, log_probs, _ = all_sequences(generator, 4, attribute_ids[1:2])
    samples = sample_sequences(generator.train(), 40_000, max_new_tokens=4, attribute_ids=attribute_ids)[1::2]
    matches = (samples[:, None] == ids).all(2)
    assert matches.any(1).all() and generator.training
    assert_drawn_from(matches.int().argmax(1), log_probs.sum(1).exp())


def test_a_cold_prompted_sample_is_the_greedy_continuation(players):
    generator, _ = players(30, end=False)
    cold = sample_sequences(generator, 1, max_new_tokens=8, prompt_ids=[0, 4, 9], choice=Categorical(1e-4))
    assert torch.equal(cold, generator.generate(torch.tensor([[0, 4, 9]]), do_sample=False, max_new_tokens=6))
