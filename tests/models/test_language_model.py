"""The quick paths of a pretrained generator, against the stock model's forward pass and autograd."""

import pytest
import torch
import transformers as hf

from hf_seqgan import SeqGAN, train_tokenizer
from hf_seqgan.models import language_model
from hf_seqgan.models.fast import products, wide_head
from hf_seqgan.models.likelihood import token_log_probs, weighted_nll
from hf_seqgan.models.loading import as_generator, load_pretrained_generator

SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.4}
LLAMA = SIZES | {"num_key_value_heads": 1, "intermediate_size": 24}
CONFIGS = {
    "gpt2": lambda **ids: hf.GPT2Config(**SIZES, **ids),
    "llama": lambda **ids: hf.LlamaConfig(**LLAMA, **ids),
    "with a bias": lambda **ids: hf.PhiConfig(**LLAMA, **ids),
    "scaled logits": lambda **ids: hf.GraniteConfig(**LLAMA, **ids, logits_scaling=2.0),
}


@pytest.fixture(autouse=True)
def everything_is_large(monkeypatch):
    monkeypatch.setattr(products, "MIN_PRODUCTS", 0)
    monkeypatch.setattr(language_model, "MIN_WORDS", 0)


@pytest.fixture
def pair(tmp_path):
    """Makes a model as we load it, and the same one as transformers does."""

    def make(kind):
        torch.manual_seed(0)
        tokenizer = train_tokenizer([f"word{i}" for i in range(2000)] * 3, "word")
        config = CONFIGS[kind](vocab_size=len(tokenizer), pad_token_id=0, bos_token_id=1, eos_token_id=2)
        hf.AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
        as_generator(ours := load_pretrained_generator(str(tmp_path), {}, 0)).adapt(tokenizer)
        return ours, hf.AutoModelForCausalLM.from_pretrained(tmp_path)

    return make


def batch():
    """The rows use a few of the words, and the weights have both signs, as advantages do."""
    ids = torch.randint(4, 40, (7, 10))
    ids[:, 0], ids[0, 5], ids[0, 6:] = 1, 2, 0
    return ids, torch.randn(7, 9)


def stock_log_probs(stock, ours, ids):
    logits = stock(ids[:, :-1]).logits.index_fill(2, torch.tensor(ours.config.silent_token_ids), -1e9)
    return logits.log_softmax(2).gather(2, ids[:, 1:, None])[..., 0] * (ids[:, 1:] != 0)


def gradient(model, loss):
    model.zero_grad()
    loss.backward()
    return torch.cat([weights.grad.flatten() for weights in model.parameters()])


@pytest.mark.parametrize(("kind", "checkpointing"), [*((kind, False) for kind in CONFIGS), ("llama", True)])
def test_with_every_word_kept_the_loss_and_gradient_are_autograds(kind, checkpointing, pair, monkeypatch):
    monkeypatch.setattr(wide_head, "LIKELY", 1e-30)
    (ours, stock), (ids, weights) = pair(kind), batch()
    assert ours.config.plain_head == (kind != "scaled logits")
    if checkpointing:
        ours.train().gradient_checkpointing_enable()
    log_probs = stock_log_probs(stock, ours, ids)
    loss, expected = weighted_nll(ours, ids, weights), -(weights * log_probs).sum()
    close = {"atol": 2e-3, "rtol": 1e-4}
    torch.testing.assert_close((token_log_probs(ours, ids), loss), (log_probs, expected), **close)
    torch.testing.assert_close(gradient(ours, loss), gradient(stock, expected), **close)


def test_with_most_words_left_out_the_loss_is_exact_and_the_mean_gradient_is_autograds(pair, monkeypatch):
    monkeypatch.setattr(wide_head, "LIKELY", 0.03)
    (ours, stock), (ids, weights) = pair("llama"), batch()
    expected = -(weights * stock_log_probs(stock, ours, ids)).sum()
    exact, draws = gradient(stock, expected), []
    for _ in range(100):
        torch.testing.assert_close(loss := weighted_nll(ours, ids, weights), expected, atol=2e-3, rtol=1e-4)
        draws.append(gradient(ours, loss))
    assert ours.lm_head.weight.grad.any(1).float().mean() < 0.5
    one, mean = ((estimate - exact).norm() / exact.norm() for estimate in (draws[0], torch.stack(draws).mean(0)))
    assert one < 0.2 and mean < one / 5


def test_a_batch_without_a_scored_token_has_no_loss(pair):
    assert weighted_nll(pair("gpt2")[0], torch.tensor([[1, 0, 0]]), torch.ones(1, 2)) == 0


def test_stock_generate_shuns_the_words_that_the_corpus_lacks(stock_models, reviews, tiny, tmp_path):
    tokenizer = hf.AutoTokenizer.from_pretrained(stock_models / "causal")
    known = len(tokenizer)
    tokenizer.add_tokens([f"[{i}]" for i in range(3000)])
    tokenizer.save_pretrained(base := tmp_path / "base")
    config = hf.AutoConfig.from_pretrained(stock_models / "causal", vocab_size=len(tokenizer))
    hf.AutoModelForCausalLM.from_config(config).save_pretrained(base)
    settings = tiny | {"num_train_epochs": 8, "learning_rate": 0.01, "discriminator_steps": 0, "adversarial_steps": 0}
    gan = SeqGAN.fit(reviews["review"], generator_model=base, output_dir=tmp_path / "run", **settings)
    stock = hf.AutoModelForCausalLM.from_pretrained(tmp_path / "run")
    ids = stock.generate(num_return_sequences=100)
    assert gan.generator.config.plain_head and (ids >= known).float().mean() < 0.02
    assert sum(" was " in text for text in tokenizer.batch_decode(ids)) > 80
    torch.testing.assert_close(stock(ids).logits, gan.generator(ids).logits, atol=1e-4, rtol=1e-4)
