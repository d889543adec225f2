"""Images of one Gaussian blob whose centre lies near one of several modes on a circle. Lengths are in pixels."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from hf_seqgan.images.coverage import coverage
from hf_seqgan.images.dynamic import DynamicDataset, Rows

SIZE = 28
RADIUS = 10.0
BLOB_DEVIATION = 2.0
CENTRE_DEVIATION = 1.0
BRIGHTNESS = 2 * math.pi * BLOB_DEVIATION**2 / SIZE**2
MAX_ERROR = 0.5
"""Of a clean sample: its distance from the true blob at its centre, relative to that blob's norm."""
_PLACES = torch.arange(SIZE) - (SIZE - 1) / 2


def directions(modes: int) -> Tensor:
    """`(modes, 2)`: evenly spaced unit vectors, the first towards a corner."""
    angles = 2 * math.pi * (torch.arange(modes) / modes + 1 / 8)
    return torch.stack([angles.cos(), angles.sin()], dim=1)


def render(centres: Tensor) -> Tensor:
    """Images `(B, 1, SIZE, SIZE)` from centres `(B, 2)`, measured from the middle."""
    exponents = ((_PLACES.to(centres.device) - centres[..., None]) / BLOB_DEVIATION) ** 2 / 2
    across, down = (-exponents.clamp(max=15)).exp().unbind(1)  # Subnormal numbers slow a CPU many times over.
    return (down[:, :, None] * across[:, None, :])[:, None]


def locate(images: Tensor) -> Tensor:
    """Centres `(B, 2)`. Squaring the pixels keeps a faint background from pulling them to the middle."""
    weights = images[:, 0].square()
    moments = torch.stack([weights.sum(1) @ _PLACES, weights.sum(2) @ _PLACES], dim=1)
    return moments / weights.sum((1, 2)).clamp(min=1e-12)[:, None]


def blob_dataset(modes: int, rows: int, spread: Callable[[float], float]) -> DynamicDataset:
    """Blobs whose modes lie `spread(progress)` of the way from the middle to their final places."""
    ends = RADIUS * directions(modes)
    offsets = (CENTRE_DEVIATION * torch.randn(rows, 2)).tolist()

    def draw(batch: Rows, progress: float) -> Rows:
        means = spread(progress) * ends[[row["mode"] for row in batch]]
        return [{"pixel_values": image} for image in render(means + torch.tensor([row["offset"] for row in batch]))]

    return DynamicDataset([{"mode": row % modes, "offset": offset} for row, offset in enumerate(offsets)], draw)


def measure(images: Tensor, modes: int) -> dict[str, float]:
    """A sample is clean if it shows one blob within three deviations of a mode. Only clean samples cover a mode."""
    centres = locate(images)
    ideal = render(centres).flatten(1)
    distances, nearest = torch.cdist(centres, RADIUS * directions(modes)).min(dim=1)
    is_blob = (images.flatten(1) - ideal).norm(dim=1) < MAX_ERROR * ideal.norm(dim=1)
    clean = is_blob & (distances < 3 * CENTRE_DEVIATION)
    covered, balance = coverage(nearest[clean], modes, len(images))
    return {"modes_covered": covered, "balance": balance, "clean_share": float(clean.float().mean())}
