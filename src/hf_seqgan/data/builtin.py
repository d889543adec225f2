"""The built-in corpus: synthetic teachers' evaluations of students in physical education, from a seeded grammar."""

import functools
import itertools
import random
import re

from hf_seqgan.data.builtin_phrases import AGREEING, CITIES, CONTRASTING, GENDER_WORDS, OPENINGS, REMARKS, SKILLS

GRADES = ("excellent", "good", "fair", "poor")
GRADED_COLUMNS = tuple(REMARKS)
ATTRIBUTE_COLUMNS = ("city", "gender", "sport", *GRADED_COLUMNS)

_PRAISE = GRADES[:2]
_CHOICE = re.compile(r"\w+(?:/\w+)+")

# Words that tell an attribute wherever they stand: the column, its value, and the slot that the word fills.
_CUES = {
    **{city.lower(): ("city", city, "city") for city in CITIES.split()},
    **{word: ("gender", gender, slot) for gender, words in GENDER_WORDS.items() for slot, word in words.items()},
    **{sport: ("sport", sport, "sport") for sport in SKILLS},
    **{skill: ("sport", sport, "skill") for sport, skills in SKILLS.items() for skill in skills.split()},
}


def builtin_rows(num_rows: int = 12_000, seed: int = 0) -> dict[str, list[str]]:
    """The columns `text` and `ATTRIBUTE_COLUMNS`. Attributes are drawn uniformly and independently."""
    rng = random.Random(seed)
    values = [CITIES.split(), list(GENDER_WORDS), list(SKILLS), *[list(GRADES)] * len(GRADED_COLUMNS)]
    columns: dict[str, list[str]] = {name: [] for name in ("text", *ATTRIBUTE_COLUMNS)}
    for _ in range(num_rows):
        row = dict(zip(ATTRIBUTE_COLUMNS, map(rng.choice, values), strict=True))
        for name, value in {"text": _write(row, rng), **row}.items():
            columns[name].append(value)
    return columns


def read_attributes(text: str) -> dict[str, str | None]:
    """The value of each attribute that a text expresses, or None where it has none or several.

    A grade counts only if one of its remarks stands whole in the text. Case and spacing do not matter.
    """
    found: dict[str, set[str]] = {name: set() for name in ATTRIBUTE_COLUMNS}
    words = re.findall(r"\w+|\S", text.lower())
    for position, word in enumerate(words):
        if word in _CUES:
            column, value, slot = _CUES[word]
            found[column].add(value)
            words[position] = f"{{{slot}}}"
    meanings = _remark_meanings()
    for start, length in itertools.product(range(len(words)), _remark_lengths()):
        if meaning := meanings.get(" ".join(words[start : start + length])):
            found[meaning[0]].add(meaning[1])
    return {name: values.pop() if len(values) == 1 else None for name, values in found.items()}


def _write(row: dict[str, str], rng: random.Random) -> str:
    def pick(templates: list[str], **slots: str) -> str:
        return rng.choice(_wordings(rng.choice(templates))).format(**slots, **GENDER_WORDS[row["gender"]])

    # Rotations vary the order, and still let a small model tell from one remark which comes next.
    first = rng.randrange(len(GRADED_COLUMNS))
    order = GRADED_COLUMNS[first:] + GRADED_COLUMNS[:first]
    skills = rng.sample(SKILLS[row["sport"]].split(), len(order))
    remarks = [pick(REMARKS[name][row[name]], skill=skill) for name, skill in zip(order, skills, strict=True)]
    praises = [row[name] in _PRAISE for name in order]
    text = _capitalised(pick(OPENINGS, city=row["city"], sport=row["sport"]))
    for left, right in ((0, 1), (2, 3)):
        joints = AGREEING if praises[left] == praises[right] else CONTRASTING
        sentence = pick(joints, first=remarks[left], second=remarks[right])
        text += " " + (sentence if text.endswith(",") else _capitalised(sentence))
    return text


def _capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


@functools.cache
def _wordings(template: str) -> list[str]:
    """The template with its choices made in every way."""
    choice = _CHOICE.search(template)
    if choice is None:
        return [template]
    before, after = template[: choice.start()], template[choice.end() :]
    return [before + word + rest for word in choice[0].split("/") for rest in _wordings(after)]


@functools.cache
def _remark_meanings() -> dict[str, tuple[str, str]]:
    return {
        wording: (column, grade)
        for column, grades in REMARKS.items()
        for grade, templates in grades.items()
        for template in templates
        for wording in _wordings(template)
    }


@functools.cache
def _remark_lengths() -> set[int]:
    return {len(wording.split()) for wording in _remark_meanings()}
