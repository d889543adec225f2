import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def noise_folder(tmp_path_factory):
    """Forty colour images, 6 wide and 4 high."""
    folder = tmp_path_factory.mktemp("images")
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (40, 4, 6, 3), dtype=np.uint8)):
        Image.fromarray(pixels).save(folder / f"{number:02}.png")
    return folder


@pytest.fixture(scope="session")
def brief():
    sizes = {"hidden_size": 8, "latent_size": 4, "per_device_train_batch_size": 8}
    return sizes | {"steps": 12, "num_evaluations": 2, "disable_tqdm": True}
