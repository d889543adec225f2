"""What the adversarial phase did, in plain words.

Cooling any generator raises its BLEU and label accuracy at the cost of variety. So SeqGAN is held against the MLE model
cooled, or heated, to the same Self-BLEU.
"""

import bisect
import math
from collections.abc import Mapping, Sequence
from typing import Any

from hf_seqgan.records import Selection

Scores = Mapping[str, float]

STANDARD_ERRORS = 2.5
"""More than the usual two, since either of two measures can decide."""
MIN_DIFFERENCE = 0.005
MIN_REFERENCES = 20
COLLAPSE_SHARE = 0.5
"""A collapsed generator has less than this share of real text's variety."""
MIN_SELF_BLEU_EXCESS = 0.05
COPY_EXCESS = 0.2

_QUALITIES = {"bleu_4": "BLEU-4", "label_accuracy": "label accuracy"}
_MODELS = {"mle": "The MLE model", "seqgan": "SeqGAN"}
_HEADLINES = {
    "skipped": "There was no adversarial phase: the generator is the MLE model.",
    "unchanged": "The adversarial phase changed nothing: the generator is the MLE model.",
    "collapsed": "The adversarial phase collapsed the generator.",
    "copying": "The adversarial phase made the generator copy its training text.",
    "unknown": "There is too little held-out text to tell what the adversarial phase did.",
    "narrower": "The adversarial phase made the text less varied than MLE's at any temperature tried.",
    "wider": "The adversarial phase made the text more scattered than MLE's at any temperature tried.",
    "better": "The adversarial phase helped: at equal diversity, SeqGAN beats MLE in {gains}.",
    "worse": "The adversarial phase did harm: at equal diversity, SeqGAN loses to MLE in {losses}.",
    "mixed": "The adversarial phase was a trade: at equal diversity, SeqGAN wins in {gains} and loses in {losses}.",
    "tied": "The adversarial phase made no clear difference: at equal diversity, SeqGAN is level with MLE.",
}


def judge_run(
    scores: Mapping[str, Scores],
    curves: Mapping[str, Sequence[Scores]],
    selection: Selection | None,
    protocol: Mapping[str, Any],
) -> dict[str, Any]:
    """`curves` has no `seqgan` if the generator is the MLE model."""
    real, seqgan = scores["real"], scores.get("seqgan", scores["mle"])
    faults = {name: _faults(scores[name], real, protocol["corpus_repeat_rate"]) for name in curves}
    new_faults = [fault for fault in faults.get("seqgan", ()) if fault not in faults["mle"]]
    enough = protocol["num_references"] >= MIN_REFERENCES
    matched = at_equal_diversity(curves["mle"], seqgan) if "seqgan" in curves and enough else {}
    gains, losses = (
        " and ".join(_QUALITIES[key] for key, found in matched.items() if sign * found["gain"] > found["noise"])
        for sign in (1, -1)
    )
    if "seqgan" not in curves:
        outcome = "unchanged" if selection and selection["steps"] else "skipped"
    elif new_faults:
        outcome = new_faults[0]
    elif not enough:
        outcome = "unknown"
    elif not matched:
        outcome = "narrower" if seqgan["self_bleu_4"] > scores["mle"]["self_bleu_4"] else "wider"
    else:
        outcome = "mixed" if gains and losses else "better" if gains else "worse" if losses else "tied"
    details = _selection_details(selection) + (_comparison(scores, matched) if "seqgan" in curves else [])
    if not enough:
        details.append(
            f"BLEU, NLL and a verdict take {MIN_REFERENCES} held-out rows, and there are "
            f"{protocol['num_references']}. A larger validation_share gives more."
        )
    elif seqgan["bleu_4"] < real["bleu_4"] / 2:
        details.append("The samples are far from real text, with under half of its BLEU-4.")
    subjects = _MODELS if "seqgan" in curves else {"mle": "The generator"}
    return {
        "outcome": outcome,
        "headline": _HEADLINES[outcome].format(gains=gains, losses=losses),
        "details": details,
        "warnings": [f"{subjects[name]} {text}" for name, found in faults.items() for text in found.values()],
        "faults": {name: list(faults.get(name, faults["mle"])) for name in _MODELS},
        "equal_diversity": matched,
    }


def at_equal_diversity(curve: Sequence[Scores], point: Scores) -> dict[str, dict[str, float]]:
    """For each quality: the curve's value at `point`'s Self-BLEU, `point`'s gain on it, and the noise of that gain.

    Empty if `point` lies clearly beyond the curve's ends.
    """
    x, x_error = "self_bleu_4", "error_self_bleu_4"
    curve = sorted(curve, key=lambda scores: scores[x])
    place = bisect.bisect([scores[x] for scores in curve], point[x], 1, len(curve) - 1)
    low, high = curve[place - 1 : place + 1]
    inside, width = min(max(point[x], low[x]), high[x]), high[x] - low[x]
    weight = (inside - low[x]) / width if width else 0.5

    def error(key: str) -> float:
        return math.hypot(point[key], (1 - weight) * low[key], weight * high[key])

    if abs(point[x] - inside) > STANDARD_ERRORS * error(x_error) + MIN_DIFFERENCE:
        return {}
    matched = {}
    for key in filter(point.__contains__, _QUALITIES):
        value = low[key] + weight * (high[key] - low[key])
        # An error in Self-BLEU moves the place at which the curve is read.
        slope = (high[key] - low[key]) / max(width, error(x_error), 1e-9)
        noise = STANDARD_ERRORS * math.hypot(error(f"error_{key}"), slope * error(x_error))
        matched[key] = {"mle": value, "gain": point[key] - value, "noise": max(noise, MIN_DIFFERENCE)}
    return matched


def _faults(own: Scores, real: Scores, corpus_repeat_rate: float) -> dict[str, str]:
    faults = {}
    if max(own[key] - real.get(key, 0) for key in ("copy_rate", "near_copy_rate")) > COPY_EXCESS:
        faults["copying"] = (
            f"copies its training text: {own['copy_rate']:.0%} of its samples are copies and "
            f"{own['near_copy_rate']:.0%} are at least near copies, before the filters."
        )
        if "near_copy_rate" in real:
            faults["copying"] += f" Of held-out real text, {real['near_copy_rate']:.0%} are near copies."
        if corpus_repeat_rate >= 0.05:
            faults["copying"] += f" Within the corpus, {corpus_repeat_rate:.0%} of the rows repeat another."
    excess = own["self_bleu_4"] - real["self_bleu_4"]
    alike = excess > max(MIN_SELF_BLEU_EXCESS, (1 - COLLAPSE_SHARE) * (1 - real["self_bleu_4"]))
    repetitive = own["unique_rate"] < COLLAPSE_SHARE * real["unique_rate"]
    # Drawing from a small corpus repeats its texts, which the first warning has covered.
    if repetitive or (alike and not faults):
        collapse = (
            f"has collapsed: {own['unique_rate']:.0%} of its samples are different texts and their Self-BLEU-4 is "
            f"{own['self_bleu_4']:.3f}, against {real['unique_rate']:.0%} and {real['self_bleu_4']:.3f} for real text."
        )
        return {"collapsed": collapse} | faults
    return faults


def _selection_details(selection: Selection | None) -> list[str]:
    if not selection:
        return []
    if not selection["steps"]:
        return ["It had nothing to gain, so it took no step."]
    if not selection["kept_step"]:
        return [f"In {selection['steps']:,} policy updates, no generator clearly beat it on validation data."]
    details = [f"The saved generator is the one after {selection['kept_step']:,} of {selection['steps']:,} updates."]
    if "own_reward" in selection["kept"]:
        before, after = selection["mle"]["own_reward"], selection["kept"]["own_reward"]
        details.append(f"The custom reward, which this verdict leaves out, went from {before:.3f} to {after:.3f}.")
    return details


def _comparison(scores: Mapping[str, Scores], matched: Mapping[str, Scores]) -> list[str]:
    mle, seqgan = scores["mle"], scores["seqgan"]
    names = {"self_bleu_4": "Self-BLEU-4", "heldout_nll": "held-out NLL"} | ({} if matched else _QUALITIES)
    moves = ", ".join(f"{name} from {mle[key]:.3f} to {seqgan[key]:.3f}" for key, name in names.items() if key in mle)
    lengths = f"mean length from {mle['length_mean']:.1f} to {seqgan['length_mean']:.1f}"
    return [f"Training moved {moves} and {lengths}."] + [
        f"At that Self-BLEU, {_QUALITIES[key]} is {seqgan[key]:.3f} against MLE's {found['mle']:.3f} "
        f"({found['gain']:+.3f}, with sampling noise of ±{found['noise']:.3f})."
        for key, found in matched.items()
    ]
