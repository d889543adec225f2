"""Tells text from nonsense. A CNN that has met only real text and good samples has no opinion of nonsense."""

import torch
from torch import Tensor, nn

from .configuration import SeqGANGeneratorConfig
from .generator import SeqGANGenerator

NUM_SIGNS = 6


class Plausibility(nn.Module):
    """A frozen copy of the MLE model reads each text, and a small network weighs how it went."""

    def __init__(self, config: SeqGANGeneratorConfig) -> None:
        super().__init__()
        self.reader = SeqGANGenerator(config)
        self.token_shares = nn.Embedding(config.vocab_size, 1)
        """The log of each token's share of the corpus."""
        self.network = nn.Sequential(nn.Linear(NUM_SIGNS, 32), nn.ReLU(), nn.Linear(32, 1))

    @torch.no_grad()
    def read(self, input_ids: Tensor, mask: Tensor) -> Tensor:
        """(B, T) log-probabilities, for rows that are padded on the right."""
        logits = self.reader(input_ids[:, :-1]).logits
        return logits.log_softmax(2).gather(2, input_ids[:, 1:, None])[..., 0] * mask[:, 1:]

    def signs(self, input_ids: Tensor, mask: Tensor, log_probs: Tensor) -> Tensor:
        """How far word order helps, overall and at both ends; how common and how known the words are; the length."""
        tokens, mask = input_ids[:, 1:], mask[:, 1:]
        lengths, shares = mask.sum(1).clamp(min=1), self.token_shares.weight.detach()[tokens, 0] * mask
        unknown = torch.isin(tokens, tokens.new_tensor(self.reader.config.silent_token_ids)) & mask
        gains = (log_probs - shares) * (mask & ~unknown)
        means = [gains.sum(1) / lengths, shares.sum(1) / lengths / 3 + 2, 5 * unknown.sum(1) / lengths]
        ends = [gains[:, 0] / 2, gains.gather(1, lengths[:, None] - 1)[:, 0] / 2]
        return torch.stack([*means, *ends, lengths.log() - 3], 1)

    def forward(self, input_ids: Tensor, mask: Tensor, log_probs: Tensor) -> Tensor:
        """(B,) log-odds of being a text of the corpus and not nonsense."""
        return self.network(self.signs(input_ids, mask, log_probs))[:, 0].float()
