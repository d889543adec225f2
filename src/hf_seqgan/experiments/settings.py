"""What every experiment takes."""

from dataclasses import dataclass

from hf_seqgan.settings import Settings, setting


@dataclass
class ExperimentSettings(Settings):
    output_dir: str | None = setting(None, "Folder for the results, by default runs/EXPERIMENT. A rerun resumes in it.")
    seeds: tuple[int, ...] = setting((0,), "One repetition for each seed.")
    quick: bool = setting(False, "A run of seconds that only shows the experiment working.")
