"""The two pictures of the mode-collapse experiment."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hf_seqgan.errors import needing_extra
from hf_seqgan.experiments import mode_collapse_blobs as blobs

with needing_extra("plots", "matplotlib", "This experiment"):
    from matplotlib.figure import Figure
    from matplotlib.patches import Circle


def plot_centres(histories: Mapping[str, Sequence[Mapping[str, Any]]], file: Path) -> None:
    """A row for each arm and a column for each evaluation, with the data's modes of that moment as circles."""
    columns = len(next(iter(histories.values())))
    figure = Figure(figsize=(1.3 * columns + 0.5, 1.3 * len(histories) + 0.3), layout="constrained")
    panels = figure.subplots(len(histories), columns, squeeze=False)
    limits = (-blobs.SIZE / 2, blobs.SIZE / 2)
    for row, (arm, history) in zip(panels, histories.items(), strict=True):
        row[0].set_ylabel(arm, fontsize=9)
        for top, panel, moment in zip(panels[0], row, history, strict=True):
            top.set_title(f"step {moment['step']}", fontsize=9)
            panel.set(xlim=limits, ylim=limits, xticks=[], yticks=[], aspect="equal")
            panel.scatter(*zip(*moment["centres"], strict=True), s=2, linewidths=0)
            for mode in moment["modes"]:
                panel.add_patch(Circle(mode, 3 * blobs.CENTRE_DEVIATION, fill=False, color="tab:orange"))
    figure.savefig(file, dpi=90)


def plot_overlap(rows: Sequence[Mapping[str, float]], file: Path) -> None:
    figure = Figure(figsize=(8, 3), layout="constrained")
    divergence, gradient = figure.subplots(1, 2)
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    divergence.plot("distance", "exact_jsd", data=columns, label="exact")
    divergence.plot("distance", "jsd", "o", data=columns, label="the trainer's estimate")
    divergence.set_ylabel("Jensen-Shannon divergence")
    for loss in ("minimax", "non-saturating", "wgan-gp"):
        gradient.semilogy("distance", loss, "o-", data=columns, label=loss)
    gradient.set_ylabel("Generator's gradient")
    for panel in (divergence, gradient):
        panel.set_xlabel("Pixels between real and generated modes")
        panel.legend(frameon=False)
    figure.savefig(file, dpi=90)
