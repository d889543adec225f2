import subprocess
import sys

import pytest
import torch
from torch.nn import functional as F
from transformers import AutoModelForCausalLM

from hf_seqgan import SeqGANGeneratorConfig
from hf_seqgan.models import likelihood
from hf_seqgan.models.fast import head
from hf_seqgan.models.sampling import sample_sequences

SHAPES = [{}, {"num_hidden_layers": 2}, {"tie_word_embeddings": True, "attributes": (3, 2)}]


def attributes_for(generator, count):
    return torch.randint(2, (count, len(generator.config.attribute_names)))


@pytest.mark.parametrize("shape", SHAPES)
def test_greedy_generate_equals_a_loop_over_forward(players, shape):
    generator, _ = players(30, end=False, **shape)
    ids, attribute_ids = torch.tensor([[0, 5], [0, 9]]), attributes_for(generator, 2)
    written = generator.generate(ids, attribute_ids=attribute_ids, do_sample=False, max_new_tokens=6)
    for _ in range(6):
        ids = torch.cat([ids, generator(ids, attribute_ids=attribute_ids).logits[:, -1:].argmax(2)], dim=1)
    assert torch.equal(written, ids)


def test_wide_beam_search_finds_the_likeliest_sequence(players, all_sequences):
    generator, _ = players(3, end=False, attributes=(3,))
    ids, log_probs, _ = all_sequences(generator, 4, torch.tensor([[2]]))
    best = generator.generate(attributes={"column 0": 2}, do_sample=False, num_beams=27, max_new_tokens=4)
    assert torch.equal(best[0], ids[log_probs.sum(1).argmax()])


def test_left_padding_changes_no_logit(players):
    generator, _ = players(30, num_hidden_layers=2)
    options = {"do_sample": False, "min_new_tokens": 4, "max_new_tokens": 4}
    options |= {"output_logits": True, "return_dict_in_generate": True}
    batch = torch.tensor([[0, 0, 1, 7], [1, 4, 5, 6]])
    padded = generator.generate(batch, attention_mask=batch != 0, **options)
    alone = generator.generate(batch[:1, 2:], **options)
    torch.testing.assert_close(torch.stack(padded.logits)[:, 0], torch.stack(alone.logits)[:, 0])


def test_generate_samples_the_whole_vocabulary_but_no_special_token(players):
    generator, _ = players(120, unk_token_id=3)
    first = generator.generate(num_return_sequences=4000, max_new_tokens=1)[:, 1].unique()
    assert len(first) > 100
    assert first.min() == 2 and 3 not in first


@pytest.mark.parametrize("shape", SHAPES)
def test_reloading_through_the_auto_class_keeps_the_logits(players, shape, tmp_path):
    generator, _ = players(30, **shape)
    generator.save_pretrained(tmp_path)
    ids, attribute_ids = torch.tensor([[1, 5, 9]]), attributes_for(generator, 1)
    loaded = AutoModelForCausalLM.from_pretrained(tmp_path)
    assert torch.equal(loaded(ids, attribute_ids=attribute_ids).logits, generator(ids, None, attribute_ids).logits)
    assert (loaded.generation_config.top_k, loaded.generation_config.do_sample) == (0, True)


def test_importing_the_package_is_enough_to_register_it():
    code = "import hf_seqgan, sys; assert 'torch' not in sys.modules; import transformers as t; "
    code += "print(type(t.AutoConfig.for_model('seqgan_generator')).__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "SeqGANGeneratorConfig"


@pytest.mark.parametrize("shape", SHAPES)
def test_chunked_loss_and_gradient_equal_autograd(players, shape, monkeypatch):
    monkeypatch.setattr(head, "CPU_LOGITS", 1)
    generator, _ = players(12, **shape)
    attribute_ids = attributes_for(generator, 200)
    ids = sample_sequences(generator, 200, max_new_tokens=7, attribute_ids=attribute_ids)
    weights = torch.randn(ids[:, 1:].shape)
    logits = generator(ids[:, :-1], attribute_ids=attribute_ids).logits
    nll = F.cross_entropy(logits.transpose(1, 2), ids[:, 1:], ignore_index=0, reduction="none")
    fused = likelihood.weighted_nll(generator, ids, weights, attribute_ids)
    torch.testing.assert_close(fused, (nll * weights).sum(), atol=1e-3, rtol=1e-4)
    torch.testing.assert_close(-likelihood.token_log_probs(generator, ids, attribute_ids), nll)
    parameters = list(generator.parameters())
    expected = torch.autograd.grad((nll * weights).sum(), parameters)
    torch.testing.assert_close(torch.autograd.grad(fused, parameters), expected, atol=1e-3, rtol=1e-4)
    stock_loss = generator(ids, attribute_ids=attribute_ids, labels=ids).loss
    assert likelihood.mean_nll(generator, ids, attribute_ids) == pytest.approx(stock_loss.item(), rel=1e-5)


@pytest.mark.parametrize(("shift", "is_safe"), [(-50, True), (50, True), (-300, False), (300, False)])
def test_large_logits_change_no_loss_or_gradient(players, shift, is_safe, monkeypatch):
    monkeypatch.setattr(head, "CPU_LOGITS", 1)
    generator, _ = players(12)
    ids = sample_sequences(generator, 100, max_new_tokens=7)

    def loss_and_gradient():
        loss = likelihood.weighted_nll(generator, ids, torch.tensor(1e-3))
        return loss, torch.autograd.grad(loss, list(generator.parameters()))

    expected = loss_and_gradient()
    generator.head.bias.data += shift
    safe_norm = head.Head(generator.head.weight, generator.head.bias, []).safe_norm
    assert (generator.features(ids)[0].norm(dim=2).max() < safe_norm) == is_safe
    torch.testing.assert_close(loss_and_gradient(), expected, atol=1e-5, rtol=1e-4)


def test_ids_outside_their_range_are_refused(players):
    with pytest.raises(ValueError, match="eos_token_id"):
        SeqGANGeneratorConfig(vocab_size=4, eos_token_id=4)
    generator, _ = players(attributes=(2, 3))
    with pytest.raises(ValueError, match="ids below"):
        generator(torch.tensor([[1]]), attribute_ids=torch.tensor([[2, 0]]))


def test_the_published_oracle_scores_its_own_samples_at_5_75(real_data):
    from safetensors.torch import load_file

    from hf_seqgan import SeqGANGenerator

    oracle = SeqGANGenerator(SeqGANGeneratorConfig())
    oracle.load_state_dict(load_file(real_data / "oracle" / "weights.safetensors"))
    torch.manual_seed(0)
    samples = sample_sequences(oracle, 5000, max_new_tokens=20)
    assert likelihood.mean_nll(oracle, samples) == pytest.approx(5.75, abs=0.03)
