"""Going on from a run, on new rows or toward a reward."""

import itertools
import json
import signal

import pytest
import torch
from transformers import TrainerCallback, pipeline

from hf_seqgan import InputError, SeqGAN
from hf_seqgan.cli.main import main
from hf_seqgan.errors import TrainingError

QUICK = {"discriminator_steps": 4, "adversarial_steps": 0, "num_eval_samples": 50, "disable_tqdm": True}
STEER = {"adversarial_steps": 25, "adversarial_learning_rate": 0.01, "num_eval_samples": 200, "disable_tqdm": True}
NEW = [
    {"REVIEW": f"{opening} the cake was {word}{ending}", "stars": 3, "dish": "cake"}
    for opening in ("Today", "Again", "Well,", "Frankly,")
    for word in ("fine", "okay", "middling")
    for ending in (".", "!", " as usual.")
] + [{"REVIEW": "Today Zorblax said the cake was fine.", "stars": "1.0", "dish": "cake"}]


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def yesterday(texts):
    return [text.startswith("Yesterday") for text in texts]


@pytest.fixture(scope="module")
def tuned(gan, run_folder, tmp_path_factory):
    before, weights = files(run_folder), gan.sample(20, raw=True, seed=0)[:]
    folder = tmp_path_factory.mktemp("tuned")
    gan.finetune(NEW, output_dir=folder, num_train_epochs=30, learning_rate=0.02, **QUICK)
    assert files(run_folder) == before and gan.sample(20, raw=True, seed=0)[:] == weights
    return folder


def test_new_words_and_values_are_learned_and_old_ones_kept(tuned):
    better = SeqGAN.from_pretrained(tuned)
    assert better.attributes == {"Stars": ["1", "5", "3"], "dish": ["pizza", "salad", "soup", "cake"]}
    new, old = (better.sample(100, attributes={"dish": dish}, raw=True, seed=0) for dish in ("cake", "soup"))
    assert new.column_names == ["Stars", "review", "dish"]
    assert sum("the cake was" in text for text in new["review"]) > 80 and "middling" in " ".join(new["review"])
    assert sum("the soup was" in text for text in old["review"]) > 75
    (written,) = pipeline("text-generation", str(tuned))("Today the", attributes={"dish": "cake"}, do_sample=False)
    assert written["generated_text"].startswith("Today the cake was")


def test_both_corpora_stay_protected_and_the_card_names_the_first_run(tuned, reviews):
    texts = set(SeqGAN.from_pretrained(tuned).sample(200, temperature=1.5, seed=0)["review"])
    assert not texts & {*reviews["review"], *(row["REVIEW"] for row in NEW)}
    assert not any(b"Zorblax" in content for content in files(tuned).values())
    assert "went on from the run `'run'`" in (tuned / "README.md").read_text()


def test_a_child_of_a_shared_run_says_what_it_cannot_guard_and_keeps_common_words(gan, tmp_path, caplog):
    gan.write(tmp_path / "shared", "me/run")
    rows = [*NEW, {"REVIEW": "Yesterday the cake was fine.", "stars": 3, "dish": "cake"}]
    SeqGAN.from_pretrained(tmp_path / "shared").finetune(rows, output_dir=tmp_path / "child", **QUICK)
    child = SeqGAN.from_pretrained(tmp_path / "child")
    assert child.schema.secrets.find(["Yesterday it was", "Zorblax was"])["words"].tolist() == [False, True]
    safe = child.info["evaluation"]["answers"][-1]
    assert safe["grade"] == "partly" and "first run's copies" in safe["text"]
    assert len(child.sample(5, seed=0)) == 5 and "the first run's corpus" in caplog.text
    with pytest.raises(InputError, match="stay with the run's owner"):
        child.sample(novel=True)


def test_a_new_value_widens_its_column_and_rewards_get_the_type_of_samples(reviews, tiny):
    seen = set()

    def reward(texts, Stars):
        seen.update(Stars)
        return [star + len(text) for text, star in zip(texts, Stars, strict=True)]

    table = reviews | {"Stars": list(map(int, reviews["Stars"]))}
    settings = {"text_column": "review", "attribute_columns": ["Stars"], "num_train_epochs": 2}
    gan = SeqGAN.fit(table, reward_function=reward, **tiny | settings)
    wider = gan.finetune([{"review": row["REVIEW"], "Stars": 4.5} for row in NEW], **QUICK)
    assert seen == {1, 5} and set(wider.sample(200, raw=True, seed=0)["Stars"]) == {1.0, 4.5, 5.0}


def test_a_run_of_one_length_refuses_others(tiny):
    dna = list(map("".join, itertools.product("ACGT", repeat=3)))
    gan = SeqGAN.fit(dna, **tiny | QUICK | {"num_train_epochs": 1})
    assert set(map(len, gan.finetune(dna[:20], **QUICK).sample(9, raw=True)["text"])) == {3}
    with pytest.raises(InputError, match="exactly 3 tokens, but a new text has 6"):
        gan.finetune([text * 2 for text in dna], **QUICK)


def test_growing_changes_no_old_score(gan, reviews):
    same = gan.finetune(NEW, num_train_epochs=0, **QUICK | {"discriminator_steps": 0})
    ids, old = torch.tensor([gan.tokenizer(reviews["review"][0]).input_ids]), len(gan.tokenizer)
    inputs = {"input_ids": ids, "attribute_ids": torch.tensor([[1, 2]])}
    torch.testing.assert_close(same.generator(**inputs).logits[..., :old], gan.generator(**inputs).logits)
    assert len(same.tokenizer) > old


@pytest.mark.parametrize("first", [{"tokenizer": "char"}, {"tokenizer": "bpe"}, {"generator_model": "causal"}])
def test_any_kind_of_run_goes_on(first, reviews, tiny, stock_models, tmp_path):
    first = {key: stock_models / value if key.endswith("model") else value for key, value in first.items()}
    settings = tiny | {"num_train_epochs": 1, "adversarial_steps": 0} | first
    gan = SeqGAN.fit(reviews, text_column="review", attribute_columns=["dish"], **settings)
    gan.finetune(NEW, output_dir=tmp_path, num_train_epochs=5, learning_rate=0.01, **QUICK | {"adversarial_steps": 1})
    better = SeqGAN.from_pretrained(tmp_path)
    assert better.tokenizer.unk_token_id not in better.tokenizer("Frankly, the cake").input_ids
    assert better.nll(NEW) < gan.nll([row["REVIEW"] for row in NEW])


def test_a_reward_steers_a_run_as_it_is(gan, tmp_path):
    steered = gan.finetune(reward_function=yesterday, output_dir=tmp_path, **STEER)
    before, after = (sum(yesterday(run.sample(300, raw=True, seed=0)["review"])) / 300 for run in (gan, steered))
    assert before < 0.3 and after > 0.6
    (reward,) = SeqGAN.from_pretrained(tmp_path).info["rewards"]
    assert reward["name"] == "yesterday" and reward["spread"].keys() == {"before", "after"}
    assert [reward["spread"][key]["mean"] for key in ("before", "after")] == pytest.approx([before, after], abs=0.15)
    best = json.loads((tmp_path / "report.json").read_text())["best"]
    assert len({row["text"] for row in best}) == 20 and all(yesterday([row["text"] for row in best]))
    assert best[0]["text"] in (tmp_path / "report.html").read_text() and not gan.schema.secrets.copies(
        [best[0]["text"]]
    )


def test_the_command_loads_rewards_from_a_file_and_the_run_names_no_code(run_folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my_scoring.py").write_text("LIMIT = 25\ndef short(texts):\n    return [len(t) < LIMIT for t in texts]")
    flags = ["--adversarial_steps", "2", "--num_eval_samples", "20", "--reward_weights", "1", "-0.5"]
    rewards = ["--reward_function", "my_scoring.py:short", "my_scoring:short"]
    assert main(["train", "--init_from", str(run_folder), *rewards, *flags]) == 0
    assert len(SeqGAN.from_pretrained("runs/steered").info["rewards"]) == 2
    assert not any(b"my_scoring" in content for content in files(tmp_path / "runs").values())
    assert main(["train", "--init_from", str(run_folder), "--reward_function", "my_scoring.py:long"]) == 2


@pytest.mark.parametrize("stop", [KeyboardInterrupt, TrainingError])
def test_a_stopped_run_can_be_sampled_and_then_resumed(stop, reviews, tiny, tmp_path):
    state = {"step": 0, "armed": True}

    class Watch(TrainerCallback):
        def on_step_begin(self, args, trainer_state, control, **kwargs):
            state["step"] = trainer_state.global_step - trainer_state.max_steps
            if stop is KeyboardInterrupt and state["armed"] and state["step"] == -2:
                signal.raise_signal(signal.SIGINT)

    def reward(texts):
        return [1 / (stop is not TrainingError or not state["armed"] or state["step"] != -2) for _ in texts]

    job = tiny | {"output_dir": tmp_path, "callbacks": [Watch()], "reward_function": reward, "num_train_epochs": 5}
    with pytest.raises(stop, match=r"Stopped at step|reward failed on '"):
        SeqGAN.fit(reviews["review"], **job)
    assert sum(" was " in text for text in SeqGAN.from_pretrained(tmp_path).sample(20, raw=True, seed=0)["text"]) > 15
    state["armed"] = False
    assert SeqGAN.fit(reviews["review"], resume_from_checkpoint=True, **job).info["selection"]["steps"] == 4
    assert not list(tmp_path.glob(".*"))
    with pytest.raises(InputError, match=r"reward_function was \['reward'\]"):
        SeqGAN.fit(reviews["review"], resume_from_checkpoint=True, **job | {"reward_function": yesterday})
    assert SeqGAN.from_pretrained(tmp_path).info["rewards"][0]["spread"].keys() == {"real", "before", "after"}


def test_what_cannot_go_on_says_why(gan, run_folder):
    for attempt, message in (
        (lambda: gan.fit(NEW), "Use finetune"),
        (lambda: gan.finetune(), "new rows, a reward_function or both"),
        (lambda: gan.finetune(reward_function=yesterday, min_word_rows=9), "applies to new rows"),
        (lambda: gan.finetune(NEW, hidden_size=8), "settled by the first run"),
        (lambda: gan.finetune(NEW, attribute_columns=["dish"]), "settled by the first run"),
        (lambda: gan.finetune([{"review": "a b"}] * 3), "no column 'Stars'"),
        (lambda: gan.finetune(NEW, output_dir=run_folder), "already holds"),
    ):
        with pytest.raises(InputError, match=message):
            attempt()
