"""Settings that follow from the size of the corpus."""

import math
from typing import Any

from hf_seqgan.errors import InputError

STEPS_PER_EPOCH = 180
BATCH_TOKENS = 256, 4096
POLICY_TOKENS = 3000
"""Written for each policy update."""
DISCRIMINATOR_STEPS = 350, 900
LABEL_EPOCHS = 4
"""A discriminator that has not learned a label's rarer phrasings would train them out of the generator."""


def lstm_shape(tokens: int, vocab_size: int) -> dict[str, Any]:
    """More text earns a wider LSTM, and more text for each weight needs less dropout."""
    embedding = 64 if vocab_size < 256 else 128
    hidden = min(384, max(160, 32 * round(5 * (tokens / 250_000) ** (1 / 3))))
    weights = vocab_size * embedding + 4 * hidden * (hidden + embedding)
    dropout = min(0.5, max(0.0, round(0.1 - 0.1 * math.log(tokens / weights), 2)))
    return {"embedding_size": embedding, "hidden_size": hidden, "dropout": dropout}


def phase_sizes(rows: int, mean_length: float, labelled: bool) -> dict[str, int]:
    """Batches are counted in tokens, so that a step takes about as long whatever the length of the texts."""
    mle_tokens = min(BATCH_TOKENS[1], max(BATCH_TOKENS[0], rows * mean_length / STEPS_PER_EPOCH))

    def count(tokens: float, least: int, most: int) -> int:
        return min(most, max(least, 8 * round(tokens / mean_length / 8)))

    judged = count(4096, 8, 64)
    label_steps = round(LABEL_EPOCHS * rows / judged) if labelled else 0
    return {
        "per_device_train_batch_size": count(mle_tokens, 8, 256),
        "discriminator_batch_size": judged,
        "discriminator_steps": min(DISCRIMINATOR_STEPS[1], max(DISCRIMINATOR_STEPS[0], label_steps)),
        "adversarial_batch_size": count(POLICY_TOKENS, 16, 256),
        "rollout_stride": math.ceil(mean_length / 4),
    }


def require_memory(floats: float, what: str, remedy: str) -> None:
    """Refuse at once what would end in swapping or a kill."""
    import psutil

    if (needed := 4 * floats) > (total := psutil.virtual_memory().total):
        raise InputError(
            f"{what} would need {needed / 1e9:,.0f} GB of memory, and there are {total / 1e9:.0f}. {remedy}"
        )


def require_room_for_batches(args: Any, mean_length: float) -> None:
    """The generator's batches pass in chunks, but the discriminator's pass whole."""
    size = args.discriminator_batch_size
    require_memory(2 * size * mean_length * 256, f"A discriminator_batch_size of {size:,}", "Choose a smaller one.")
