"""Steps many sequences of the LSTM generator at once."""

import torch
from torch import Tensor
from torch.nn import functional as F

from hf_seqgan.models.categorical import Categorical, block_size, padding
from hf_seqgan.models.generator import SeqGANGenerator

CPU_LOGITS = 2**20
"""Logits made at a time: few enough to stay in the processor's cache."""
GPU_LOGITS = 2**26
STATE_FLOATS = 2**20


class LSTMDecoder:
    """Reads `input_ids` once, and then continues any of their prefixes from the saved states."""

    def __init__(
        self, generator: SeqGANGenerator, input_ids: Tensor, attribute_ids: Tensor | None, choice: Categorical
    ) -> None:
        self.generator, self.choice = generator, choice
        config = generator.config
        self.max_rows = max(1024, STATE_FLOATS // config.hidden_size)
        self.block = block_size(config.vocab_size)
        # The head with its bias as one more input, so that a single product gives the exponents.
        head = torch.cat([generator.head.weight, generator.head.bias[:, None]], dim=1).float() * choice.scale
        head = F.pad(head, (0, 0, 0, padding(config.vocab_size)))
        head[config.silent_token_ids, -1] = head[config.vocab_size :, -1] = -1e30
        self.head = head.T.contiguous()
        self.chunk = max(128, (CPU_LOGITS if head.is_cpu else GPU_LOGITS) // len(head))
        self.exponents = head.new_empty(0)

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
        inputs, state = self.generator.embedding(tokens).add_(self.codes[0]), []
        for layer, weights in enumerate(self.generator.lstm.all_weights):
            inputs, cell = torch.lstm_cell(inputs, self.state[2 * layer : 2 * layer + 2], *weights)
            state += [inputs, cell]
        self.state = state

    def draw(self, count: int) -> Tensor:
        features = F.pad(self.generator.projection(self.state[-2]) + self.codes[1], (0, 1), value=1).float()
        return torch.cat(
            [
                self.choice.draw(torch.mm(part, self.head, out=self.exponents.resize_(0)), self.block, count)
                for part in features.split(self.chunk)
            ]
        )
