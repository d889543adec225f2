"""Can I use these rows? Four answers in plain words. None holds a user's text, so each may go into any markup."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from hf_seqgan.records import Answer, Grade, Measures
from hf_seqgan.report.checks import JUDGE_ROWS_PER_VALUE, MIN_JUDGE_ROWS, MIN_TEST_ROWS, MIN_VALUE_ROWS

NEAR, FAR = 0.9, 0.7
"""Shares of real text's lead over chance that samples keep, which part yes from partly and partly from no."""
READABLE = 0.25
"""A judge that finds a value in fewer of its real rows cannot vouch for its samples."""
VALUE_ERRORS, VALUE_GAP = 3, 0.2
"""A failing value lies this many standard errors below real text, since there are many, and this share of it."""
HARD_TO_TELL, EASY_TO_TELL = 0.65, 0.8
NEAR_COPY_EXCESS, MOST_ROWS = 0.1, 0.95

_LEAKS = {"copies": "copy a row", "passages": "hold a long passage of one", "words": "hold a rare word"}
_MORE_ROWS = "More rows or a larger validation_share would give one."


def answer(checks: Mapping[str, Any], num_heldout: int, min_word_rows: int, gaps: list[str]) -> list[Answer]:
    """Text without attributes gets the last two only."""
    answers = [_realistic(checks["realistic"], num_heldout), _safe(checks["safe"], checks["made"], min_word_rows, gaps)]
    if not checks["values"]:
        return answers
    return [
        _useful(checks["useful"], num_heldout),
        _faithful(checks["faithful"], checks["values"], num_heldout),
        *answers,
    ]


def headline(answers: Sequence[Answer]) -> str:
    for grade, sentence in (
        ("no", "No: they are not {}."),
        ("partly", "With care: they are only partly {}."),
        ("unknown", "No check fails, but the data cannot show whether they are {}."),
        ("yes", "Yes: as far as these checks reach, they are {}."),
    ):
        if names := [each["question"].lower() for each in answers if each["grade"] == grade]:
            return sentence.format(_listed(names, "or" if grade in ("no", "unknown") else "and"))
    return ""


def grade_value(entry: Mapping[str, Any]) -> Grade:
    if entry["requested"] >= MIN_VALUE_ROWS and not entry["num_samples"]:
        return "no"
    if "real" not in entry:
        return "unknown"
    sizes = entry["num_samples"], entry["num_real"]
    pooled = (entry["samples"] * sizes[0] + entry["real"] * sizes[1]) / sum(sizes)
    error = math.sqrt(pooled * (1 - pooled) * sum(1 / size for size in sizes))
    if entry["real"] - entry["samples"] > max(VALUE_ERRORS * error, VALUE_GAP * entry["real"]):
        return "no"
    return "yes" if entry["real"] >= READABLE else "unknown"


def _useful(found: Measures, num_heldout: int) -> Answer:
    if not found:
        return _too_few("Useful", num_heldout, f"{MIN_TEST_ROWS}, and {JUDGE_ROWS_PER_VALUE} for each value")
    text = (
        "A classifier trained on {rows:,} samples labels {samples:.0%} of the held-out rows rightly. Trained on as "
        "many real rows it reaches {real:.0%}, and guessing reaches {chance:.0%}."
    ).format(**found)
    return _against_real("Useful", text, found, num_heldout)


def _faithful(found: Measures, values: Sequence[Mapping[str, Any]], num_heldout: int) -> Answer:
    if found:
        text = (
            "A judge finds the requested value in {samples:.0%} of the samples, and the true one in {real:.0%} of real "
            "rows. It learned from the {0:,} held-out rows alone, so compare these two with each other, not with 100%."
        ).format(num_heldout, **found)
        result = _against_real("Faithful", text, found, found["rows"])
    else:
        result = _too_few("Faithful", num_heldout, f"{MIN_JUDGE_ROWS}, and {JUDGE_ROWS_PER_VALUE} for each value")
    for entry in values:
        if entry["grade"] != "yes" and (entry["grade"] == "no" or result["grade"] != "unknown"):
            result["failing" if entry["grade"] == "no" else "unjudged"].append([entry["column"], entry["value"]])
    if result["unjudged"]:
        result["text"] += f" It cannot judge {len(result['unjudged']):,} of the {len(values):,} values."
    if result["failing"] and result["grade"] != "no":
        result["grade"] = "partly"
    return result


def _realistic(found: Measures, num_heldout: int) -> Answer:
    if not found:
        return _too_few("Realistic", num_heldout, f"{MIN_TEST_ROWS} different ones, and as many different samples")
    text = (
        f"An independent classifier tells samples from held-out rows with an AUC of {found['auc']:.2f}, where 0.5 is "
        "guessing and 1 is certainty. It sees which words or symbols stand together, not whether a text makes sense."
    )
    auc = round(found["auc"], 2)
    return _answer("Realistic", "yes" if auc < HARD_TO_TELL else "partly" if auc < EASY_TO_TELL else "no", text)


def _safe(found: Mapping[str, Measures], made: float, min_word_rows: int, gaps: list[str]) -> Answer:
    raw, filtered, doubts = found["raw"], found.get("filtered"), []
    kinds = [kind for kind in _LEAKS if kind in raw]
    shares = _listed([f"{raw[kind]:.1%} {_LEAKS[kind]}" for kind in kinds], "and")
    unfiltered = f"Without the filters, as in generate() or a shared model, {shares}."
    if not filtered:
        return _answer(
            "Safe", "no", f"No sample passed the filters. A tiny corpus may need min_word_rows=1. {unfiltered}"
        )
    if min_word_rows == 1:
        doubts.append("Rare words can come out, since min_word_rows is 1.")
    if gaps:
        doubts.append(f"The first run's {_listed(gaps, 'and')} can come out, since it had no hashes of them.")
    if filtered["near_copies"] > (found["real"]["near_copies"] + NEAR_COPY_EXCESS if "real" in found else 0.5):
        doubts.append(f"But {filtered['near_copies']:.0%} are at most one word or symbol from a training text.")
    if made < MOST_ROWS:
        doubts.append(f"The filters refuse so much that {1 - made:.0%} of the rows found no text in many draws.")
    passed = f"Texts that {_listed([_LEAKS[kind] for kind in kinds], 'or')} are redrawn."
    return _answer("Safe", "partly" if doubts else "yes", " ".join([passed, *doubts, unfiltered]))


def _against_real(question: str, text: str, found: Measures, num_rows: float) -> Answer:
    lead = found["real"] - found["chance"]
    if lead < max(0.05, 2 * math.sqrt(found["chance"] * (1 - found["chance"]) / num_rows)):
        return _answer(
            question, "unknown", f"{text} Even in real text, the labels are found little better than by chance."
        )
    doubt = math.sqrt(found["real"] * (1 - found["real"]) / num_rows)  # A gap within one standard error may be luck.
    kept = (found["samples"] + doubt - found["chance"]) / lead
    return _answer(question, "yes" if kept >= NEAR else "partly" if kept >= FAR else "no", text)


def _too_few(question: str, num_heldout: int, needed: str) -> Answer:
    return _answer(question, "unknown", f"Held-out rows: {num_heldout:,}. A figure takes {needed}. {_MORE_ROWS}")


def _listed(items: list[str], conjunction: str) -> str:
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _answer(question: str, grade: Grade, text: str) -> Answer:
    return Answer(question=question, grade=grade, text=text, failing=[], unjudged=[])
