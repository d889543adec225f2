"""`ImageGAN`: from a folder of images to a saved run and new samples."""

from pathlib import Path
from typing import Any, Self

from hf_seqgan.images.pixels import read_images
from hf_seqgan.images.run import ImageRun
from hf_seqgan.images.settings import ImageSettings
from hf_seqgan.settings import refuse_unknown


class ImageGAN(ImageRun):
    """A GAN on small images. Train one with `fit`, or open one with `from_pretrained`."""

    @classmethod
    def fit(
        cls, source: Any, *, output_dir: str | Path | None = None, device: str | None = None, **settings: Any
    ) -> Self:
        """Train on an image folder, Parquet file, Hub name or `Dataset`, and save the run if there is an `output_dir`.

        `settings` are the flags of `hf-seqgan train-images`, any other `TrainingArguments`, and `callbacks`.
        """
        # Sampling need not wait for the Trainer's imports.
        from hf_seqgan.engine import job
        from hf_seqgan.images.arguments import ImageGANTrainingArguments
        from hf_seqgan.images.assembly import assemble

        refuse_unknown(settings, ["callbacks", *ImageSettings.names(), *ImageGANTrainingArguments.names()])
        with job.placed(output_dir, device, settings) as placed:
            sizes, args = ImageSettings.pick(placed), ImageGANTrainingArguments.pick(placed)
            pixels = read_images(source, sizes.image_column, sizes.max_image_size)
            trainer = assemble(pixels, sizes, args, callbacks=settings.get("callbacks"))
            trainer.info["given_settings"] = sorted(settings.keys() & trainer.info["settings"])
            if finished := job.finished_run(cls, args, trainer.info, trainer.info["data"]):
                return finished
            with job.keeping_the_best(trainer, trainer.as_run):
                trainer.train()
            gan = cls(**vars(trainer.as_run()))
            job.save_finished(gan, args)
            return gan
