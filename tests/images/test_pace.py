import pytest
import torch
from scipy.stats import energy_distance

from hf_seqgan.errors import InputError
from hf_seqgan.experiments import mode_collapse_blobs as blobs
from hf_seqgan.images.gan import ImageGAN
from hf_seqgan.images.pace import Pace, energy_gap


def progress_after(gaps):
    pace, progress = Pace(max_gap=0.1, batches=len(gaps)), []
    for done, gap in enumerate(gaps, 1):
        pace.observe(gap, done / len(gaps))
        progress.append(pace.progress)
    return progress, pace.forced_moves


def test_the_gap_is_the_energy_distance_over_the_mean_distance():
    torch.manual_seed(0)
    real, generated = torch.randn(256, 1), torch.randn(256, 1) + 2
    expected = energy_distance(real[:, 0], generated[:, 0]) ** 2 / (real - generated.T).abs().mean().item()
    assert energy_gap(real, generated).item() == pytest.approx(expected, abs=0.01)
    assert energy_gap(0 * real, 0 * real) == 0


def test_the_gap_grows_with_each_lost_mode():
    torch.manual_seed(0)
    ends = blobs.RADIUS * blobs.directions(4)
    real, *others = (blobs.render(ends[torch.arange(240) % kept] + torch.randn(240, 2)) for kept in (4, 4, 3, 2, 1))
    gaps = [energy_gap(real, other).item() for other in others]
    assert abs(gaps[0]) < 0.02
    assert 0.05 < gaps[1] < gaps[2] < gaps[3]


def test_the_data_waits_while_the_generator_lags():
    progress, forced = progress_after([0.5] * 10 + [0.0] * 10 + [0.0, 0.5] * 5 + [0.0] * 90)
    assert [progress[done - 1] for done in (10, 20, 30, 60, 120)] == [0, 0.25, 0.25, 1, 1]
    assert forced == 0


def test_a_generator_that_never_catches_up_still_ends_on_the_true_data():
    progress, forced = progress_after([0.5] * 100)
    assert (set(progress[:60]), set(progress[80:]), forced) == ({0}, {1}, 20)


def test_the_gap_decides_when_images_sharpen(noise_folder, brief):
    settings = brief | {"initial_blur": 2}
    eager, waiting = (ImageGAN.fit(noise_folder, **settings, max_gap=gap).sample_pixels(4, 0) for gap in (2, 1e-6))
    assert not torch.equal(eager, waiting)


def test_a_static_data_set_cannot_be_paced(noise_folder, brief):
    with pytest.raises(InputError, match="initial_blur"):
        ImageGAN.fit(noise_folder, **brief, max_gap=0.1)
