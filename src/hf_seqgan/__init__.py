"""SeqGAN for the Hugging Face ecosystem. Names load on first use, so that `--help` need not import torch."""

import importlib
from typing import TYPE_CHECKING, Any

import wrapt

if TYPE_CHECKING:
    from hf_seqgan.data.corpus import load_corpus as load_corpus
    from hf_seqgan.data.tokenization import train_tokenizer as train_tokenizer
    from hf_seqgan.errors import InputError as InputError
    from hf_seqgan.evaluation.scores import evaluate_samples as evaluate_samples
    from hf_seqgan.images.arguments import ImageGANTrainingArguments as ImageGANTrainingArguments
    from hf_seqgan.images.dynamic import DynamicDataset as DynamicDataset
    from hf_seqgan.images.gan import ImageGAN as ImageGAN
    from hf_seqgan.images.models import ImageDiscriminator as ImageDiscriminator
    from hf_seqgan.images.models import ImageGANConfig as ImageGANConfig
    from hf_seqgan.images.models import ImageGenerator as ImageGenerator
    from hf_seqgan.images.trainer import ImageGANTrainer as ImageGANTrainer
    from hf_seqgan.models.configuration import SeqGANDiscriminatorConfig as SeqGANDiscriminatorConfig
    from hf_seqgan.models.configuration import SeqGANGeneratorConfig as SeqGANGeneratorConfig
    from hf_seqgan.models.discriminator import SeqGANDiscriminator as SeqGANDiscriminator
    from hf_seqgan.models.generator import SeqGANGenerator as SeqGANGenerator
    from hf_seqgan.rewards.rollouts import monte_carlo_rewards as monte_carlo_rewards
    from hf_seqgan.seqgan import SeqGAN as SeqGAN
    from hf_seqgan.training.arguments import SeqGANTrainingArguments as SeqGANTrainingArguments
    from hf_seqgan.training.trainer import SeqGANTrainer as SeqGANTrainer

_MODULES = {
    "DynamicDataset": "images.dynamic",
    "ImageDiscriminator": "images.models",
    "ImageGAN": "images.gan",
    "ImageGANConfig": "images.models",
    "ImageGANTrainer": "images.trainer",
    "ImageGANTrainingArguments": "images.arguments",
    "ImageGenerator": "images.models",
    "InputError": "errors",
    "SeqGAN": "seqgan",
    "SeqGANDiscriminator": "models.discriminator",
    "SeqGANDiscriminatorConfig": "models.configuration",
    "SeqGANGenerator": "models.generator",
    "SeqGANGeneratorConfig": "models.configuration",
    "SeqGANTrainer": "training.trainer",
    "SeqGANTrainingArguments": "training.arguments",
    "evaluate_samples": "evaluation.scores",
    "load_corpus": "data.corpus",
    "monte_carlo_rewards": "rewards.rollouts",
    "train_tokenizer": "data.tokenization",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


# The Auto classes know the models as soon as both packages are imported, in either order.
wrapt.register_post_import_hook(lambda _: importlib.import_module("hf_seqgan.models"), "transformers")
