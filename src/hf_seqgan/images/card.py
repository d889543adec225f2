"""The model card of an image run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCardData

CARD = """---
{metadata}
---

# Image GAN

Trained with the {loss} loss on {train:,} images of {width} x {height} pixels. Everything that it makes is synthetic.

![Samples, unpicked]({samples})

```python
from hf_seqgan import ImageGAN

ImageGAN.from_pretrained("FOLDER_OR_HUB_NAME").save_grid("grid.png", 64, seed=0)
```

## Measures on {validation:,} held-out images

These come from the run's own discriminator, so they describe the game and are no independent score.

{measures}

## Settings

{settings}

## Limits

A GAN can leave out whole kinds of images, and can make close copies of its training images. The licence of those
images may apply to this model.
"""


def write_card(file: Path, image_shape: list[int], info: Mapping[str, Any], samples: str) -> None:
    metadata = ModelCardData(library_name="hf-seqgan", pipeline_tag="unconditional-image-generation", tags=["gan"])
    text = CARD.format(
        metadata=metadata.to_yaml(),
        loss=info["settings"]["loss"],
        height=image_shape[1],
        width=image_shape[2],
        samples=samples,
        measures=_table({name: f"{value:.3g}" for name, value in info["held_out"].items()}),
        settings=_table(info["settings"]),
        **info["images"],
    )
    file.write_text(text, encoding="utf-8")


def _table(values: Mapping[str, Any]) -> str:
    return "\n".join(["| Name | Value |", "|---|---|", *(f"| {name} | {value} |" for name, value in values.items())])
