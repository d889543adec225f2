"""A bidirectional GRU as the discriminator: python examples/own_discriminator.py coco/train.txt"""

import sys

from accelerate import PartialState
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence
from transformers import PreTrainedConfig

from hf_seqgan import SeqGAN


class GRUDiscriminator(nn.Module):
    """It is made from the generator's config, which knows the vocabulary."""

    def __init__(self, config: PreTrainedConfig, size: int = 48) -> None:
        super().__init__()
        self.embedding = nn.Embedding(config.vocab_size, size)
        self.gru = nn.GRU(size, size, bidirectional=True)
        self.head = nn.Linear(size, 1)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """The log-odds that each text is real. Name `attribute_ids` here to be given the labels too."""
        lengths = attention_mask.sum(1).cpu()
        _, last = self.gru(pack_padded_sequence(self.embedding(input_ids), lengths, True, enforce_sorted=False))
        return self.head(last.sum(0))


if __name__ == "__main__":
    folder = "runs/own-discriminator-example"
    SeqGAN.fit(sys.argv[1], discriminator=GRUDiscriminator, output_dir=folder)
    if PartialState().is_main_process:
        # A run holds weights and never code, so name the class again to score with it.
        gan = SeqGAN.from_pretrained(folder, discriminator=GRUDiscriminator)
        texts = gan.sample(5, seed=0)["text"][:]
        for text, score in zip(texts, gan.score(texts), strict=True):
            print(f"{score:.2f}  {text}")
