import itertools

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter

from hf_seqgan import SeqGANTrainer, SeqGANTrainingArguments
from hf_seqgan.images.dynamic import DynamicDataset, sharpening, staged


def test_five_equal_moves_lead_to_the_true_data():
    stages = [(level, len(list(run))) for level, run in itertools.groupby(staged((i + 0.5) / 100) for i in range(100))]
    assert stages == [(0, 12), (0.2, 12), (0.4, 12), (0.6, 12), (0.8, 12), (1, 40)]


def test_sharpening_goes_from_a_gaussian_blur_to_the_image_itself():
    image = torch.rand(2, 24, 30, generator=torch.Generator().manual_seed(0))
    rows = [{"pixel_values": image, "label": 3}]
    (blurred,) = sharpening(2.0)(rows, 0.0)
    expected = gaussian_filter(image, (0, 2, 2))
    np.testing.assert_allclose(blurred["pixel_values"][:, 8:-8, 8:-8], expected[:, 8:-8, 8:-8], atol=1e-4)
    assert blurred["label"] == 3
    assert torch.equal(DynamicDataset(rows, sharpening(2.0))[0]["pixel_values"], image)


def test_the_text_trainer_reads_each_step_at_its_own_progress(players, tmp_path):
    seen = []
    rows = [{"input_ids": [1, 3, 4, 2]}] * 8
    dataset = DynamicDataset(rows, lambda batch, progress: seen.append(progress) or batch)
    args = SeqGANTrainingArguments(
        output_dir=str(tmp_path), discriminator_steps=4, discriminator_batch_size=4, disable_tqdm=True
    )
    trainer = SeqGANTrainer(*players(), args, train_dataset=dataset, eval_dataset=rows)
    trainer.pretrain_discriminator()
    assert seen[-4:] == pytest.approx([0, 0.25, 0.5, 0.75])
