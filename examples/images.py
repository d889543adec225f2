"""Train a WGAN on scikit-learn's 8 x 8 digits, which need no download: python examples/images.py"""

from accelerate import PartialState
from datasets import Dataset
from PIL import Image
from sklearn.datasets import load_digits

from hf_seqgan import ImageGAN

digits = Dataset.from_dict({"image": [Image.fromarray((15 * image).astype("uint8")) for image in load_digits().images]})
gan = ImageGAN.fit(
    digits, output_dir="runs/images-example", loss="wgan-gp", steps=1500, hidden_size=128, learning_rate=2e-3
)

if PartialState().is_main_process:
    print(f"Samples are in runs/images-example/samples.png. On held-out images: {gan.info['held_out']}")
