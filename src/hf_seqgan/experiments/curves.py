"""Line plots of result rows."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from hf_seqgan.errors import needing_extra

with needing_extra("plots", "matplotlib", "This experiment"):
    from matplotlib.figure import Figure

LABELS = {
    "heldout_nll": "Held-out NLL",
    "oracle_nll": "Oracle NLL",
    "bleu_4": "BLEU-4",
    "self_bleu_4": "Self-BLEU-4 (lower is more varied)",
    "update": "Policy updates",
    "nll": "Validation NLL",
    "heldout_accuracy": "Discriminator's held-out accuracy",
}


def plot_curves(rows: Sequence[Mapping[str, Any]], panels: Sequence[tuple[str, str]], file: Path) -> None:
    """One panel for each (x, y) pair of keys, with a colour for each arm and a line for each seed."""
    figure = Figure(figsize=(2.2 + 3.8 * len(panels), 3.6), layout="constrained")
    lines: dict[tuple[str, int], list[Mapping[str, Any]]] = {}
    for row in rows:
        lines.setdefault((row["arm"], row["seed"]), []).append(row)
    arms, handles = list(dict.fromkeys(arm for arm, _ in lines)), {}
    for axes, (x, y) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for (arm, _), line in lines.items():
            style = "o-" if len(line) > 1 else "D"
            points = [row[x] for row in line], [row[y] for row in line]
            (handles[arm],) = axes.plot(*points, style, color=f"C{arms.index(arm)}", markersize=4, linewidth=1)
        axes.set(xlabel=LABELS[x], ylabel=LABELS[y])
        axes.grid(alpha=0.3)
    figure.legend(handles.values(), handles, loc="outside right center", frameon=False)
    figure.savefig(file, dpi=90)
