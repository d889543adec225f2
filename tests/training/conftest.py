import pytest

from hf_seqgan import SeqGANTrainer, SeqGANTrainingArguments
from hf_seqgan.models.sampling import sample_sequences


@pytest.fixture
def make_trainer(players, tiny, tmp_path):
    """A tiny trainer on what a random teacher writes."""

    def make(folder="run", rows=96, dropout=0.1, **settings):
        teacher, _ = players(8, seed=5)
        sequences = sample_sequences(teacher, rows + 24, max_new_tokens=6).tolist()
        data = [{"input_ids": [token for token in row if token]} for row in sequences]
        settings = tiny | {"num_train_epochs": 1, "output_dir": str(tmp_path / folder)} | settings
        generator, discriminator = players(8, dropout=dropout)
        return SeqGANTrainer(
            generator,
            settings.get("discriminator", discriminator),
            SeqGANTrainingArguments.pick(settings),
            train_dataset=data[:rows],
            eval_dataset=data[rows:],
            **{name: settings.get(name) for name in ("callbacks", "reward_function", "objective")},
        )

    return make
