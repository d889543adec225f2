import pytest
import torch
from torch.nn import functional as F
from transformers import AutoModelForSequenceClassification

from hf_seqgan.models import discriminator as cnn
from hf_seqgan.models.fast import cnn as scoring
from hf_seqgan.models.fast.cnn import FastCNN
from hf_seqgan.models.protocols import Sequences, SharedPrefixes
from hf_seqgan.models.sampling import complete, sample_sequences


@pytest.mark.parametrize("vocab_size", [2, 20])  # Two tokens make many windows tie.
@pytest.mark.parametrize("length", [2, 9])
def test_pooling_and_its_gradient_equal_a_convolution_and_a_max_over_time(players, vocab_size, length, monkeypatch):
    monkeypatch.setattr(cnn, "TOKENS_AT_ONCE", 30)
    _, discriminator = players(vocab_size, end=False)
    ids, lengths = torch.randint(vocab_size, (11, length)), torch.randint(1, length + 1, (11,))

    def pool(text, width, layer):
        embedded = F.pad(discriminator.embedding(text).T, (0, max(0, width - len(text))))
        return F.conv1d(embedded, layer.weight.view(4, width, 5).transpose(1, 2), layer.bias).amax(1)

    layers = list(zip((1, 2, 4), discriminator.convolutions, strict=True))
    expected = torch.stack([torch.cat([pool(ids[i, : lengths[i]], *layer) for layer in layers]) for i in range(11)])
    pooled = discriminator.pool(ids, torch.arange(length) < lengths[:, None])
    torch.testing.assert_close(pooled, expected)
    parameters = [discriminator.embedding.weight, *discriminator.convolutions.parameters()]
    d_pooled = torch.randn_like(pooled)
    torch.testing.assert_close(*(torch.autograd.grad(result, parameters, d_pooled) for result in (pooled, expected)))


@pytest.mark.parametrize("text", [[1, 2], [1, 7, 2], [1, 7, 9, 4, 5, 2], [1, 7, 9, 4]])
def test_padding_and_neighbours_change_no_score(players, text):
    _, discriminator = players(20)
    alone = discriminator(torch.tensor([text])).logits
    padding = [0] * (12 - len(text))
    batch = torch.tensor([text + padding, padding + text, [1, *range(5, 15), 2]])
    assert alone.shape == (1, 2)
    for mask in (None, batch != 0):
        torch.testing.assert_close(discriminator(batch, mask).logits[:2], alone.expand(2, 2))


@pytest.mark.parametrize("seed", range(12))
def test_fast_scores_equal_forward(players, seed, monkeypatch):
    for name, value in (("FILTERS_AT_ONCE", 3), ("POOLED_FLOATS", 600), ("HIGHWAY_ROWS", 16)):
        monkeypatch.setattr(scoring, name, value)
    length = 2 + seed
    generator, discriminator = players(9, seed % 2, (3, 2), seed, kernel_sizes=(1, 3, 2 + seed % 5 * 4))
    sources = torch.randint(3, 9, (5, length))
    sources[:, 0] = generator.config.bos_token_id
    rows, lengths = torch.randint(5, (90,)), torch.randint(1, length + 1, (90,))
    ids, attribute_ids = complete(generator, sources, rows, lengths, max_new_tokens=length), torch.randint(2, (90, 2))
    expected = discriminator(ids, attribute_ids=attribute_ids).logits.diff()[:, 0]
    for shared in (None, SharedPrefixes(sources, rows, lengths)):
        fast = FastCNN(discriminator.train()).log_odds(Sequences(ids, attribute_ids, shared))
        torch.testing.assert_close(fast, expected, atol=1e-4, rtol=1e-4)


def test_real_text_with_the_wrong_label_is_not_real(players):
    _, discriminator = players(8, attributes=(2,))
    ids = torch.tensor([[1, 3, 2], [1, 4, 2], [1, 5, 2], [1, 5, 2]])
    attribute_ids, labels = torch.tensor([[0], [1], [0], [1]]), torch.tensor([1, 1, 0, 0])
    optimizer = torch.optim.Adam(discriminator.parameters(), 0.003)
    for _ in range(100):
        optimizer.zero_grad()
        discriminator(ids, attribute_ids=attribute_ids, labels=labels).loss.backward()
        optimizer.step()
    right, wrong = (
        FastCNN(discriminator).log_odds(Sequences(ids[:2], values))
        for values in (attribute_ids[:2], 1 - attribute_ids[:2])
    )
    assert (right - wrong > 2).all()


def test_reloading_through_the_auto_class_keeps_the_logits(players, tmp_path):
    generator, discriminator = players(20, attributes=(3,))
    discriminator.typical_log_probs.fill_(-0.7)
    discriminator.save_pretrained(tmp_path)
    loaded = AutoModelForSequenceClassification.from_pretrained(tmp_path)
    batch = {"input_ids": sample_sequences(generator, 4, max_new_tokens=6), "attribute_ids": torch.randint(3, (4, 1))}
    assert torch.equal(loaded(**batch).logits, discriminator(**batch).logits)
    assert loaded.config.id2label[1] == "real"
