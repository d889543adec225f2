"""Which jobs `resume_from_checkpoint` takes for the same one."""

import shutil
from pathlib import Path

import pytest
from datasets import Dataset

from hf_seqgan import InputError, SeqGAN, SeqGANTrainingArguments
from hf_seqgan.data.tokenization import id_tokenizer
from hf_seqgan.training.rows import Collator, EncodedRows

FORMAT_1_ROWS = [
    {"text": f"{opening} the {dish} was {word}.", "mood": mood}
    for mood, words in (("glad", ("great", "fresh")), ("sad", ("cold", "stale")))
    for word in words
    for dish in ("soup", "salad", "pizza")
    for opening in ("Today", "Again")
]


def test_a_finished_run_of_the_first_format_is_recognised_whatever_the_defaults_are_now(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "fixtures" / "format-1", tmp_path / "run")
    job = {"attribute_columns": ["mood"], "hidden_size": 12, "output_dir": folder, "resume_from_checkpoint": True}
    assert SeqGAN.fit(FORMAT_1_ROWS, **job).generator.config.embedding_size == 8
    with pytest.raises(InputError, match="hidden_size was 12 and is now 16"):
        SeqGAN.fit(FORMAT_1_ROWS, **job | {"hidden_size": 16})
    with pytest.raises(InputError, match="checksum"):
        SeqGAN.fit(FORMAT_1_ROWS[1:], **job)


def test_a_finished_run_refuses_a_dropped_setting_and_a_renamed_label(run_folder, reviews, tiny):
    job = tiny | {"text_column": "review", "attribute_columns": ["Stars", "dish"], "output_dir": run_folder}
    job["resume_from_checkpoint"] = True
    with pytest.raises(InputError, match="hidden_size was 32"):
        SeqGAN.fit(reviews, **{name: job[name] for name in job if name != "hidden_size"})
    with pytest.raises(InputError, match="checksum"):
        SeqGAN.fit(reviews | {"Stars": [stars.replace("5", "4") for stars in reviews["Stars"]]}, **job)


def test_a_checkpoint_refuses_an_edit_outside_the_rows_that_training_measures_on(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("hf_seqgan.training.rows.MAX_REFERENCE_ROWS", 2)
    job = tiny | {"attribute_columns": ["mood"], "output_dir": tmp_path, "resume_from_checkpoint": True}
    monkeypatch.setattr("hf_seqgan.fitting.Assessment", None)
    monkeypatch.setattr("hf_seqgan.engine.job.save_finished", lambda *_: None)
    SeqGAN.fit(FORMAT_1_ROWS, **job)
    with pytest.raises(InputError, match="corpus's checksum"):
        SeqGAN.fit([FORMAT_1_ROWS[0] | {"mood": "sad"}, *FORMAT_1_ROWS[1:]], **job)


def transformed(rows):
    stored = Dataset.from_list(rows).rename_column("attribute_ids", "label")
    return stored.with_transform(lambda batch: {"input_ids": batch["input_ids"], "attribute_ids": batch["label"]})


@pytest.mark.parametrize("container", [list, Dataset.from_list, transformed])
def test_the_checksum_covers_every_id_of_every_row(players, container):
    generator, _ = players()
    rows = [{"input_ids": [1, *[3, 4][: row % 3], 2], "attribute_ids": [row % 2]} for row in range(6)]
    edits = [
        [*rows[:i], rows[i] | {name: [9, *rows[i][name][1:]]}, *rows[i + 1 :]] for i in range(6) for name in rows[0]
    ]
    config, args = generator.config, SeqGANTrainingArguments()

    def checksum(train, held_out):
        return EncodedRows(train, held_out, Collator(0), config, args).checksum(id_tokenizer(config), config)

    checksums = [checksum(container(rows), container(edit)) for edit in (rows, *edits)]
    assert len(set(checksums)) == 13
    assert checksums[0] == checksum(rows, rows)
