"""Configurations of the generator and the discriminator."""

from dataclasses import field
from typing import Any

from transformers import PreTrainedConfig


class SeqGANConfig(PreTrainedConfig):
    """What both players know about tokens and attributes.

    Without `eos_token_id` and `pad_token_id`, sequences have a fixed length and every token is an ordinary one.
    `attribute_values[i]` lists the values of the column `attribute_names[i]`; a value's id is its place in that list.
    """

    vocab_size: int = 5000
    bos_token_id: int = 0
    eos_token_id: int | None = None
    pad_token_id: int | None = None
    attribute_names: list[str] = field(default_factory=list)
    attribute_values: list[list[str]] = field(default_factory=list)

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if len(self.attribute_names) != len(self.attribute_values):
            raise ValueError("attribute_values needs one list for each of attribute_names.")
        for name in ("bos_token_id", "eos_token_id", "pad_token_id"):
            if not 0 <= (getattr(self, name) or 0) < self.vocab_size:
                raise ValueError(f"{name} lies outside the vocabulary of {self.vocab_size} tokens.")


class SeqGANGeneratorConfig(SeqGANConfig):
    """An LSTM language model. The default sizes are those of Yu et al. 2017."""

    model_type = "seqgan_generator"

    embedding_size: int = 32
    hidden_size: int = 32
    num_hidden_layers: int = 1
    dropout: float = 0.0
    tie_word_embeddings: bool = False
    unk_token_id: int | None = None
    max_sequence_length: int = 20
    """Tokens after the start token, the end token included."""
    num_attribute_examples: int = 0
    """Combinations of attribute ids that the model keeps, for `generate` to fill open columns from."""

    @property
    def silent_token_ids(self) -> list[int]:
        """Special tokens that the generator reads but never writes."""
        if self.eos_token_id is None and self.pad_token_id is None:
            return []
        special = {self.bos_token_id, self.pad_token_id, self.unk_token_id} - {self.eos_token_id}
        return sorted(token for token in special if token is not None)


class SeqGANDiscriminatorConfig(SeqGANConfig):
    """A text CNN with `num_filters[i]` filters of width `kernel_sizes[i]`. One number serves all widths."""

    model_type = "seqgan_discriminator"

    embedding_size: int = 64
    kernel_sizes: list[int] = field(default_factory=lambda: [1, 2, 3, 4])
    num_filters: Any = 128
    dropout: float = 0.25
    attribute_weight: float = 1.0
    """How much doubt about a label counts against doubt about the text."""
    reader: dict[str, Any] | None = None
    """The sizes of the generator, if the discriminator holds a copy of it to tell nonsense by."""

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        self.id2label, self.label2id = {0: "generated", 1: "real"}, {"generated": 0, "real": 1}
        self.tie_word_embeddings = bool(self.reader and self.reader.get("tie_word_embeddings"))
        self.kernel_sizes = list(self.kernel_sizes)
        filters = self.num_filters
        self.num_filters = [filters] * len(self.kernel_sizes) if isinstance(filters, int) else list(filters)
        if len(self.num_filters) != len(self.kernel_sizes):
            raise ValueError("num_filters needs one number, or one for each of kernel_sizes.")
