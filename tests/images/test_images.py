import datasets
import numpy as np
import pytest
import torch
from PIL import ExifTags, Image

from hf_seqgan.errors import InputError
from hf_seqgan.images import pixels as images
from hf_seqgan.images.pixels import read_images

GREY = np.arange(24, dtype=np.uint8).reshape(4, 6) * 10


def test_folder_dataset_and_parquet_give_the_same_pixels(noise_folder, tmp_path):
    arrays = [np.asarray(Image.open(file)) for file in sorted(noise_folder.iterdir())]
    table = datasets.Dataset.from_dict({"photo": [Image.fromarray(array) for array in arrays], "label": range(40)})
    table.to_parquet(tmp_path / "rows[1].parquet")
    for source in (noise_folder, table.with_format("torch"), {"train": table}, tmp_path / "rows[1].parquet"):
        pixels = read_images(datasets.DatasetDict(source) if isinstance(source, dict) else source)
        assert np.array_equal(pixels.permute(0, 2, 3, 1), arrays)
    assert np.array_equal(read_images(table.select([7, 2])).permute(0, 2, 3, 1), [arrays[7], arrays[2]])


def test_every_way_of_saving_a_picture_reads_alike(tmp_path):
    picture = Image.fromarray(GREY)
    for mode in ("L", "LA", "P", "RGB", "RGBA"):
        picture.convert(mode).save(tmp_path / f"{mode}.PNG")
    picture.convert("CMYK").save(tmp_path / "print.tiff")
    for suffix in ("png", "tif", "pgm"):
        Image.fromarray(GREY.astype(np.uint16) * 257).save(tmp_path / f"sixteen bits.{suffix}")
    Image.fromarray(np.dstack([0 * GREY, 255 - GREY])).save(tmp_path / "black ink on nothing.png")
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    for number in range(11):  # The majority, so that they also decide the size.
        picture.transpose(Image.Transpose.ROTATE_90).save(tmp_path / f"phone {number}.png", exif=exif)
    assert torch.equal(read_images(tmp_path), torch.from_numpy(GREY).expand(21, 1, 4, 6))


def test_other_sizes_are_cropped_to_the_common_one_without_stretching(tmp_path):
    banner = Image.new("RGB", (300, 40), "blue")
    banner.paste("red", (90, 0, 210, 40))
    banner.save(tmp_path / "a.png")
    for name in "bc":
        Image.new("L", (64, 32), 7).save(tmp_path / f"{name}.png")
    pixels = read_images(tmp_path)
    assert pixels.shape == (3, 3, 16, 32)
    assert pixels[0].flatten(1).unique(dim=1).flatten().tolist() == [255, 0, 0]
    assert (pixels[1:] == 7).all()


def test_hidden_files_notes_and_saved_runs_are_not_data(tmp_path):
    for name in ("cats/a.png", ".thumbnails/a.png", "run/samples.png"):
        (tmp_path / name).parent.mkdir()
        Image.fromarray(GREY).save(tmp_path / name)
    for name in ("cats/._a.png", "notes.txt", "run/run_config.json"):
        (tmp_path / name).write_text("x")
    assert len(read_images(tmp_path)) == 1


@pytest.mark.parametrize("name", ["empty.png", "cut.png", "phone.heic", "depth.tiff"])
def test_an_unusable_image_is_refused_by_name(tmp_path, noise_folder, name):
    whole = (noise_folder / "00.png").read_bytes()
    (tmp_path / "good.png").write_bytes(whole)
    if name == "depth.tiff":
        Image.fromarray(GREY.astype(np.float32)).save(tmp_path / name)
    else:
        (tmp_path / name).write_bytes({"empty.png": b"", "cut.png": whole[:70], "phone.heic": b"ftypheic"}[name])
    with pytest.raises(InputError, match=name):
        read_images(tmp_path)


def test_unusable_sources_name_the_cause(tmp_path, noise_folder, monkeypatch):
    picture = Image.fromarray(GREY)
    pairs = datasets.Dataset.from_dict({"before": [picture, picture], "after": [picture, None]})
    pairs = pairs.cast_column("after", datasets.Image())
    (tmp_path / "table.csv").write_text("a,b")
    monkeypatch.setattr(images, "MAX_PIXELS", 100)
    for arguments, message in (
        ([tmp_path], "holds no image files"),
        ([tmp_path / "absent"], "no file or folder"),
        ([tmp_path / "table.csv"], "not a folder, Parquet file"),
        ([pairs], "one of: before, after"),
        ([pairs, "after"], "Row 2 has no image"),
        ([noise_folder], "over 100 pixels"),
    ):
        with pytest.raises(InputError, match=message):
            read_images(*arguments)
