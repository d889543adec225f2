import copy
import dataclasses
import errno
import json
import signal

import pytest
import torch
from transformers import EarlyStoppingCallback, HfArgumentParser, Trainer, TrainerCallback

from hf_seqgan import InputError, SeqGAN, SeqGANTrainer, SeqGANTrainingArguments
from hf_seqgan.errors import TrainingError
from hf_seqgan.models.sampling import sample_sequences
from hf_seqgan.training.selection import improves


def weights(trainer):
    return copy.deepcopy([model.state_dict() for model in (trainer.model, trainer.discriminator, trainer.mle_model)])


def same(first, second):
    return all(torch.equal(first[name], second[name]) for name in first)


class At(TrainerCallback):
    def __init__(self, step, action):
        self.step, self.action = step, action

    def on_step_begin(self, args, state, control, model, **kwargs):
        if state.global_step == self.step:
            self.action(model)


def test_train_logs_every_phase_to_callbacks_and_nothing_to_stdout(make_trainer, capsys):
    logged = {}

    class Listener(TrainerCallback):
        def on_log(self, args, state, control, logs, **kwargs):
            logged.update(logs)

    trainer = make_trainer(callbacks=[Listener()], disable_tqdm=False)
    assert isinstance(trainer, Trainer) and trainer.train().global_step == 6 + 6 + 4
    assert logged.keys() >= {"mle/nll", "eval_mle/nll", "eval_discriminator/heldout_auc", "eval_adversarial/nll"}
    assert logged.keys() >= {f"adversarial/{name}" for name in ("reward", "entropy", "kl")}
    assert logged.keys() >= {f"eval_adversarial/{a}_{b}" for a in ("train", "heldout") for b in ("auc", "accuracy")}
    assert capsys.readouterr().out == ""


def test_phases_run_alone_change_their_own_player_and_add_up_to_train(make_trainer):
    whole, parts = make_trainer("whole", keep="last"), make_trainer("parts", keep="last")
    whole.train()
    for phase, expected in (
        (parts.pretrain_generator, [False, True, False]),
        (parts.pretrain_discriminator, [True, False, True]),
        (parts.train_adversarial, [False, False, True]),
    ):
        before = weights(parts)
        phase()
        assert list(map(same, before, weights(parts))) == expected
    assert all(map(same, weights(whole), weights(parts)))


@pytest.mark.parametrize("settings", [{}, {"reward_mode": "rollouts"}, {"recipe": "paper", "num_rollouts": 2}])
def test_a_toy_reward_teaches_what_a_constant_reward_does_not(make_trainer, settings):
    def share_after(reward_function):
        common = {"adversarial_steps": 60, "adversarial_learning_rate": 0.01, "adversarial_batch_size": 128}
        common |= {"discriminator_weight": 0, "discriminator_updates": 0, "keep": "last", "save_strategy": "no"}
        trainer = make_trainer(reward_function=reward_function, **common | settings)
        trainer.train_adversarial()
        return (sample_sequences(trainer.model, 1000, max_new_tokens=6) == 7).any(1).float().mean()

    taught, constant = share_after(lambda texts: ["7" in t for t in texts]), share_after(lambda texts: [1] * len(texts))
    assert taught > 0.85 and constant < taught - 0.1


def test_a_diverging_phase_stops_itself_and_keeps_the_mle_model(make_trainer):
    def collapse(samples, rewards):
        return -(samples.log_probs * (samples.input_ids[:, 1:] == 7)).sum()

    trainer = make_trainer(objective=collapse, adversarial_steps=60, adversarial_learning_rate=0.1, num_evaluations=6)
    trainer.train()
    record = trainer.phase_records["adversarial"]
    assert record["steps"] <= 20 and "diverged" in record["stopped"] and trainer.kept.selection["kept_step"] == 0
    assert same(trainer.model.state_dict(), trainer.mle_model.state_dict())


def test_a_phase_with_nothing_to_gain_takes_no_step(make_trainer):
    trainer = make_trainer(rows=1000, num_train_epochs=5, adversarial_steps=None)
    trainer.train()
    record = trainer.phase_records["adversarial"]
    assert record["steps"] == 0 and "nothing to gain" in record["stopped"]
    assert same(trainer.model.state_dict(), trainer.mle_model.state_dict())


def test_max_minutes_is_shared_among_the_phases_and_their_rates_still_fall(make_trainer, monkeypatch):
    now = [0.0]

    class Second(TrainerCallback):
        def on_step_begin(self, *args, **kwargs):
            now[0] += 1

    monkeypatch.setattr("hf_seqgan.engine.clock.monotonic", lambda: now[0])
    long = {"num_train_epochs": 500, "discriminator_steps": 3, "adversarial_steps": 900, "keep": "last"}
    (trainer := make_trainer(callbacks=[Second()], max_minutes=1, **long)).train()
    assert [record["steps"] for record in trainer.phase_records.values()] == pytest.approx([30, 3, 27], abs=1)
    assert [bool(record["stopped"]) for record in trainer.phase_records.values()] == [True, False, True]
    rates = [entry["learning_rate"] for entry in trainer.history if "mle/nll" in entry]
    assert (
        rates[-1] < max(rates) / 20 and trainer.kept.selection["steps"] == trainer.phase_records["adversarial"]["steps"]
    )


def test_only_a_clear_gain_without_collapse_or_copying_improves():
    mle = {"nll": 2.0, "copy_rate": 0.01, "merit": 0.5, "length": 10, "length_gap": 0}
    assert improves({"last": mle | {"merit": 0.6, "nll": 2.1}, "kept": mle, "mle": mle}, 0.15)
    for change in ({"merit": 0.505}, {"nll": 2.2}, {"copy_rate": 0.2}, {"length_gap": 0.3}):
        assert not improves({"last": mle | {"merit": 0.9} | change, "kept": mle, "mle": mle}, 0.15)


def test_accumulation_gives_the_weights_of_the_larger_batch(make_trainer):
    large = make_trainer("large", dropout=0.0)
    small = make_trainer("small", dropout=0.0, per_device_train_batch_size=8, gradient_accumulation_steps=2)
    large.pretrain_generator(), small.pretrain_generator()
    torch.testing.assert_close(small.model.state_dict(), large.model.state_dict(), atol=1e-4, rtol=0)


def test_bf16_lowers_the_precision_of_losses_and_follows_the_full_precision_run(make_trainer):
    def train(bf16):
        trainer, types = make_trainer(str(bf16), bf16=bf16), set()
        trainer.discriminator.highway.register_forward_hook(
            lambda _, __, out: types.add((out.requires_grad, out.dtype))
        )
        trainer.train()
        return types, trainer.kept.selection["mle"]["nll"]

    (half, half_nll), (full, full_nll) = train(True), train(False)
    assert half == {(True, torch.bfloat16), (False, torch.float32)} and {dtype for _, dtype in full} == {torch.float32}
    assert half_nll == pytest.approx(full_nll, abs=0.02)


def test_a_corpus_smaller_than_a_batch_trains(make_trainer):
    assert make_trainer(rows=3).train().global_step == 1 + 6 + 4


@pytest.mark.parametrize("step", [1, 5, 8, 13, 15])
def test_an_interrupted_run_resumes_to_the_same_weights(make_trainer, step):
    number = signal.SIGINT if step < 10 else signal.SIGTERM
    settings = {"keep": "last", "rollout_lag": 0.5, "gradient_accumulation_steps": 2, "num_train_epochs": 2}
    unbroken = make_trainer("unbroken", **settings)
    unbroken.train()
    with pytest.raises(KeyboardInterrupt, match=f"step {step + 1}"):
        make_trainer(callbacks=[At(step, lambda _: signal.raise_signal(number))], **settings).train()
    resumed = make_trainer(**settings)
    resumed.train(resume_from_checkpoint=True)
    assert all(map(same, weights(unbroken), weights(resumed)))
    assert resumed.kept.selection == unbroken.kept.selection


@pytest.mark.parametrize("fault", ["not finite", "disk full"])
def test_a_fault_stops_training_and_spares_the_last_checkpoint(make_trainer, tmp_path, monkeypatch, fault):
    def full_disk(*args, **kwargs):
        raise OSError(errno.ENOSPC, "No space left on device")

    def strike(model):
        model.head.bias.data.fill_(torch.nan) if fault == "not finite" else monkeypatch.setattr(
            torch, "save", full_disk
        )

    with pytest.raises(TrainingError, match=r"not finite|No space left"):
        make_trainer(callbacks=[At(4, strike)]).train()
    monkeypatch.undo()
    assert [path.name for path in (tmp_path / "run").iterdir()] == ["checkpoint-3"]
    assert make_trainer().train(resume_from_checkpoint=True).global_step == 16


def test_a_checkpoint_that_does_not_fit_is_refused_with_the_reason(make_trainer, tmp_path):
    make_trainer().train()
    folder = tmp_path / "run" / "checkpoint-16"
    with pytest.raises(InputError, match=r"kl_weight was .* and is now 7"):
        make_trainer(kl_weight=7).train(resume_from_checkpoint=True)
    (folder / "optimizer.pt").write_bytes(b"")
    with pytest.raises(InputError, match=r"damaged: optimizer\.pt"):
        make_trainer().train(resume_from_checkpoint=True)
    for version, message in ((99, "newer format"), (1, r"0\.2\.0 can finish")):
        (folder / "manifest.json").write_text(json.dumps({"format_version": version}))
        with pytest.raises(InputError, match=message):
            make_trainer().train(resume_from_checkpoint=str(folder))


@pytest.mark.parametrize(
    "settings",
    [
        *({"num_rollouts": 0}, {"learning_rate": float("nan")}, {"recipe": "other"}, {"rollout_lag": 2}),
        *({"max_steps": 5}, {"metric_for_best_model": "loss"}, {"eval_on_start": True}, {"save_strategy": "best"}),
        *({"lr_scheduler_type": "reduce_lr_on_plateau"}, {"torch_compile": True}, {"save_only_model": True}),
    ],
)
def test_nonsense_settings_are_refused_by_name(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        SeqGANTrainingArguments(**settings)


@pytest.mark.parametrize(("name", "value"), [("MIXED_PRECISION", "fp16"), ("USE_DEEPSPEED", "true")])
def test_what_a_launcher_sets_is_refused_too(name, value, monkeypatch):
    monkeypatch.setenv(f"ACCELERATE_{name}", value)
    with pytest.raises(InputError, match=name.lower()):
        SeqGANTrainingArguments()


def test_a_callback_that_stops_an_early_phase_leaves_no_finished_run(make_trainer):
    class Stop(TrainerCallback):
        def on_step_end(self, args, state, control, **kwargs):
            control.should_training_stop = state.global_step == 4

    with pytest.raises(TrainingError, match="in the mle phase"):
        make_trainer(callbacks=[Stop()]).train()
    assert make_trainer().train(resume_from_checkpoint=True).global_step == 16


@pytest.mark.parametrize("settings", [{"eval_strategy": "steps", "eval_steps": 5}, {"optim": "sgd"}, {"data_seed": 3}])
def test_stock_options_take_effect(make_trainer, settings):
    plain, changed = make_trainer("plain"), make_trainer("changed", **settings)
    plain.train(), changed.train()
    assert changed.state.global_step == 16 and plain.history[:-1] != changed.history[:-1]


def test_the_stock_parser_and_replace_build_the_same_arguments():
    (parsed,) = HfArgumentParser(SeqGANTrainingArguments).parse_args_into_dataclasses(["--num_rollouts", "3"])
    paper = dataclasses.replace(parsed, recipe="paper").resolved()
    assert (paper.num_rollouts, paper.baseline, paper.kl_weight, parsed.resolved().baseline) == (3, False, 0, True)


def test_a_second_adversarial_phase_keeps_the_mle_model(make_trainer):
    trainer = make_trainer(keep="last")
    trainer.train()
    before = weights(trainer)
    trainer.train_adversarial()
    assert list(map(same, before, weights(trainer))) == [False, False, True]
    assert trainer.kept.selection["kept_step"] == 8


def test_the_saved_pair_is_the_one_that_was_measured(make_trainer):
    trainer = make_trainer(nll_tolerance=0, adversarial_learning_rate=0.5)
    trainer.train()
    selection = trainer.kept.selection
    assert trainer.evaluate()["eval_adversarial/heldout_auc"] == selection["kept"]["heldout_auc"]
    assert selection["kept"]["heldout_auc"] != selection["last"]["heldout_auc"]
    with pytest.raises(InputError, match="own eval_dataset"):
        trainer.evaluate(trainer.train_dataset)


def test_another_runs_files_are_left_alone(make_trainer):
    def intrude(_):
        with pytest.raises(InputError, match="Another run is training"):
            make_trainer().train()

    (first := make_trainer(callbacks=[At(0, intrude)])).train()
    first.save_model(), first.save_model()
    with pytest.raises(InputError, match="another run's checkpoints"):
        make_trainer().train()
    with pytest.raises(InputError, match="already holds a run"):
        make_trainer().save_model()


@pytest.mark.parametrize(
    ("rows", "discriminator_ends", "options", "message"),
    [
        ([[3, 2]], True, {}, "start token"),
        ([[1, 3], [1, 3, 4]], True, {}, "eos_token_id"),
        ([[1, 3, 2]], False, {}, "in the discriminator"),
        ([[1, 3, 2]], True, {"reward_function": 3}, "reward_function"),
        ([[1, 3, 2]], True, {"optimizers": (None, None)}, "optimizers"),
        ([[1, 3, 2]], True, {"callbacks": [EarlyStoppingCallback()]}, "EarlyStoppingCallback"),
    ],
)
def test_what_would_train_wrongly_is_refused_at_once(players, tmp_path, rows, discriminator_ends, options, message):
    data, args = [{"input_ids": row} for row in rows], SeqGANTrainingArguments(output_dir=str(tmp_path))
    with pytest.raises(InputError, match=message):
        SeqGANTrainer(
            players()[0], players(end=discriminator_ends)[1], args, train_dataset=data, eval_dataset=data, **options
        )


def test_generate_writes_texts_as_long_as_the_data(players, tmp_path):
    (generator, discriminator), data = players(end=False), [{"input_ids": [0] * 28}]
    args = SeqGANTrainingArguments(output_dir=str(tmp_path))
    SeqGANTrainer(generator, discriminator, args, train_dataset=data, eval_dataset=data)
    assert generator.generate().shape == (1, 28)


@pytest.mark.parametrize("end", [True, False])
def test_what_save_model_writes_is_a_run_whose_texts_are_token_ids(players, tmp_path, end):
    generator, discriminator = players(12, end, attributes=(2,))
    ids = [1, 11, 3, 2] if end else [0, 11, 0, 3]
    rows = [{"input_ids": ids, "attribute_ids": [1]}]
    args = SeqGANTrainingArguments(output_dir=str(tmp_path))
    SeqGANTrainer(generator, discriminator, args, train_dataset=rows, eval_dataset=rows).save_model()
    gan, text = SeqGAN.from_pretrained(tmp_path), "11 3" if end else "11 0 3"
    inputs = {"input_ids": torch.tensor([ids]), "attribute_ids": torch.tensor([[1]])}
    assert gan.nll({"text": [text], "column 0": ["1"]}) == pytest.approx(
        generator(**inputs, labels=inputs["input_ids"]).loss.item()
    )
    assert gan.score([text], attributes={"column 0": 1}) == pytest.approx(
        [discriminator(**inputs).logits.softmax(1)[0, 1].item()]
    )
    samples = gan.sample(50, seed=0)
    assert set(samples["column 0"]) == {"1"} and (end or {len(text.split()) for text in samples["text"]} == {3})
