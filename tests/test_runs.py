from transformers.utils import logging

from hf_seqgan import SeqGAN


def test_a_run_draws_no_bar_for_each_saved_model_and_leaves_other_bars_alone(tiny, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(logging, "_tqdm_active", True)
    short = {"num_train_epochs": 1, "adversarial_steps": 0, "discriminator_steps": 0}
    SeqGAN.fit(["a b", "b c", "c a"], output_dir=tmp_path, **tiny | short)
    assert "it/s" not in capsys.readouterr().err
    assert not logging.tqdm(range(1)).disable
