import pytest
import torch
from scipy.stats import chisquare
from transformers import GPT2Config, GPT2LMHeadModel, TopKLogitsWarper, TopPLogitsWarper

from hf_seqgan.models import sampling
from hf_seqgan.models.fast import head, lstm_decoder
from hf_seqgan.models.fast.categorical import Categorical
from hf_seqgan.models.sampling import complete, sample_sequences


@pytest.fixture(params=["each token", "in strides"])
def looks(request, monkeypatch):
    """Both ways to notice finished sequences. A GPU always goes in strides."""
    monkeypatch.setattr(sampling, "SMALL_STEP", 0 if request.param == "each token" else 2**60)
    monkeypatch.setattr(sampling, "STRIDE", 3)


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


@pytest.mark.parametrize("vocab_size", [2, 7, 128, 129, 256, 257, 4999, 50_021])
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
def test_whole_sequences_follow_the_enumerated_distribution(players, all_sequences, end, shape, looks, monkeypatch):
    monkeypatch.setattr(lstm_decoder, "STATE_FLOATS", 1)
    generator, _ = players(5 if end else 3, end, dropout=0.5, **shape)
    attribute_ids = torch.arange(40_000)[:, None][:, : len(shape) // 3] % 2
    ids, log_probs, _ = all_sequences(generator, 4, attribute_ids[1:2])
    samples = sample_sequences(generator.train(), 40_000, max_new_tokens=4, attribute_ids=attribute_ids)[1::2]
    matches = (samples[:, None] == ids).all(2)
    assert matches.any(1).all() and generator.training
    assert_drawn_from(matches.int().argmax(1), log_probs.sum(1).exp())


def test_a_top_p_that_underflows_keeps_the_likeliest_token(players):
    generator, _ = players(30, end=False)
    first = sample_sequences(generator, 50, max_new_tokens=1, choice=Categorical(top_p=1e-60))[:, 1]
    assert (first == first_logits(generator).argmax()).all()


def test_a_cold_prompted_sample_is_the_greedy_continuation(players):
    generator, _ = players(30, end=False)
    cold = sample_sequences(generator, 1, max_new_tokens=8, prompt_ids=[0, 4, 9], choice=Categorical(1e-4))
    assert torch.equal(cold, generator.generate(torch.tensor([[0, 4, 9]]), do_sample=False, max_new_tokens=6))


@pytest.mark.parametrize("top_p", [1.0, 0.999_999])
@torch.no_grad()
def test_sequences_that_share_states_across_chunks_stay_independent(players, all_sequences, top_p, looks, monkeypatch):
    monkeypatch.setattr(head, "CPU_LOGITS", 1)
    generator, _ = players(150, end=False)
    samples = sample_sequences(generator, 30_000, max_new_tokens=2, choice=Categorical(top_p=top_p))
    assert len(samples[:, 1].unique()) > 128
    assert_drawn_from(samples[:, 1] * 150 + samples[:, 2], all_sequences(generator, 2)[1].sum(1).exp())


@pytest.mark.parametrize("kind", ["lstm", "gpt2", "gpt2 that pads with its end token"])
@torch.no_grad()
def test_cold_completions_of_mixed_prefixes_are_greedy_and_stop_at_their_end(players, kind, looks):
    generator, _ = players(6)
    pad = 2 if "pads" in kind else 0
    if kind != "lstm":  # It has no position to spare for sequences that run on.
        sizes = {"n_embd": 8, "n_layer": 1, "n_head": 1, "n_positions": 9, "initializer_range": 0.8}
        config = GPT2Config(vocab_size=6, pad_token_id=pad, bos_token_id=1, eos_token_id=2, **sizes)
        config.silent_token_ids = [0, 1]
        generator = GPT2LMHeadModel(config).eval()
    sources = torch.randint(3, 6, (6, 9)).index_fill(1, torch.tensor(0), 1)
    rows, lengths = torch.randint(6, (40,)), torch.randint(1, 10, (40,))
    expected = []
    for row, length in zip(rows, lengths, strict=True):
        ids = sources[row, :length].tolist()
        while len(ids) < 10 and ids[-1] != 2:
            ids.append(2 + int(generator(torch.tensor([ids])).logits[0, -1, 2:].argmax()))
        expected += 2 * [ids + [pad] * (10 - len(ids))]
    assert {row[-1] == pad for row in expected} == {True, False}
    cold = complete(generator, sources, rows, lengths, max_new_tokens=9, repeats=2, choice=Categorical(1e-5))
    assert cold.tolist() == expected


@torch.no_grad()
def test_a_stride_reads_nothing_from_the_device(players, monkeypatch):
    monkeypatch.setattr(head, "GPU_LOGITS", 1)
    generator = players(300, num_hidden_layers=2)[0].to("meta")  # Its tensors have no values, so any read fails.
    rows = torch.zeros(200, dtype=torch.long, device="meta")
    decoder = lstm_decoder.LSTMDecoder(generator, rows[:1, None], None, Categorical(top_k=5))
    decoder.start(rows, rows + 1)
    assert sampling._draw_ahead(decoder, rows, sampling.STRIDE)[0].shape == (200, sampling.STRIDE)


def test_generate_follows_the_softmax_and_refuses_broken_weights(players):
    generator, _ = players(300)
    first = generator.generate(num_return_sequences=20_000, max_new_tokens=1, temperature=0.8)[:, 1]
    assert_drawn_from(first, (first_logits(generator)[0] / 0.8).softmax(0))
    generator.head.bias.data[5] = torch.nan
    with pytest.raises(RuntimeError, match="probability tensor"):
        generator.generate(num_return_sequences=300)
