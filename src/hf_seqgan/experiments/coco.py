"""Our defaults on COCO captions, beside published systems scored in the same way."""

import time
from collections.abc import Iterator
from functools import partial

from hf_seqgan.experiments.captions import BLEU_COLUMNS, QUICK_TRAINING, Captions
from hf_seqgan.experiments.curves import plot_curves
from hf_seqgan.experiments.results import Results, Row
from hf_seqgan.experiments.settings import CocoSettings
from hf_seqgan.seqgan import SeqGAN

TEMPERATURES = (1.0, 0.95, 0.9, 0.8)


def run(settings: CocoSettings) -> str:
    captions, results = Captions(settings), Results("coco", settings)

    def given(texts: list[str]) -> Iterator[Row]:
        yield captions.score(texts) | ({"copy_rate": None} if texts is captions.train else {})

    def ours(model: str, seed: int) -> Iterator[Row]:
        options: Row = QUICK_TRAINING | {"adversarial_steps": 2} if settings.quick else {}
        folder, start = results.folder / f"run-{seed}", time.perf_counter()
        gan = SeqGAN.fit(captions.train, output_dir=folder, seed=seed, resume_from_checkpoint=True, **options)
        training = {"seconds": time.perf_counter() - start, "outcome": gan.info["evaluation"]["verdict"]["outcome"]}
        reloaded = SeqGAN.from_pretrained(folder)
        for temperature in TEMPERATURES if model == "mle" else (1.0,):
            yield captions.score_run(reloaded, seed, model, temperature) | (training if model == "seqgan" else {})

    results.part(partial(given, captions.train), arm="real training text", seed=0)
    for file in sorted(captions.folder.glob("published_*_samples.txt")):
        arm = file.stem.removesuffix("_samples").replace("_", " ")
        results.part(partial(given, captions.read(file)), arm=arm, seed=0)
    for seed in settings.seeds:
        for model in ("seqgan", "mle"):
            results.part(partial(ours, model, seed), arm=model, seed=seed)
    plot_curves(results.rows, [("self_bleu_4", "bleu_4")], results.folder / "coco.png")
    columns = [*BLEU_COLUMNS, *(f"self_{name}" for name in BLEU_COLUMNS), "copy_rate", "heldout_nll", "seconds"]
    return results.write_table(["arm", "temperature"], columns)
