"""What the rest of the package asks of a generator and of a discriminator. `loading.py` finds each model's form.

Shapes: B batch, T time, V vocabulary, A attributes. `input_ids` is (B, 1 + T) and `attribute_ids` is (B, A).
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from torch import Tensor, nn
from transformers import PreTrainedConfig, PreTrainedModel, PreTrainedTokenizerFast

from hf_seqgan.models.fast.categorical import Categorical


class Decoder(Protocol):
    """A batch of states, begun from prefixes of the `input_ids` that the decoder has read."""

    max_rows: int

    def start(self, rows: Tensor, lengths: Tensor) -> None:
        """Let state i follow the first `lengths[i]` tokens of row `rows[i]`."""

    def draw(self, sources: Tensor) -> Tensor:
        """An independent next token for each of `sources`, which names every state at least once, in order."""

    def select(self, rows: Tensor) -> None:
        """Keep, repeat or drop states."""

    def advance(self, tokens: Tensor) -> None:
        """Append one token to each state."""


class Generator(Protocol):
    kind: str
    """Names its default settings."""

    @property
    def tokens_at_once(self) -> int:
        """In one pass on the model's device."""

    @property
    def prompts_at_once(self) -> int:
        """That one decoder reads."""

    def log_probs(self, input_ids: Tensor, attribute_ids: Tensor | None, mask: Tensor, temperature: float) -> Tensor:
        """One value for each token of `input_ids[:, 1:]` that `mask` selects."""

    def weighted_nll(self, input_ids: Tensor, attribute_ids: Tensor | None, mask: Tensor, weights: Tensor) -> Tensor:
        """`-(weights * log_probs).sum()`, with a gradient."""

    def decoder(self, input_ids: Tensor, attribute_ids: Tensor | None, choice: Categorical, length: int) -> Decoder:
        """For texts of at most `length` tokens."""

    def adapt(self, tokenizer: PreTrainedTokenizerFast) -> None:
        """Record in the config what `SeqGANGeneratorConfig` has built in, or refuse to be a generator."""

    def limit_length(self, length: int) -> None:
        """Write at most `length` tokens after the start token."""

    def sharpen(self, factor: float) -> None:
        """Scale the logits by `factor` within the weights, if the architecture allows it."""
        return

    def policy_rates(self) -> dict[Tensor, float]:
        """Factors on the policy gradient's learning rate, for the weights that want one."""
        return {}

    def grown(self, vocab_size: int, attribute_values: list[list[str]]) -> PreTrainedModel:
        """A copy of the model with room for new tokens and values, which follow the old ones."""

    def save(self, folder: Path) -> None: ...


class SharedPrefixes(NamedTuple):
    """Says that sequence i begins with `input_ids[rows[i], :lengths[i]]`."""

    input_ids: Tensor
    rows: Tensor
    lengths: Tensor


class Sequences(NamedTuple):
    """What a discriminator judges. It may ignore the last two, which can save it time or unknown words."""

    input_ids: Tensor
    attribute_ids: Tensor
    shared: SharedPrefixes | None = None
    texts: Sequence[str] | None = None

    def first(self, rows: int) -> "Sequences":
        return Sequences(self.input_ids[:rows], self.attribute_ids[:rows])


@runtime_checkable
class Discriminator(Protocol):
    kind: str
    """Names its default settings."""

    def log_odds(self, batch: Sequences) -> Tensor:
        """(B,) log-odds of "real", with no gradient."""

    def reward_terms(self, batch: Sequences) -> tuple[Tensor, Tensor]:
        """(B,) log-odds, and (B, A) log P(value | text) from a model that keeps labels apart, or else (B, 0)."""
        return self.log_odds(batch), batch.attribute_ids[:, :0].float()

    def loss(self, batch: Sequences, labels: Tensor) -> Tensor:
        """Label 1 is real."""

    def calibrate(self, real: Sequences, training: Sequences, mle: PreTrainedModel) -> None:
        """Get ready to score users' texts, given held-out `real` rows. Most need nothing."""
        return

    def grown(self, config: PreTrainedConfig, tokenizer: PreTrainedTokenizerFast) -> nn.Module:
        """A copy of the model for a generator that has grown."""

    def save(self, folder: Path, tokenizer: PreTrainedTokenizerFast) -> None:
        """`tokenizer` gives the generator's ids for a whole text."""
