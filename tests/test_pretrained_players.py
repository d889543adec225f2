"""Stock transformer models as players. They are tiny and random, so that enumeration is possible."""

import os
import shutil

import pytest
import torch
import transformers as hf
from torch.optim.optimizer import register_optimizer_step_pre_hook

from hf_seqgan import InputError, SeqGAN, SeqGANTrainer, SeqGANTrainingArguments, monte_carlo_rewards
from hf_seqgan.models.fast import cached_decoder
from hf_seqgan.models.likelihood import token_log_probs
from hf_seqgan.training import phases

SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.4}
LINES = [[[3], [4, 3, 4]]]


def language_model(kind):
    torch.manual_seed(0)
    ids = {"vocab_size": 5, "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2, **SIZES}
    config = {
        "gpt2": hf.GPT2Config(**ids),
        "mistral": hf.MistralConfig(**ids, num_key_value_heads=1, intermediate_size=16, sliding_window=3),
    }[kind]
    config.update({"silent_token_ids": [0, 1], "attribute_line_ids": LINES})
    return hf.AutoModelForCausalLM.from_config(config).eval()


@pytest.mark.parametrize("kind", ["gpt2", "mistral"])
@torch.no_grad()
def test_cached_rollouts_and_likelihoods_equal_enumeration(kind, players, all_sequences, exact_rewards, monkeypatch):
    monkeypatch.setattr(cached_decoder, "MAX_ROWS", 9000)
    model = language_model(kind)
    ids, _, mask = all_sequences(players()[0], 3)

    def reward(ids, *_):
        return (ids == 4).sum(1) / 3

    log_probs = []
    for line in LINES[0]:
        spelled_out = torch.cat([ids[:, :1], torch.tensor(line).expand(len(ids), -1), ids[:, 1:-1]], dim=1)
        logits = model(spelled_out).logits[:, len(line) :, 2:]
        log_probs.append(logits.log_softmax(2).gather(2, (ids[:, 1:, None] - 2).clamp(min=0))[..., 0] * mask)
    both, attribute_ids = ids.repeat(2, 1), torch.arange(2).repeat_interleave(len(ids))[:, None]
    torch.testing.assert_close(token_log_probs(model, both, attribute_ids), torch.cat(log_probs), atol=1e-4, rtol=0)
    rewards = monte_carlo_rewards(model, reward, both, num_rollouts=1500, attribute_ids=attribute_ids)
    expected = torch.cat([exact_rewards(ids, part, mask, reward(ids)) for part in log_probs])
    torch.testing.assert_close(rewards, expected, atol=0.03, rtol=0)


@pytest.mark.parametrize(
    "choice",
    [
        {"generator_model": "causal", "discriminator_model": "encoder"},
        {"generator_model": "causal", "lora_rank": 4, "num_train_epochs": 1},
        {"discriminator_model": "encoder", "num_train_epochs": 1},
    ],
)
def test_any_pair_of_players_trains_saves_and_reloads(choice, stock_models, reviews, tiny, tmp_path):
    choice = {key: stock_models / value if isinstance(value, str) else value for key, value in choice.items()}
    settings = (
        tiny
        | {"learning_rate": 0.01, "adversarial_learning_rate": 1e-5, "keep": "last", "adversarial_steps": 2}
        | choice
    )
    trained = SeqGAN.fit(reviews, text_column="review", attribute_columns=["Stars"], output_dir=tmp_path, **settings)
    loaded = SeqGAN.from_pretrained(tmp_path)
    rows = loaded.sample(40, attributes={"Stars": 5}, temperature=0.5, raw=True, seed=0)
    assert rows[:] == trained.sample(40, attributes={"Stars": 5}, temperature=0.5, raw=True, seed=0)[:]
    assert loaded.score(rows) == pytest.approx(trained.score(rows), abs=1e-5)
    assert not any(str(stock_models).encode() in file.read_bytes() for file in tmp_path.rglob("*.*"))
    if "num_train_epochs" not in choice:
        prompts = hf.pipeline("text-generation", str(tmp_path))("Stars: 5\n", num_return_sequences=40, temperature=0.5)
        for texts in (rows["review"], [result["generated_text"] for result in prompts]):
            assert sum(any(word in text for word in ("great", "fresh", "lovely")) for text in texts) > 28


def test_a_pretrained_discriminator_scores_words_that_the_generator_lacks(stock_models, reviews, tiny, tmp_path):
    settings = tiny | {"num_train_epochs": 1, "adversarial_steps": 0, "discriminator_model": stock_models / "encoder"}
    gan = SeqGAN.fit(reviews["review"], output_dir=tmp_path, **settings)
    texts = ["Today the soup was cold.", "Today the radish soup was cold.", "Today the plain soup was cold."]
    piped = hf.pipeline("text-classification", str(tmp_path / "discriminator"), top_k=None)(texts)
    expected = [next(item["score"] for item in result if item["label"] == "real") for result in piped]
    assert gan.score(texts) == pytest.approx(expected, abs=1e-6) and len(set(gan.score(texts))) == 3
    assert len(gan.sample(5, candidates=3, raw=True)) == 5


@pytest.mark.parametrize(("steps", "shares"), [(1, [1]), (6, [1 / 3, 2 / 3, 4 / 6, 3 / 6, 2 / 6, 1 / 6])])
def test_a_pretrained_discriminators_rate_rises_and_falls_without_dropout(
    steps, shares, stock_models, reviews, tiny, monkeypatch
):
    monkeypatch.setattr(phases, "WARMUP_SHARE", 0.5)
    settings = tiny | {"num_train_epochs": 0, "discriminator_steps": steps, "discriminator_learning_rate": 1e-3}
    settings |= {"adversarial_steps": 2, "reward_mode": "sequence", "discriminator_model": stock_models / "encoder"}
    steps_taken = []
    with register_optimizer_step_pre_hook(lambda optimizer, *_: steps_taken.append(optimizer.param_groups[-1].copy())):
        gan = SeqGAN.fit(reviews["review"][:40], **settings)
    rates = [group["lr"] for group in steps_taken]
    assert rates == pytest.approx([1e-3 * share for share in (*shares, 0.2, 0.2)])
    assert not any(module.training for module in gan.discriminator.train().modules())


STRANGE = {
    "reads ahead": lambda ids: hf.RobertaConfig(**ids, intermediate_size=8),
    "counts positions its own way": lambda ids: hf.BartConfig(
        vocab_size=ids["vocab_size"], d_model=16, decoder_layers=1, encoder_layers=1, decoder_ffn_dim=8, init_std=0.4
    ),
    "has no cache": lambda ids: hf.OpenAIGPTConfig(vocab_size=ids["vocab_size"], n_embd=8, n_layer=1, n_head=1),
    "is recurrent": lambda ids: hf.MambaConfig(vocab_size=ids["vocab_size"], hidden_size=8, num_hidden_layers=1),
}


@pytest.mark.parametrize("fault", STRANGE)
def test_a_model_that_would_sample_wrongly_is_refused(fault, stock_models, reviews, tmp_path):
    (tokenizer := hf.AutoTokenizer.from_pretrained(stock_models / "causal")).save_pretrained(tmp_path)
    hf.AutoModelForCausalLM.from_config(STRANGE[fault](SIZES | {"vocab_size": len(tokenizer)})).save_pretrained(
        tmp_path
    )
    with pytest.raises(InputError, match="cannot be the generator"):
        SeqGAN.fit(reviews["review"], generator_model=tmp_path)


def test_a_half_precision_model_with_hub_kernels_trains_in_full_precision_without_them(stock_models, players, tmp_path):
    model = hf.AutoModelForCausalLM.from_pretrained(stock_models / "causal", dtype=torch.bfloat16)
    tokenizer, before = hf.AutoTokenizer.from_pretrained(stock_models / "causal"), model.lm_head.weight.clone()
    model._use_kernels = True
    args = SeqGANTrainingArguments(output_dir=str(tmp_path), learning_rate=1e-5, num_train_epochs=2, warmup_steps=0)
    rows = [{"input_ids": [1, 5, 6, 2]}] * 32
    data = {"train_dataset": rows, "eval_dataset": rows, "processing_class": tokenizer}
    SeqGANTrainer(model, players(len(tokenizer))[1], args, **data).pretrain_generator()
    assert (model.lm_head.weight != before).float().mean() > 0.9 and not model.use_kernels


def test_a_tokenizer_with_several_chat_templates_is_checkpointed(stock_models, reviews, tiny, tmp_path):
    base = shutil.copytree(stock_models / "causal", tmp_path / "base")
    hf.AutoTokenizer.from_pretrained(base, chat_template={"default": "a", "tools": "b"}).save_pretrained(base)
    settings = tiny | {"num_train_epochs": 1, "adversarial_steps": 0, "output_dir": tmp_path / "run"}
    SeqGAN.fit(reviews["review"], generator_model=base, **settings)
    gan = SeqGAN.from_pretrained(tmp_path / "run")
    assert gan.tokenizer.chat_template["tools"] == "b" and not gan.generator.use_kernels


def test_defaults_fit_the_players_unless_given():
    args = SeqGANTrainingArguments(adversarial_learning_rate=1e-3)
    args = args.resolved("pretrained", "cnn")
    assert (args.learning_rate, args.adversarial_learning_rate) == (2e-4, 1e-3)


def test_a_model_that_does_not_load_is_named(reviews, tmp_path):
    with pytest.raises(InputError, match="does not load"):
        SeqGAN.fit(reviews["review"], generator_model=tmp_path)


@pytest.mark.skipif(not os.environ.get("HF_SEQGAN_HUB_MODELS"), reason="downloads two models")
@pytest.mark.parametrize("lora_rank", [0, 4])
def test_distilgpt2_learns_its_attributes_against_minilm(reviews, tmp_path, lora_rank):
    gan = SeqGAN.fit(
        reviews,
        text_column="review",
        attribute_columns=["dish"],
        generator_model="distilbert/distilgpt2",
        lora_rank=lora_rank,
        discriminator_model="sentence-transformers/all-MiniLM-L6-v2",
        per_device_train_batch_size=8,
        discriminator_steps=1,
        adversarial_steps=1,
        adversarial_batch_size=4,
        num_evaluations=1,
        num_eval_samples=8,
    )
    gan.save_pretrained(tmp_path)
    texts = SeqGAN.from_pretrained(tmp_path).sample(20, attributes={"dish": "salad"}, top_k=5, raw=True, seed=0)[
        "review"
    ]
    assert sum("the salad was" in text for text in texts) > 14
