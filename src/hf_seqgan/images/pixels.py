"""From a folder, Parquet file or `datasets` column to pixels of one size and mode, and from pixels to a grid."""

import contextlib
import io
import logging
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import ExifTags, Image, ImageOps
from torch import Tensor

from hf_seqgan.errors import InputError
from hf_seqgan.storage.folders import RUN_CONFIG

SUFFIXES = ".avif .bmp .gif .heic .heif .jfif .jpeg .jpg .pbm .pgm .png .ppm .tif .tiff .webp"
MAX_PIXELS = 2**30

logger = logging.getLogger(__name__)


@dataclass
class ImageRows:
    """Bytes `(N, C, H, W)` as a data set of `pixel_values` from 0 to 1."""

    pixels: Tensor

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        return {"pixel_values": self.pixels[index] / 255}

    def __getitems__(self, indices: list[int]) -> list[dict[str, Tensor]]:
        return [{"pixel_values": image} for image in self.pixels[indices] / 255]


def open_table(source: Any) -> Any:
    """The `Dataset` of a folder of images, a Parquet file, a Hub name or a `DatasetDict`."""
    import datasets
    import pyarrow.parquet

    if isinstance(source, datasets.DatasetDict) and "train" in source:
        return source["train"]
    if isinstance(source, datasets.Dataset):
        return source
    if not isinstance(source, str | Path):
        raise InputError("Images come from a folder, a Parquet file, a Hub name or a Dataset with a train split.")
    path = Path(source).expanduser()
    if path.is_dir():
        files = [{"bytes": None, "path": str(file)} for file in _image_files(path)]
        if not files:
            raise InputError(f"{source} holds no image files ({SUFFIXES}).")
        return datasets.Dataset.from_dict({"image": files}).cast_column("image", datasets.Image())
    if not path.exists() and (len(path.parts) != 2 or Path(path.parts[0]).exists()):
        raise InputError(f"There is no file or folder {source}.")
    try:
        if path.exists():
            return datasets.Dataset(pyarrow.parquet.read_table(path))
        return datasets.load_dataset(str(source), split="train")
    except Exception as error:  # The libraries' errors share no base class.
        reason = f"{' '.join(str(error).split()):.200}"
        raise InputError(f"{source} is not a folder, Parquet file or Hub data set that opens: {reason}") from error


def read_images(source: Any, column: str | None = None, max_size: int = 32) -> Tensor:
    """Bytes `(N, C, H, W)`, upright, on white where transparent, and with one channel if all images are grey.

    The most common size, scaled down to `max_size`, is given to all: others are scaled to cover it and centre-cropped.
    """
    table = open_table(source)
    cells = _image_cells(table, column)
    sizes: Counter[tuple[int, int]] = Counter()
    for number, cell in enumerate(cells):
        with _opened(cell, number) as image:
            on_its_side = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
            sizes[(image.height, image.width) if on_its_side else image.size] += 1
    if not sizes:
        raise InputError("The data set has no rows.")
    common = max(sizes, key=lambda size: (sizes[size], size))
    width, height = (max(1, round(side * min(1, max_size / max(common)))) for side in common)
    if len(table) * width * height > MAX_PIXELS:
        raise InputError(f"The images would take over {MAX_PIXELS:,} pixels. Use fewer, or a lower max_image_size.")
    if changed := len(table) - sizes[width, height]:
        logger.info(f"Scaling and cropping {changed:,} of {len(table):,} images to {width} x {height} pixels.")
    pixels = np.empty((len(table), height, width, 3), np.uint8)
    grey = True
    for number, cell in enumerate(cells):
        with _opened(cell, number) as image:
            image.draft(None, (4 * max_size, 4 * max_size))  # A large JPEG decodes faster at a fraction of its size.
            pixels[number] = np.asarray(ImageOps.fit(_to_rgb(image), (width, height), Image.Resampling.LANCZOS))
        grey = grey and bool((pixels[number] == pixels[number, ..., :1]).all())
    return torch.from_numpy(pixels[..., :1].copy() if grey else pixels).permute(0, 3, 1, 2)


def to_picture(image: Tensor) -> Image.Image:
    """From `(C, H, W)` with values from 0 to 1."""
    return Image.fromarray((image * 255).round().byte().permute(1, 2, 0).squeeze(2).cpu().numpy())


def grid(pictures: list[Image.Image]) -> Image.Image:
    """A square of pictures, row by row, with a grey line between them."""
    columns = math.ceil(math.sqrt(len(pictures)))
    width, height = (side + 1 for side in pictures[0].size)
    sheet = Image.new(pictures[0].mode, (columns * width - 1, math.ceil(len(pictures) / columns) * height - 1), "grey")
    for place, picture in enumerate(pictures):
        sheet.paste(picture, (place % columns * width, place // columns * height))
    return sheet


def _image_files(folder: Path) -> Iterator[Path]:
    """In a fixed order, without hidden files, and without the sample grids of runs saved among the images."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from () if (path / RUN_CONFIG).exists() else _image_files(path)
        elif path.suffix.lower() in SUFFIXES.split():
            yield path


def _image_cells(table: Any, column: str | None) -> Any:
    """The column's undecoded `bytes` and `path`, so that an error can name the file."""
    import datasets

    found = [name for name, feature in table.features.items() if isinstance(feature, datasets.Image)]
    if column is None and len(found) == 1:
        column = found[0]
    if column not in found:
        others = f"Set image_column to one of: {', '.join(found)}." if found else "Cast one to datasets.Image()."
        raise InputError(f"Cannot tell which column holds the images. {others}")
    return table.with_format(None).select_columns(column).cast_column(column, datasets.Image(decode=False))[column]


@contextlib.contextmanager
def _opened(cell: Mapping[str, Any] | None, number: int) -> Iterator[Image.Image]:
    if not cell or not (cell["bytes"] or cell["path"]):
        raise InputError(f"Row {number + 1} has no image.")
    try:
        with Image.open(io.BytesIO(cell["bytes"]) if cell["bytes"] else cell["path"]) as image:
            yield image
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        reason = (
            "it is damaged, or in a format that Pillow lacks" if type(error) is Image.UnidentifiedImageError else error
        )
        raise InputError(f"Cannot read the image {cell['path'] or f'in row {number + 1}'}: {reason}.") from error


def _to_rgb(image: Image.Image) -> Image.Image:
    has_16_bits = image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM")
    image = ImageOps.exif_transpose(image)
    if has_16_bits:  # `convert` would turn everything above 255 white.
        image = Image.fromarray((np.asarray(image) / 257).round().astype(np.uint8))
    elif image.mode in ("I", "F"):
        raise ValueError("its 32-bit values have no fixed white, so save it with 8 or 16 bits")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
