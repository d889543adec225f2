"""Steps many sequences of the LSTM generator at once."""

import torch
from torch import Tensor

from hf_seqgan.devices import batch_limit
from hf_seqgan.models.fast.categorical import Categorical, block_size, padding
from hf_seqgan.models.fast.head import Head
from hf_seqgan.models.fast.products import linear
from hf_seqgan.models.generator import SeqGANGenerator

STATE_FLOATS = 2**20


class LSTMDecoder:
    """Reads `input_ids` once, and then continues any of their prefixes from the saved states."""

    def __init__(
        self, generator: SeqGANGenerator, input_ids: Tensor, attribute_ids: Tensor | None, choice: Categorical
    ) -> None:
        self.generator, self.choice = generator, choice
        config = generator.config
        self.max_rows = max(1024, batch_limit(input_ids.device, STATE_FLOATS, per_gib=2**19) // config.hidden_size)
        self.block = block_size(config.vocab_size)
        weight, bias, filling = generator.head.weight, generator.head.bias, padding(config.vocab_size)
        self.head = Head(weight, bias, config.silent_token_ids, choice.temperature, filling)
        self.embeddings, self.layers = (
            generator.embedding.weight,
            [_joined(*each) for each in generator.lstm.all_weights],
        )

        self.all_codes = self.codes = generator.attribute_code(attribute_ids, len(input_ids))
        zeros = self.codes[0].new_zeros(len(input_ids), config.hidden_size)
        self.state = [zeros] * (2 * config.num_hidden_layers)  # Hidden and cell of each layer.
        states = []
        for tokens in input_ids.T:
            self.advance(tokens)
            states.append(self.state)
        self.all_states = [torch.stack(part) for part in zip(*states, strict=True)]  # Each (T, B, hidden).

    def start(self, rows: Tensor, lengths: Tensor) -> None:
        self.state = [part[lengths - 1, rows] for part in self.all_states]
        self.codes = tuple(code[rows] for code in self.all_codes)

    def select(self, rows: Tensor) -> None:
        self.state = [part.index_select(0, rows) for part in self.state]
        self.codes = tuple(code.index_select(0, rows) for code in self.codes)

    def advance(self, tokens: Tensor) -> None:
        inputs, state = self.embeddings.index_select(0, tokens).add_(self.codes[0]), []
        for (weight, bias), hidden, cell in zip(self.layers, self.state[::2], self.state[1::2], strict=True):
            gates = linear(torch.cat([inputs, hidden], 1), weight, bias).sigmoid_()
            keep_new, keep_old, new, show = gates.chunk(4, 1)
            cell = torch.addcmul(keep_old * cell, keep_new, new, value=2).sub_(keep_new)
            inputs = torch.addcmul(-show, show, (2 * cell).sigmoid_(), value=2)
            state += [inputs, cell]
        self.state = state

    def draw(self, sources: Tensor) -> Tensor:
        features = (self.generator.projection(self.state[-2]) + self.codes[1]).float()
        size, chunks = self.head.rows_at_once, self.head.chunks(features)
        if len(features) <= size:
            return self.choice.draw(next(chunks)[1], self.block, sources)
        # Counting each chunk's draws waits for the device, so it is done only where states are shared.
        parts = sources.split((sources // size).bincount().tolist() if len(sources) > len(features) else size)
        pairs = zip(parts, chunks, strict=True)
        return torch.cat([self.choice.draw(chunk, self.block, part - rows.start) for part, (rows, chunk) in pairs])


def _joined(input_weight: Tensor, hidden_weight: Tensor, *biases: Tensor) -> tuple[Tensor, Tensor]:
    """One product gives all gates, and one sigmoid squashes them, since tanh(x) = 2 sigmoid(2x) - 1."""
    weight, bias = torch.cat([input_weight, hidden_weight], 1), biases[0] + biases[1]
    weight.chunk(4)[2].mul_(2), bias.chunk(4)[2].mul_(2)
    return weight, bias
