import itertools
import os
from pathlib import Path

import pytest
import torch
import transformers as hf

from hf_seqgan import (
    SeqGAN,
    SeqGANDiscriminator,
    SeqGANDiscriminatorConfig,
    SeqGANGenerator,
    SeqGANGeneratorConfig,
    train_tokenizer,
)

GPUS = [name for name, backend in (("cuda", torch.cuda), ("mps", torch.backends.mps)) if backend.is_available()]
if GPUS:  # Tests without the `device` fixture compare exact numbers, so they stay on the CPU.
    os.environ["ACCELERATE_USE_CPU"] = "true"


@pytest.fixture(params=["cpu", *GPUS])
def device(request, monkeypatch):
    """Each kind of device that is present. It is also the default one during the test."""
    monkeypatch.setenv("ACCELERATE_USE_CPU", str(request.param == "cpu").lower())
    return request.param


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets that docs/development.md describes."""
    folder = os.environ.get("HF_SEQGAN_DATA")
    if not folder:
        pytest.skip("HF_SEQGAN_DATA is not set")
    return Path(folder)


@pytest.fixture
def players():
    """Makes a tiny generator and discriminator with weights large enough for their outputs to vary."""

    def make(vocab_size=5, end=True, attributes=(), seed=0, kernel_sizes=(1, 2, 4), **generator_options):
        torch.manual_seed(seed)
        shared = {
            "vocab_size": vocab_size,
            "attribute_names": [f"column {i}" for i in range(len(attributes))],
            "attribute_values": [[str(value) for value in range(size)] for size in attributes],
            **({"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2} if end else {"bos_token_id": 0}),
        }
        generator = SeqGANGenerator(
            SeqGANGeneratorConfig(**shared, embedding_size=6, hidden_size=8, **generator_options)
        )
        discriminator = SeqGANDiscriminator(
            SeqGANDiscriminatorConfig(**shared, embedding_size=5, kernel_sizes=list(kernel_sizes), num_filters=4)
        )
        for parameter in (*generator.parameters(), *discriminator.parameters()):
            torch.nn.init.normal_(parameter, std=0.5)
        return generator.eval(), discriminator.eval()

    return make


@pytest.fixture
def all_sequences():
    """Lists every sequence that a generator can write, with its log-probability, using `forward` alone."""

    def enumerate_for(generator, length, attribute_ids=None):
        config = generator.config
        if config.eos_token_id is None:
            rows = list(itertools.product(range(config.vocab_size), repeat=length))
        else:
            words = range(3, config.vocab_size)
            rows = list(itertools.product(words, repeat=length))
            for size in range(length):
                rows += [(*row, 2, *[0] * (length - size - 1)) for row in itertools.product(words, repeat=size)]
        ids = torch.tensor([(config.bos_token_id, *row) for row in rows])
        mask = torch.ones_like(ids[:, 1:]).bool() if config.eos_token_id is None else ids[:, 1:] != 0
        attributes = None if attribute_ids is None else attribute_ids.expand(len(ids), -1)
        logits = generator(ids[:, :-1], attribute_ids=attributes).logits
        return ids, logits.log_softmax(2).gather(2, ids[:, 1:, None])[..., 0] * mask, mask

    return enumerate_for


@pytest.fixture
def exact_rewards():
    """For each prefix, the mean score of all sequences that begin with it, weighted by their probability."""

    def compute(ids, log_probs, mask, scores):
        agree = (ids[:, None, 1:] == ids[None, :, 1:]).cumprod(2) * log_probs.sum(1).exp()[None, :, None]
        return (agree * scores[None, :, None]).sum(1) / agree.sum(1) * mask

    return compute


@pytest.fixture(scope="session")
def tiny():
    """Settings for a whole run of about a second."""
    return {
        "embedding_size": 16,
        "hidden_size": 32,
        "dropout": 0.1,
        "discriminator_embedding_size": 8,
        "num_filters": (8,),
        "per_device_train_batch_size": 16,
        "discriminator_batch_size": 16,
        "num_train_epochs": 14,
        "learning_rate": 0.03,
        "discriminator_steps": 6,
        "adversarial_steps": 4,
        "adversarial_batch_size": 16,
        "num_evaluations": 2,
        "num_eval_samples": 50,
        "disable_tqdm": True,
    }


@pytest.fixture(scope="session")
def reviews():
    """Synthetic rows whose words give their labels away. Nobody gives the soup five stars."""
    rows = [
        {"Stars": stars, "review": f"{opening} the {dish} was {word}{ending}", "dish": dish}
        for stars, words in (("1", ("awful", "cold", "stale")), ("5", ("great", "fresh", "lovely")))
        for word in words
        for dish in ("pizza", "salad", "soup")
        for opening in ("Today", "Honestly,", "Again", "Well,", "Yesterday")
        for ending in (".", "!", " as usual.", " this time.")
        if (stars, dish) != ("5", "soup")
    ]
    return {name: [row[name] for row in rows] for name in rows[0]}


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory, reviews, tiny):
    folder = tmp_path_factory.mktemp("reviews") / "run"
    SeqGAN.fit(reviews, text_column="review", attribute_columns=["Stars", "dish"], output_dir=folder, **tiny)
    return folder


@pytest.fixture(scope="session")
def gan(run_folder):
    return SeqGAN.from_pretrained(run_folder)


@pytest.fixture(scope="session")
def stock_models(tmp_path_factory, reviews):
    """A causal model and an encoder on disk, each with a tokenizer of its own."""
    folder = tmp_path_factory.mktemp("stock")
    texts = [*reviews["review"], *["Stars: 1\ndish: 5\n"] * 2]
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "initializer_range": 0.1}
    for name, kind, make in (
        (
            "causal",
            "bpe",
            lambda size: hf.GPT2LMHeadModel(hf.GPT2Config(vocab_size=size, bos_token_id=1, eos_token_id=2, **sizes)),
        ),
        ("encoder", "char", lambda size: hf.BertModel(hf.BertConfig(vocab_size=size, intermediate_size=16, **sizes))),
    ):
        tokenizer = train_tokenizer(texts, kind)
        tokenizer.save_pretrained(folder / name)
        make(len(tokenizer)).save_pretrained(folder / name)
    return folder
