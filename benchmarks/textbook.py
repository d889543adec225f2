"""SeqGAN as it is usually written, on the same weights: the yardstick for speed.py."""

import torch
from torch import Tensor
from torch.nn import functional as F

from hf_seqgan import SeqGANDiscriminator, SeqGANGenerator


def complete(generator: SeqGANGenerator, prefixes: Tensor, length: int) -> Tensor:
    """Read the prefixes, then draw one token at a time with `torch.multinomial`."""
    sequences, tokens, state = prefixes, prefixes, None
    while sequences.shape[1] <= length:
        outputs, state = generator.lstm(generator.embedding(tokens), state)
        tokens = torch.multinomial(generator.head(outputs[:, -1]).softmax(1), 1)
        sequences = torch.cat([sequences, tokens], dim=1)
    return sequences


def log_odds(discriminator: SeqGANDiscriminator, input_ids: Tensor) -> Tensor:
    embedded = discriminator.embedding(input_ids)[:, None]
    pooled = [
        F.conv2d(embedded, layer.weight.view(len(layer.bias), 1, width, -1), layer.bias).amax((2, 3))
        for width, layer in zip(discriminator.config.kernel_sizes, discriminator.convolutions, strict=True)
    ]
    return discriminator.classify(torch.cat(pooled, dim=1))[0]


@torch.no_grad()
def sample(generator: SeqGANGenerator, count: int, length: int, batch_size: int) -> Tensor:
    starts = torch.zeros(count, 1, dtype=torch.long, device=generator.device)
    return torch.cat([complete(generator, batch, length) for batch in starts.split(batch_size)])


@torch.no_grad()
def rewards(generator: SeqGANGenerator, discriminator: SeqGANDiscriminator, input_ids: Tensor, rollouts: int) -> Tensor:
    length = input_ids.shape[1] - 1
    total = torch.zeros(len(input_ids), length, device=input_ids.device)
    for _ in range(rollouts):
        for position in range(length):
            completions = complete(generator, input_ids[:, : position + 2], length)
            total[:, position] += log_odds(discriminator, completions).sigmoid()
    return total / rollouts


def nll(generator: SeqGANGenerator, input_ids: Tensor) -> Tensor:
    outputs, _ = generator.lstm(generator.embedding(input_ids[:, :-1]))
    return F.cross_entropy(generator.head(outputs).flatten(0, 1), input_ids[:, 1:].flatten())
